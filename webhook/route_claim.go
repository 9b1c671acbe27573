package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/admission/informer"
	"example.com/handover/internal/admission/reservation"
	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/policy"
)

// objectFeed is a replica's cache of one kind.
type objectFeed interface {
	reservation.Objects
	Fresh() error
	CatchUp(context.Context, policy.Ref) error
}

func newGatewayBook(leases reservation.Leases, ingresses *informer.Feed, gateways *informer.GatewayAPI) *reservation.Book {
	resources := map[string]reservation.Objects{reservation.Ingresses: ingresses}
	for _, kind := range gatewayapi.Claimants() {
		resources[kind.Resource] = gateways.Kinds[kind.Name]
	}
	return reservation.NewGatewayBook(leases, resources)
}

// routesLoaded keeps a new replica from serving before it can enforce the rules on routes. Later it says nothing:
// installing Gateway API must not take every replica out at once.
func (r *replica) routesLoaded() error {
	if !r.routeRuleIs(policy.ModeEnforce) || r.gateways.WasFresh() {
		return nil
	}
	return r.gateways.Fresh()
}

// feedOf returns the cache of a kind that a finding can name.
func (r *replica) feedOf(kind string) objectFeed {
	switch kind {
	case kindService:
		return r.cache.Services
	case kindIngress:
		return r.cache.Ingresses
	}
	return r.gateways.Kinds[kind]
}

func (r *replica) gatewayClaim(ctx context.Context, request admission.Request, w routeWrite) (claim, error) {
	if err := errors.Join(r.gateways.Await(ctx, w.kind.Name), r.cache.Ingresses.Fresh()); err != nil {
		return claim{}, err
	}
	index, enforced := r.cache.Index, r.routeRuleIs(policy.ModeEnforce)
	namespace := index.Namespace(w.route.Namespace)
	refresh := func(ctx context.Context) (err error) {
		namespace, err = r.readNamespace(ctx, w.route.Namespace)
		return err
	}
	// A listener or a label that the cache has yet to see would leave the route without claims, and so unjudged.
	if enforced {
		if err := r.catchUpWithParents(ctx, w, refresh); err != nil {
			return claim{}, err
		}
	}
	write := reservation.Write{Request: request.UID, Resource: w.kind.Resource, Object: w.route.Ref, Revision: policy.Revision{UID: w.route.UID}}
	if w.previous != nil {
		write.Revision = w.previous.Revision
	}
	return claim{
		rule: policy.RuleDuplicateRoute, kind: w.kind.Name, resource: w.kind.Resource + "." + gatewayapi.Group,
		write: write, feed: r.gateways.Kinds[w.kind.Name], book: r.gatewayBook, refresh: refresh,
		facts: func() policy.Facts { return index.RouteFacts(r.Settings, namespace, w.route, w.previous) },
		locks: func() reservation.Locks {
			if !enforced {
				return nil
			}
			return reservation.GatewayLocks(index.RouteHosts(r.Settings, namespace, w.route, w.previous))
		},
	}, nil
}

func (r *replica) catchUpWithParents(ctx context.Context, w routeWrite, readNamespace func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	var reads errgroup.Group
	reads.SetLimit(othersConfirmed)
	reads.Go(func() error { return readNamespace(ctx) })
	for _, parent := range w.parents {
		kind := string(ptr.Deref(parent.Kind, "Gateway"))
		if ptr.Deref(parent.Group, gatewayapi.Group) == gatewayapi.Group && (kind == "Gateway" || kind == "ListenerSet") && validName(string(parent.Name)) {
			ref := policy.Ref{Namespace: cmp.Or(string(ptr.Deref(parent.Namespace, "")), w.route.Namespace), Name: string(parent.Name)}
			reads.Go(func() error { return r.gateways.Kinds[kind].CatchUp(ctx, ref) })
		}
	}
	return reads.Wait()
}

func (r *replica) readNamespace(ctx context.Context, name string) (policy.Namespace, error) {
	stored, err := r.api.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return policy.Namespace{Name: name}, fmt.Errorf("reading namespace %s: %w", name, err)
	}
	return policy.NewNamespace(stored), nil
}

// reserveAmongRoutes reserves an Ingress's new hosts against routes.
func (r *replica) reserveAmongRoutes(ctx context.Context, write reservation.Write, locks reservation.Locks) (release func(), err error) {
	if err := r.gateways.Await(ctx, ""); err != nil {
		return nil, noVerdictYet(err)
	}
	write.Resource = reservation.Ingresses
	if release, err = r.gatewayBook.Reserve(ctx, write, func() reservation.Locks { return locks }); err != nil {
		return nil, notReserved(policy.RuleDuplicateRoute, kindIngress, err)
	}
	return release, nil
}

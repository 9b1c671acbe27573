package letin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/internal/shared/overlap"
	"example.com/handover/policy"
)

// health is how well a route's backend can answer.
type health int

const (
	missing health = iota
	unready
	ready
)

type backend struct {
	// key is empty where there is no Service to name.
	key     client.ObjectKey
	service corev1.Service
	health  health
}

// reasonToStay is empty if the holder would take the route's requests over.
func (s *scan) reasonToStay(ctx context.Context, o overlap.Overlap) (string, error) {
	guest, holder, route := o.Holder.ID, o.Other, o.Finding.Route
	theirs, err := s.answering(ctx, holder, route.Host, s.successor(holder, route))
	if err != nil {
		return "", err
	}
	ours, err := s.answering(ctx, guest, route.Host, route)
	if err != nil {
		return "", err
	}
	// A mark is only its writer's claim, so the guest's own counts only if the other side has one too.
	next, leaving := mark.MovingTo(s.metadata[guest])
	var arrival backend
	if leaving {
		if arrival, err = s.backend(ctx, next.Namespace, route.Backend); err != nil {
			return "", err
		}
	}
	switch {
	case marksName(s.metadata[holder], guest.Namespace), marksName(&theirs.service, guest.Namespace):
		return fmt.Sprintf("it is part of a move between namespaces %s and %s, so finish that or roll it back", holder.Namespace, guest.Namespace), nil
	case marksName(&arrival.service, guest.Namespace):
		return fmt.Sprintf("it is moving to namespace %s, so finish that or roll it back", next.Namespace), nil
	case s.metadata[holder].DeletionTimestamp != nil:
		return "its holder is being deleted", nil
	case s.servesBeyond(guest, route.Host, holder):
		return "its listener also serves hosts that its holder does not, so give it a narrower hostname", nil
	case theirs.health >= ours.health:
		return "", nil
	case theirs.key.Name == "":
		return "no route on that host is attached to its holder", nil
	case theirs.health == missing:
		return fmt.Sprintf("its holder's Service %s is gone", theirs.key), nil
	}
	return fmt.Sprintf("its holder's Service %s has no ready endpoint", theirs.key), nil
}

// answering returns the backend of an object's claim. A ListenerSet has none, and is as well off as its best route on the host.
func (s *scan) answering(ctx context.Context, id overlap.ID, host string, claim policy.Route) (best backend, err error) {
	if id.Kind != kindListenerSet {
		return s.backend(ctx, id.Namespace, claim.Backend)
	}
	for route, served := range s.servedThrough(id, host) {
		b, err := s.backend(ctx, route.Namespace, served.Backend)
		if err != nil {
			return best, err
		}
		if b.health >= best.health {
			best = b
		}
	}
	return best, nil
}

// successor returns the holder's route that is nearest to the guest's: on its host if possible, with the longest path above it.
func (s *scan) successor(holder overlap.ID, route policy.Route) policy.Route {
	nearness := func(claim policy.Route) []int {
		host, path := 0, -1
		if claim.Host == route.Host {
			host = 1
		}
		if strings.HasPrefix(route.Place().Path+"/", claim.Place().Path+"/") {
			path = len(claim.Path)
		}
		return []int{host, path}
	}
	claims := s.claimsOf(holder)
	if len(claims) == 0 {
		return policy.Route{}
	}
	return slices.MaxFunc(claims, func(a, b policy.Route) int { return slices.Compare(nearness(a), nearness(b)) })
}

// backend takes a route without a Service, such as a redirect, for ready.
func (s *scan) backend(ctx context.Context, namespace, name string) (backend, error) {
	if name == "" {
		return backend{health: ready}, nil
	}
	key := client.ObjectKey{Namespace: namespace, Name: name}
	if known, ok := s.backends[key]; ok {
		return known, nil
	}
	b := backend{key: key}
	if err := s.client.Get(ctx, key, &b.service); err != nil {
		return b, client.IgnoreNotFound(err)
	}
	all, err := kube.All[*discoveryv1.EndpointSlice](ctx, s.client, &discoveryv1.EndpointSliceList{},
		client.InNamespace(namespace), client.MatchingLabels{discoveryv1.LabelServiceName: name})
	if b.health = unready; b.service.Spec.Type == corev1.ServiceTypeExternalName || slices.ContainsFunc(all, hasReadyEndpoint) {
		b.health = ready
	}
	s.backends[key] = b
	return b, err
}

func hasReadyEndpoint(slice *discoveryv1.EndpointSlice) bool {
	return slices.ContainsFunc(slice.Endpoints, func(endpoint discoveryv1.Endpoint) bool { return ptr.Deref(endpoint.Conditions.Ready, true) })
}

func marksName(object metav1.Object, namespace string) bool {
	to, _ := mark.MovingTo(object)
	from, _ := mark.MovedFrom(object)
	return to.Namespace == namespace || from.Namespace == namespace
}

// marksOf leaves out the other annotations, which may be large.
func marksOf(object metav1.Object) map[string]string {
	annotations := object.GetAnnotations()
	if cmp.Or(annotations[policy.AnnotationMovingTo], annotations[policy.AnnotationMovedFrom]) == "" {
		return nil
	}
	return map[string]string{policy.AnnotationMovingTo: annotations[policy.AnnotationMovingTo], policy.AnnotationMovedFrom: annotations[policy.AnnotationMovedFrom]}
}

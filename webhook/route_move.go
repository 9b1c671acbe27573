package webhook

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// backendsRead bounds the reads behind one step. Past it a Service counts as ready.
const backendsRead = 64

func (r *replica) judgeRouteStep(ctx context.Context, w routeWrite) (policy.Verdict, error) {
	if w.route != nil && !w.previous.Claims(w.route) {
		return policy.Verdict{}, nil
	}
	facts, err := r.routeStep(ctx, w)
	if err != nil {
		return policy.Verdict{}, noVerdictYet(fmt.Errorf("reading the state of the move: %w", err))
	}
	return r.engine.Judge(ctx, facts, r.now())
}

// routeStep reads the target namespace live, as for any step of a move.
func (r *replica) routeStep(ctx context.Context, w routeWrite) (policy.Facts, error) {
	if err := r.gateways.Await(ctx, w.kind.Name); err != nil {
		return policy.Facts{}, err
	}
	step := policy.RouteStep{
		Before: w.previous, After: w.route,
		Namespace: r.cache.Index.Namespace(w.previous.Namespace), Target: policy.Namespace{Name: movingTo(w.before)},
	}
	var err error
	if counterpart, ok := mark.MovingTo(w.before); ok {
		if step.Target, err = r.readNamespace(ctx, counterpart.Namespace); err != nil && !apierrors.IsNotFound(err) {
			return policy.Facts{}, err
		}
		err = w.kind.Each(ctx, r.custom, func(route client.Object) {
			if route.GetDeletionTimestamp() == nil {
				step.Successors = append(step.Successors, policy.NewGatewayObject(route))
			}
		}, client.InNamespace(counterpart.Namespace))
	}
	ready := map[policy.Ref]bool{}
	step.Ready = func(service policy.Ref) bool {
		if _, known := ready[service]; !known && validName(service.Name) {
			ready[service] = true
			if len(ready) <= backendsRead {
				backend, readErr := r.readService(ctx, service)
				ready[service], err = backend != nil && backend.Ready, errors.Join(err, readErr)
			}
		}
		return ready[service]
	}
	standsIn := map[[2]policy.Ref]bool{}
	step.StandsIn = func(service, replaced policy.Ref) bool {
		pair := [2]policy.Ref{service, replaced}
		if _, known := standsIn[pair]; !known && len(standsIn) < backendsRead && validName(service.Name) && validName(replaced.Name) {
			does, readErr := r.standsIn(ctx, service, replaced)
			standsIn[pair], err = does, errors.Join(err, readErr)
		}
		return standsIn[pair]
	}
	facts := r.cache.Index.RouteStepFacts(r.Settings, step)
	return facts, err
}

// validName reports whether an object could have the name. A route may refer to any text.
func validName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

package webhook

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// serviceStep describes a write to a marked Service. after is nil for a deletion.
func (r *replica) serviceStep(ctx context.Context, after, before *corev1.Service) (step policy.MoveStep, err error) {
	old := movingService(before)
	step = policy.MoveStep{Kind: kindService, Object: old.Ref, MovingTo: old.MovingTo, Before: old}
	source, _ := mark.MovedFrom(before)
	if step.Source, err = r.readService(ctx, source); err != nil || after == nil {
		return step, err
	}
	step.After = movingService(after)
	if step.MovingTo == "" {
		return step, nil
	}
	counterpart, _ := mark.MovingTo(before)
	if step.After.HasSelector && step.After.ExternalName == "" {
		if step.After.Ready, err = r.selectsPod(ctx, after, kube.PodReady); err == nil && !step.After.Ready {
			step.Idle, err = r.isIdle(ctx, counterpart)
		}
		return step, err
	}
	if step.Counterpart, err = r.readService(ctx, counterpart); err == nil && step.Counterpart != nil && !step.Counterpart.Ready {
		step.Idle, err = r.isIdle(ctx, old.Ref)
	}
	if err != nil {
		return step, err
	}
	ingresses, err := r.readIngresses(ctx, old.Namespace)
	for i := range ingresses {
		if kube.RoutesTo(&ingresses[i].Spec, old.Name) {
			step.RoutedBy = append(step.RoutedBy, policy.Ref{Namespace: old.Namespace, Name: ingresses[i].Name})
		}
	}
	return step, err
}

// ingressStep describes a write to a marked Ingress. ingress is nil for a deletion.
func (r *replica) ingressStep(ctx context.Context, before *networkingv1.Ingress, ingress, previous *policy.Ingress) (policy.MoveStep, error) {
	step := policy.MoveStep{Kind: kindIngress, Object: previous.Ref, MovingTo: movingTo(before)}
	dropped := droppedRoutes(ingress, previous)
	if len(dropped) == 0 {
		return step, nil
	}
	counterpart, _ := mark.MovingTo(before)
	ingresses, err := r.readIngresses(ctx, counterpart.Namespace)
	if err != nil {
		return step, err
	}
	held := map[policy.Place][]policy.Route{}
	for i := range ingresses {
		for _, route := range r.cache.Index.ReadIngress(r.Settings, &ingresses[i]).Routes {
			held[route.Place()] = append(held[route.Place()], route)
		}
	}
	ready := map[[2]string]bool{}
	for _, route := range dropped {
		lost := policy.DroppedRoute{Route: route}
		for _, successor := range held[route.Place()] {
			pair := [2]string{successor.Backend, route.Backend}
			if _, known := ready[pair]; !known {
				if ready[pair], err = r.takesOver(ctx, policy.Ref{Namespace: counterpart.Namespace, Name: pair[0]}, policy.Ref{Namespace: before.Namespace, Name: pair[1]}); err != nil {
					return step, err
				}
			}
			lost.Successors = append(lost.Successors, policy.Successor{Route: successor, Ready: ready[pair]})
		}
		step.Dropped = append(step.Dropped, lost)
	}
	return step, nil
}

// takesOver holds too for a backend that is not a Service, which has no endpoints to wait for.
func (r *replica) takesOver(ctx context.Context, backend, replaced policy.Ref) (bool, error) {
	service, err := r.readService(ctx, backend)
	if service == nil || err != nil || service.Ready {
		return backend.Name == "" || service != nil && service.Ready, err
	}
	return r.standsIn(ctx, backend, replaced)
}

// droppedRoutes leaves out a route that only changes its pathType or backend.
func droppedRoutes(ingress, previous *policy.Ingress) []policy.Route {
	type spot struct {
		class string
		place policy.Place
	}
	kept := map[spot]bool{}
	if ingress != nil {
		for _, route := range ingress.Routes {
			kept[spot{route.Class, route.Place()}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(previous.Routes), func(route policy.Route) bool { return kept[spot{route.Class, route.Place()}] })
}

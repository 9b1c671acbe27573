package router

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/internal/shared/kube"
)

// refuseUnsafeOrders asks each Ingress's profile whether its controller has an order in which no request fails.
func refuseUnsafeOrders(s *stage.State, w *stage.Work, placements []placement) {
	selecting := map[string]*corev1.Service{}
	for _, service := range s.Selecting(stage.Onward) {
		selecting[service.Name] = service
	}
	for _, p := range placements {
		planned := controller.Split{Old: p.old, Copy: p.wanted, Rest: restOf(s, p.old), Dedicated: isDedicated(s, p.old)}
		if p.profile.Overlap.ReadsOthers {
			planned.Others = othersAfterwards(s, w, p, placements)
		}
		for _, name := range kube.Backends(&p.old.Spec) {
			service := selecting[name]
			if service == nil {
				continue
			}
			planned.Service, planned.NewService = service, cmp.Or(s.Service(s.Journal.To, service.Name), service)
			for _, obstacle := range p.profile.Obstacles(planned) {
				w.Obstruct("%s cannot move safely. %s %s %s", view.Name(p.old), obstacle.Found, obstacle.Breaks, obstacle.Fix)
			}
		}
	}
}

func restOf(s *stage.State, ingress *networkingv1.Ingress) *networkingv1.Ingress {
	rest := *ingress
	_, rest.Spec = split(s, ingress)
	return &rest
}

// othersAfterwards returns the other Ingresses of the same class, as they will be once all the placements have switched.
func othersAfterwards(s *stage.State, w *stage.Work, own placement, placements []placement) (others []*networkingv1.Ingress) {
	j := s.Journal
	aside := s.View.Aside()
	stored := survey.Ingresses.All(aside)
	if aside.Err() != nil {
		w.Notef("You may not list Ingresses everywhere, so only those in %s and %s were compared with %s.", j.From, j.To, view.Name(own.old))
	}
	moving := map[view.Key]bool{}
	for _, p := range placements {
		moving[view.KeyOf(p.old)], moving[view.KeyOf(p.wanted)] = true, true
		if p.old != own.old {
			others = append(others, restOf(s, p.old), p.wanted)
		}
	}
	for _, object := range stored {
		if !moving[view.KeyOf(object)] {
			others = append(others, object)
		}
	}
	return slices.DeleteFunc(others, func(other *networkingv1.Ingress) bool { return workload.ClassOf(other) != workload.ClassOf(own.old) })
}

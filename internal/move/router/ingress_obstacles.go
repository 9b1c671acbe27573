package router

import (
	"cmp"
	"slices"
	"sync"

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
	afterwards := sync.OnceValues(func() ([]*networkingv1.Ingress, error) { return ingressesAfterwards(s, placements) })
	for _, p := range placements {
		planned := controller.Split{Old: p.old, Copy: p.wanted, Rest: restOf(s, p.old), Dedicated: isDedicated(s, p.old)}
		if p.profile.Overlap.ReadsOthers {
			all, err := afterwards()
			if err != nil {
				w.Notef("You may not list Ingresses everywhere, so only those in %s and %s were compared with %s.", s.Journal.From, s.Journal.To, view.Name(p.old))
			}
			planned.Others = p.othersAmong(all)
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

// ingressesAfterwards returns the cluster's Ingresses as they will be once all the placements have switched. With an
// error, it has only those of the move's namespaces.
func ingressesAfterwards(s *stage.State, placements []placement) (all []*networkingv1.Ingress, err error) {
	aside, moving := s.View.Aside(), map[view.Key]bool{}
	for _, p := range placements {
		moving[view.KeyOf(p.old)], moving[view.KeyOf(p.wanted)] = true, true
		all = append(all, restOf(s, p.old), p.wanted)
	}
	for _, stored := range survey.All[*networkingv1.Ingress](aside) {
		if !moving[view.KeyOf(stored)] {
			all = append(all, stored)
		}
	}
	return all, aside.Err()
}

// othersAmong returns the Ingresses of the placement's class that are not its own.
func (p placement) othersAmong(all []*networkingv1.Ingress) []*networkingv1.Ingress {
	return slices.DeleteFunc(slices.Clone(all), func(other *networkingv1.Ingress) bool {
		isOwn := other == p.wanted || other.Namespace == p.old.Namespace && other.Name == p.old.Name
		return isOwn || workload.ClassOf(other) != workload.ClassOf(p.old)
	})
}

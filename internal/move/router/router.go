// Package router plans how traffic from outside the cluster turns from one namespace to the other: by Ingress, by
// ingress-nginx's canary, and by Gateway API. A planner has no work in a move that has no such routes.
package router

import (
	"cmp"
	"slices"

	"example.com/handover/internal/move/grant"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// Holders returns the objects that route to any of a namespace's Services.
func Holders(s *stage.State, namespace string, services ...string) (holders []view.Key) {
	for _, ingress := range workload.Routing(s.View, namespace, services...) {
		holders = append(holders, view.KeyOf(ingress))
	}
	return append(holders, gateway.Holders(s, namespace, services...)...)
}

// ForgetGivenUp ends the return of the routes. They are their owners' again, and a resumed rollback must not bring
// back one that has since been changed or deleted.
func ForgetGivenUp(*stage.State) (w stage.Work) {
	w.Record(func(j *journal.Journal) {
		for i := range j.Ingresses {
			j.Ingresses[i].Original = nil
		}
		for i := range j.Routes {
			j.Routes[i].Original = nil
		}
	})
	return w
}

// holdException covers both kinds of route. A namespace has one exception, and an approver's command replaces it.
func holdException(s *stage.State, d stage.Direction, ingressRoutes []policy.Route) stage.Edit {
	return grant.Hold(s, d, slices.Concat(ingressRoutes, gateway.Claims(s, d)))
}

// HoldForRoutes is holdException for the stages of Gateway API routes.
func HoldForRoutes(s *stage.State, d stage.Direction) stage.Edit {
	if d == stage.Onward {
		return holdException(s, d, routesOf(place(s, &stage.Work{})))
	}
	var returning []policy.Route
	for _, p := range pairsOf(s, d) {
		returning = append(returning, policy.NewIngress(p.giving).Routes...)
	}
	return holdException(s, d, vouchedFor(s)(returning))
}

// EndException ends the grant under which the new routes were made.
func EndException(s *stage.State) (w stage.Work) {
	if j := s.Journal; len(j.Ingresses)+len(j.Routes) > 0 && !j.Exported {
		w.Edit(grant.Release(j.To).Saying("end the exception, if granted here"))
	}
	return w
}

// EndExceptions ends those of a rollback too.
func EndExceptions(s *stage.State) (w stage.Work) {
	if j := s.Journal; len(j.Ingresses)+len(j.Routes) > 0 {
		w.Edit(grant.Release(j.To).Saying("end the exceptions, if granted here"), grant.Release(j.From))
	}
	return w
}

// Rivals returns the counterparts in the new namespace that still hold the move's routes, after a rollback.
func Rivals(s *stage.State) (rivals []view.Key) {
	for _, p := range pairsOf(s, stage.Backward) {
		rivals = append(rivals, view.KeyOf(p.giving))
	}
	return append(rivals, gateway.Rivals(s)...)
}

// Switched holds when the old namespace has none of the move's routes.
func Switched(s *stage.State) string { return cmp.Or(switched(s), gateway.Switched(s)) }

// RemoveReturned takes from the old namespace the routes that have come back since the end. Nothing of theirs
// reaches the side that serves.
func RemoveReturned(s *stage.State) stage.Work {
	w := gateway.RemoveReturned(s)
	for _, p := range pairsOf(s, stage.Onward) {
		comparedPair(s, p.entry).RequireNothingNew(s, &w)
		w.Edit(removeRoutes(s, p.giving))
	}
	w.Done = stage.Checks{Facts: []stage.Fact{Switched}, Settle: true}
	return w
}

package gateway

import (
	"fmt"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

const (
	accepted     = string(gatewayv1.RouteConditionAccepted)
	resolvedRefs = string(gatewayv1.RouteConditionResolvedRefs)
)

// report is what one controller says of a route on one of its parents.
type report struct {
	parent     parent
	controller string
	conditions []node
}

// reportsOn leaves out those for parents that the route no longer names.
func reportsOn(route *view.Object) (reports []report) {
	if route == nil {
		return nil
	}
	for _, status := range tree.Items(route.Object, "status", "parents") {
		r := report{parentOf(tree.Child(status, "parentRef"), route.GetNamespace()), tree.Text(status, "controllerName"), tree.Items(status, "conditions")}
		if slices.ContainsFunc(parentsOf(route), func(ref node) bool { return parentOf(ref, route.GetNamespace()) == r.parent }) {
			reports = append(reports, r)
		}
	}
	return reports
}

// fault returns the controller's objection, or "". A rollback does not wait for a backend that is broken, which
// may be the reason for it.
func (r report) fault(d stage.Direction) string {
	for _, condition := range r.conditions {
		kind, reason := tree.Text(condition, "type"), tree.Text(condition, "reason")
		matters := kind == accepted || kind == resolvedRefs && (d == stage.Onward || reason == string(gatewayv1.RouteReasonRefNotPermitted))
		if matters && tree.Text(condition, "status") != "True" {
			return fmt.Sprintf("%s is %s (%s)", kind, tree.Text(condition, "status"), reason)
		}
	}
	return ""
}

func (r report) isCurrent(generation int64) bool {
	seen := false
	for _, condition := range r.conditions {
		kind := tree.Text(condition, "type")
		if observed, _ := condition["observedGeneration"].(int64); observed < generation && (kind == accepted || kind == resolvedRefs) {
			return false
		}
		seen = seen || kind == accepted
	}
	return seen
}

// inForce holds once every controller that reports on a route, or on the one that it is to replace, has accepted
// its current generation. The proxy may still be a moment behind.
func inForce(key view.Key, replaced *view.Object, d stage.Direction) stage.Fact {
	return func(s *stage.State) string {
		route := find(s, key.Kind.Kind, key.Namespace, key.Name)
		if route == nil {
			return key.String() + " to exist"
		}
		reports := reportsOn(route)
		for _, due := range slices.Concat(reports, reportsOn(replaced)) {
			at := slices.IndexFunc(reports, func(r report) bool { return r.parent == due.parent && r.controller == due.controller })
			if at < 0 || !reports[at].isCurrent(route.GetGeneration()) {
				return fmt.Sprintf("%s to report on %s", due.parent, key)
			}
			if fault := reports[at].fault(d); fault != "" {
				return fmt.Sprintf("%s to accept %s: %s", due.parent, key, fault)
			}
		}
		return ""
	}
}

// hasWeight is for a move by commits, where the journal may arrive before the route.
func hasWeight(entry journal.Route, percent int) stage.Fact {
	return func(s *stage.State) string {
		route := find(s, entry.Kind, s.Journal.From, entry.Name)
		if route != nil && (!newSide(s).serve(route) || weighingOf(route).Percent < percent) {
			return fmt.Sprintf("%s to send %d%% of its traffic to the new pods", view.Name(route), percent)
		}
		return ""
	}
}

// Switched holds when no old route has rules left to give up.
func Switched(s *stage.State) string {
	if left := placements(s); len(left) > 0 {
		return view.Name(left[0].old) + " to give up the Service's rules"
	}
	return ""
}

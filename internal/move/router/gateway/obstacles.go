package gateway

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

// refuser adds obstacles that also name the way round all of them.
func refuser(w *stage.Work) func(format string, args ...any) {
	return func(format string, args ...any) {
		w.Obstruct(format+" Or leave the routes behind, on a bridge: start the move with --accept "+AcceptStaying, args...)
	}
}

// checkRoute finds what would go wrong at a later stage, before any traffic has turned.
func checkRoute(s *stage.State, p placement, sharesCopy bool, refuse func(format string, args ...any)) {
	name := view.Name(p.old)
	if by := weighingOf(p.old).Move; by == "" {
		for _, r := range reportsOn(p.old) {
			if fault := r.fault(stage.Onward); fault != "" {
				refuse("%s reports of %s that %s, so it could not show that the move's changes work. Mend the route first.", r.parent, name, fault)
			}
		}
	} else if by != s.Journal.ID() {
		refuse("The move of %s is changing the weights of %s. Finish that one first, or roll it back.", by, name)
	}
	if manager := managerOf(s, p.old); manager != "" {
		refuse("%s manages %s, and would write over the move's weights. Take the route out of its hands first.", manager, name)
	}
	if slices.ContainsFunc(rulesOf(weighted(s, p.plain, "", 0)), func(rule node) bool { return len(backendsOf(rule)) > mostBackends }) {
		refuse("A rule of %s would have over %d backends with the new Services beside the old. Remove some.", name, mostBackends)
	}
	if sharesCopy && (p.stored == nil || s.Owns(p.stored)) {
		refuse("The rules of %s and of another route would both go to %s. Rename one of the two.", name, view.Name(p.wanted))
	}
	checkListeners(s.View, p, refuse)
	checkTies(s, p, refuse)
}

var rolloutKind = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Rollout"}

// managerOf names the controller that writes a route. Flagger owns its routes. Argo Rollouts does not, and finds
// the rules by the Services that a Rollout names.
func managerOf(s *stage.State, route *view.Object) string {
	if owner := metav1.GetControllerOfNoCopy(route); owner != nil {
		return owner.Kind + " " + route.GetNamespace() + "/" + owner.Name
	}
	for _, rollout := range s.View.IgnoringRefusals().List(rolloutKind, route.GetNamespace(), nil) {
		canary := tree.Child(specOf(rollout), "strategy", "canary")
		services := backends{route.GetNamespace(), []string{
			tree.Text(canary, "stableService"), tree.Text(canary, "canaryService"),
			tree.Text(canary, "pingPong", "pingService"), tree.Text(canary, "pingPong", "pongService"),
		}}
		if tree.Child(canary, "trafficRouting", "plugins")["argoproj-labs/gatewayAPI"] != nil && services.serve(route) {
			return view.Name(rollout)
		}
	}
	return ""
}

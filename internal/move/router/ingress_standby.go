package router

import (
	"encoding/json"

	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/policy"
)

// annotationStandby is on an Ingress that waits behind another. It holds, as JSON, the values that its changed
// annotations get back. An empty one is removed.
const annotationStandby = policy.Group + "/move-standby"

// startOverlap gives a new Ingress the annotations under which it can exist beside the old one, and describes them.
func startOverlap(p placement, wanted *networkingv1.Ingress) string {
	switch overlap := p.profile.Overlap; {
	case overlap.Canary != nil && overlap.Canary(wanted):
		startAsCanary(wanted)
		return ", as a canary"
	case p.entry.Canary:
		disableCanary(wanted)
	case startStandby(p.profile, wanted, p.old):
		return ", behind the old one"
	}
	return ""
}

func startStandby(profile *controller.Profile, waiting, serving *networkingv1.Ingress) bool {
	if profile.Overlap.Standby == nil || usesCanaryAnnotation(profile) {
		return false
	}
	was := map[string]string{}
	for key, value := range profile.Overlap.Standby(waiting, serving) {
		was[key] = waiting.Annotations[key]
		workload.Annotate(waiting, key, value)
	}
	if len(was) > 0 {
		encoded, _ := json.Marshal(was) // Strings always marshal.
		workload.Annotate(waiting, annotationStandby, string(encoded))
	}
	return len(was) > 0
}

func endStandby(ingress *networkingv1.Ingress) {
	var was map[string]string
	_ = json.Unmarshal([]byte(ingress.Annotations[annotationStandby]), &was) // Without it, nothing is put back.
	for key, value := range was {
		if workload.Annotate(ingress, key, value); value == "" {
			workload.Unannotate(ingress, key)
		}
	}
	workload.Unannotate(ingress, annotationStandby)
}

// EndStandbys lets the Ingresses that take the routes go first. That comes before the others give the routes up,
// or a third Ingress between the two would get the requests.
func EndStandbys(d stage.Direction) stage.Planner {
	return func(s *stage.State) (w stage.Work) {
		for _, p := range pairsOf(s, d) {
			if p.taking != nil && p.taking.Annotations[annotationStandby] != "" {
				w.Edit(stage.Change(p.taking.Namespace, p.taking.Name, endStandby).Saying("let %s go before %s", p.takingKey, view.Name(p.giving)).Disowned())
			}
		}
		if len(w.Edits) > 0 && d == stage.Onward {
			w.Switches, w.Ready.Gates, w.Done.Settle = true, &stage.Gates{Plain: true}, true
		}
		return w
	}
}

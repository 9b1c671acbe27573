package gateway

import (
	"encoding/json"
	"maps"
	"slices"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

const (
	annotationWeights = policy.Group + "/move-weights"
	// Gateway API's limits on a backend's weight, on a rule's backends and on a route's rules.
	mostWeight, mostBackends, mostRules = 1_000_000, 16, 16
)

// weighing is kept on the old route, and changes in the same write as its weights.
type weighing struct {
	Move string `json:"move"`
	// Percent of each moving Service's share goes to its twin: the backend after it, which is its copy.
	Percent int `json:"percent"`
	// Scaled are the sums of the rules whose weights have been multiplied by 100, to divide exactly. A sum, unlike
	// a position, still finds its rule when others have been added.
	Scaled []int64 `json:"scaled,omitempty"`
}

func weighingOf(route *view.Object) (w weighing) {
	_ = json.Unmarshal([]byte(route.GetAnnotations()[annotationWeights]), &w) // What cannot be read is no move's.
	return w
}

func weightOf(backend node) int64 {
	if weight, set := backend["weight"].(int64); set {
		return weight
	}
	return 1
}

func sumOf(refs []node) (sum int64) {
	for _, ref := range refs {
		sum += weightOf(ref)
	}
	return sum
}

// weighted sends a percentage of the moving Services' requests to their copies. Other backends keep their shares.
func weighted(s *stage.State, plain *view.Object, newName string, percent int) *view.Object {
	route, how := plain.DeepCopy(), weighing{Move: s.Journal.ID(), Percent: percent}
	for _, rule := range rulesOf(route) {
		if !oldSide(s).serveRule(rule, s.Journal.From) {
			continue
		}
		refs := backendsOf(rule)
		// Weights that are too large to multiply divide finely enough as they are.
		if percent%100 != 0 && sumOf(refs)*100 <= mostWeight {
			for _, ref := range refs {
				ref["weight"] = weightOf(ref) * 100
			}
			how.Scaled = append(how.Scaled, sumOf(refs))
		}
		tree.SetList(rule, withTwins(s, refs, percent), "backendRefs")
	}
	encoded, _ := json.Marshal(how) // It has only text and numbers.
	workload.Annotate(route, annotationWeights, string(encoded))
	workload.Annotate(route, policy.AnnotationMovingTo, s.Journal.To+"/"+newName)
	return route
}

// unweighted undoes weighted. It works from the route alone, so what others have changed meanwhile is kept.
func unweighted(s *stage.State, stored *view.Object) *view.Object {
	route, how := stored.DeepCopy(), weighingOf(stored)
	if how.Move != s.Journal.ID() {
		return route
	}
	workload.Unannotate(route, annotationWeights, policy.AnnotationMovingTo)
	for _, rule := range rulesOf(route) {
		refs := withoutTwins(s, backendsOf(rule))
		if len(refs) == len(backendsOf(rule)) {
			continue
		}
		if slices.Contains(how.Scaled, sumOf(refs)) && !slices.ContainsFunc(refs, func(ref node) bool { return weightOf(ref)%100 != 0 }) {
			for _, ref := range refs {
				ref["weight"] = weightOf(ref) / 100
			}
		}
		tree.SetList(rule, refs, "backendRefs")
	}
	return route
}

func withTwins(s *stage.State, refs []node, percent int) (all []node) {
	for _, ref := range refs {
		if all = append(all, ref); oldSide(s).has(ref, s.Journal.From) {
			twin, part := maps.Clone(ref), (weightOf(ref)*int64(percent)+50)/100
			twin["namespace"], twin["weight"], ref["weight"] = s.Journal.To, part, weightOf(ref)-part
			all = append(all, twin)
		}
	}
	return all
}

// withoutTwins gives each twin's weight back to the backend before it.
func withoutTwins(s *stage.State, refs []node) (merged []node) {
	from := s.Journal.From
	for i, ref := range refs {
		if i > 0 && oldSide(s).has(refs[i-1], from) && newSide(s).has(ref, from) && tree.Text(ref, "name") == tree.Text(refs[i-1], "name") && ref["port"] == refs[i-1]["port"] {
			refs[i-1]["weight"] = weightOf(refs[i-1]) + weightOf(ref)
		} else {
			merged = append(merged, ref)
		}
	}
	return merged
}

func (p placement) percent(s *stage.State) int {
	if how := weighingOf(p.old); how.Move == s.Journal.ID() {
		return min(max(how.Percent, 0), 100)
	}
	return 0
}

func (p placement) at(s *stage.State, percent int) stage.Edit {
	return write(weighted(s, p.plain, p.entry.NewName, percent)).Disowned()
}

// AddBackends keeps the weight that has been reached, if a pipeline has written the rules again.
func AddBackends(s *stage.State) (w stage.Work) {
	for _, p := range placements(s) {
		w.Edit(p.at(s, p.percent(s)).Saying("add the new Services to %s as backends, with %d%% of the traffic", view.Name(p.old), p.percent(s)).Undoing("remove them"))
		w.Done.Await(hasWeight(p.entry, 0), inForce(view.KeyOf(p.old), nil, stage.Onward))
	}
	return w
}

// Shift raises each route to a percentage. It has no edit for a route that is past it.
func Shift(s *stage.State, percent int) (w stage.Work) {
	for _, p := range placements(s) {
		if p.percent(s) <= percent {
			w.Edit(p.at(s, percent).Saying("send %d%% of the traffic of %s to the new pods", percent, view.Name(p.old)).Undoing("take it back"))
			w.Done.Await(hasWeight(p.entry, percent), inForce(view.KeyOf(p.old), nil, stage.Onward))
		}
	}
	return w
}

// weightedRoutes are found by their annotation, whatever the journal says.
func weightedRoutes(s *stage.State) []*view.Object {
	return slices.DeleteFunc(routesIn(s, s.Journal.From), func(route *view.Object) bool { return weighingOf(route).Move != s.Journal.ID() })
}

// TakeBack sends all the traffic to the old Services again, in one write for each route.
func TakeBack(s *stage.State) (w stage.Work) {
	for _, route := range weightedRoutes(s) {
		back := weighted(s, unweighted(s, route), "", 0)
		workload.Annotate(back, policy.AnnotationMovingTo, route.GetAnnotations()[policy.AnnotationMovingTo])
		w.Edit(write(back).Saying("send all the traffic of %s to the old pods", view.Name(route)).Disowned())
		w.Done.Await(inForce(view.KeyOf(route), nil, stage.Backward))
		w.Done.Settle = w.Done.Settle || weighingOf(route).Percent > 0
	}
	if w.Done.Settle {
		w.Ready.Await(s.EachServesItself(s.Journal.From)...)
	}
	return w
}

// RemoveBackends undoes AddBackends.
func RemoveBackends(s *stage.State) (w stage.Work) {
	for _, route := range weightedRoutes(s) {
		w.Edit(write(unweighted(s, route)).Saying("remove the new Services from %s", view.Name(route)).Disowned())
		w.Done.Await(inForce(view.KeyOf(route), nil, stage.Backward))
	}
	return w
}

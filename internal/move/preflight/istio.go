package preflight

import (
	"cmp"
	"slices"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
)

// istioRoot is where Istio keeps mesh-wide policy unless it is configured otherwise.
const istioRoot = "istio-system"

// istioScope is how an Istio security policy says which workloads it is for.
type istioScope struct {
	Selector   struct{ MatchLabels map[string]string }
	TargetRef  istioTarget
	TargetRefs []istioTarget
}

type istioTarget struct{ Kind, Name string }

func (s istioScope) targets() []istioTarget {
	if s.TargetRef.Kind != "" {
		return []istioTarget{s.TargetRef}
	}
	return s.TargetRefs
}

// inScope reports whether a policy in the pods' namespace applies to them.
func (m *move) inScope(s istioScope) bool {
	if targets := s.targets(); len(targets) > 0 {
		// A waypoint's policy applies to whichever Services use that waypoint.
		waypoint := cmp.Or(m.Service.Labels[labelWaypoint], "waypoint")
		return slices.Contains(targets, istioTarget{"Service", m.name}) || slices.Contains(targets, istioTarget{"Gateway", waypoint})
	}
	return m.selectsPods(func(labels map[string]string) bool { return view.HasLabels(labels, s.Selector.MatchLabels) })
}

// narrowest returns the one object that Istio applies to the pods in a namespace: one that selects
// them, else the namespace's, else the mesh's. It is nil if there is none.
func narrowest[S any](m *move, all []*survey.Resource[S], namespace string, selector func(S) map[string]string) *survey.Resource[S] {
	for _, object := range survey.InNamespace(all, namespace) {
		if want := selector(object.Spec); len(want) > 0 && m.selectsPods(func(labels map[string]string) bool { return view.HasLabels(labels, want) }) {
			return object
		}
	}
	return namespaceDefault(all, namespace, selector)
}

func namespaceDefault[S any](all []*survey.Resource[S], namespace string, selector func(S) map[string]string) *survey.Resource[S] {
	for _, object := range slices.Concat(survey.InNamespace(all, namespace), survey.InNamespace(all, istioRoot)) {
		if len(selector(object.Spec)) == 0 {
			return object
		}
	}
	return nil
}

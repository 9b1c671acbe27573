package preflight

import (
	"cmp"
	"slices"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/view"
)

// istioRoot is where Istio keeps mesh-wide policy unless it is configured otherwise.
const istioRoot = "istio-system"

// inScope reports whether a policy in the pods' namespace applies to them.
func (m *move) inScope(p *istio.Object) bool {
	if targets := p.Spec.Targets(); len(targets) > 0 {
		// A waypoint's policy applies to whichever Services use that waypoint.
		waypoint := istio.Target{Kind: "Gateway", Name: cmp.Or(m.Service.Labels[labelWaypoint], "waypoint")}
		return slices.Contains(targets, istio.Target{Kind: "Service", Name: m.name}) || slices.Contains(targets, waypoint)
	}
	return m.hasPodsWith(p.Spec.PodLabels())
}

func (m *move) hasPodsWith(labels map[string]string) bool {
	return slices.ContainsFunc(m.Workloads, func(w podSet) bool { return view.HasLabels(w.Template.Labels, labels) })
}

// narrowest returns the one object that Istio applies to the pods in a namespace: one that selects
// them, else the namespace's, else the mesh's. It is nil if there is none.
func narrowest(m *move, all []*istio.Object, namespace string) *istio.Object {
	for _, object := range all {
		if want := object.Spec.PodLabels(); object.Namespace == namespace && len(want) > 0 && m.hasPodsWith(want) {
			return object
		}
	}
	return namespaceDefault(all, namespace)
}

func namespaceDefault(all []*istio.Object, namespace string) *istio.Object {
	for _, home := range []string{namespace, istioRoot} {
		for _, object := range all {
			if object.Namespace == home && len(object.Spec.PodLabels()) == 0 {
				return object
			}
		}
	}
	return nil
}

func actionOf(policy *istio.Object) string { return cmp.Or(policy.Spec.Action, "ALLOW") }

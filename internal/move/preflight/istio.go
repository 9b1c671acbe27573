package preflight

import (
	"cmp"
	"slices"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
)

// istioRoot is where Istio keeps mesh-wide policy unless it is configured otherwise.
const istioRoot = "istio-system"

// inScope reports whether a policy applies to the pods when they run in a namespace.
func (m *move) inScope(p *istio.Object, namespace string) bool {
	if targets := p.Spec.Targets(); len(targets) > 0 {
		// A waypoint's policy applies to whichever Services use that waypoint.
		waypoint := istio.Target{Kind: "Gateway", Name: cmp.Or(m.Service.Labels[labelWaypoint], "waypoint")}
		return slices.Contains(targets, istio.Target{Kind: "Service", Name: m.name}) || slices.Contains(targets, waypoint)
	}
	return m.hasPodsWith(p.Spec.PodLabels(), namespace)
}

func (m *move) hasPodsWith(labels map[string]string, namespace string) bool {
	has := func(w podSet) bool { return view.HasLabels(w.Template.Labels, labels) }
	return slices.ContainsFunc(m.Workloads, func(w podSet) bool {
		return namespace == m.From && has(w) || namespace == m.To && slices.ContainsFunc(m.successors[w.Ref], has)
	})
}

// applying returns the policies of a kind that are enforced for the pods in a namespace, the mesh's included.
func (m *move) applying(kind survey.Kind[istio.Object], namespace string) []*istio.Object {
	// The checks that list every namespace say if the root cannot be read.
	ofMesh := slices.DeleteFunc(kind.In(m.view.Aside(), istioRoot), func(p *istio.Object) bool { return len(p.Spec.Targets()) > 0 })
	return slices.DeleteFunc(append(kind.In(m.view, namespace), ofMesh...), func(p *istio.Object) bool { return !decides(p) || !m.inScope(p, namespace) })
}

func decides(policy *istio.Object) bool {
	return policy.Spec.Action != "AUDIT" && policy.Annotations[istio.AnnotationDryRun] != "true"
}

// narrowest returns the one object that Istio applies to the pods in a namespace: one that selects
// them, else the namespace's, else the mesh's. It is nil if there is none.
func narrowest(m *move, all []*istio.Object, namespace string) *istio.Object {
	for _, object := range all {
		if want := object.Spec.PodLabels(); object.Namespace == namespace && len(want) > 0 && m.hasPodsWith(want, namespace) {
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

package carry

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

var (
	authorizationKind         = istio.AuthorizationPolicies.WithVersion("v1")
	peerAuthenticationKind    = istio.PeerAuthentications.WithVersion("v1")
	requestAuthenticationKind = istio.RequestAuthentications.WithVersion("v1")
	sidecarKind               = istio.Sidecars.WithVersion("v1")
)

func (t *translator) mesh() {
	t.authorizations()
	for _, source := range t.originals(requestAuthenticationKind, t.from) {
		t.guardInMesh(source, func(*view.Object) {})
	}
	t.narrowestOnly(peerAuthenticationKind, inheritMode)
	t.narrowestOnly(sidecarKind, func(copied, _ *view.Object) { t.importBothSides(copied) })
	t.hostRules()
}

// selectorOf is nil for an Istio object that is for its whole namespace.
func selectorOf(object *view.Object) *metav1.LabelSelector {
	if labels := tree.Decoded[istio.Scope](object.Object["spec"]).PodLabels(); len(labels) > 0 {
		return &metav1.LabelSelector{MatchLabels: labels}
	}
	return nil
}

// guardInMesh copies a security policy for the moving Services that it targets, or else for the moving pods that it selects.
func (t *translator) guardInMesh(source *view.Object, adapt func(copied *view.Object)) {
	targets := tree.Items(source.Object, "spec", "targetRefs")
	if single := tree.Child(source.Object, "spec", "targetRef"); single != nil {
		targets = append(targets, single)
	}
	if len(targets) == 0 {
		groups := t.eachNarrowed(selectorOf(source))
		for _, g := range groups {
			t.copyForPods(source, g, groups, adapt)
		}
		return
	}
	targets = slices.DeleteFunc(targets, func(target tree.Node) bool {
		return tree.Text(target, "kind") != "Service" || t.Journal.Member(tree.Text(target, "name")) == nil
	})
	if len(targets) > 0 {
		copied := t.copyOf(source)
		tree.Set(copied.Object, nil, "spec", "targetRef")
		tree.SetList(copied.Object, targets, "spec", "targetRefs")
		adapt(copied)
		t.add(translation{source: source, object: copied, does: "guards the new Services as " + view.Name(source) + " does the old"})
	}
}

func (t *translator) copyForPods(source *view.Object, g group, among []group, adapt func(copied *view.Object)) {
	copied, path := t.copyOf(source), []string{"spec", "selector", "matchLabels"}
	if source.GetKind() == sidecarKind.Kind {
		path = []string{"spec", "workloadSelector", "labels"}
	}
	copied.SetName(g.nameAmong(among, source.GetName()))
	tree.SetLabels(copied.Object, g.selector.MatchLabels, path...)
	adapt(copied)
	t.add(translation{source: source, object: copied, does: fmt.Sprintf("applies to %s as %s does", namesOf(g.pods), view.Name(source))})
}

// narrowestOnly is for a kind of which Istio gives a workload one object: the oldest that selects it, or else its
// namespace's. Every copy has a selector, so only that one may be copied. adapt also gets the namespace's, or nil.
func (t *translator) narrowestOnly(kind schema.GroupVersionKind, adapt func(copied, ofNamespace *view.Object)) {
	all := t.originals(kind, t.from)
	slices.SortStableFunc(all, func(a, b *view.Object) int { return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time) })
	var ofNamespace *view.Object
	isWide := func(object *view.Object) bool { return selectorOf(object) == nil }
	if at := slices.IndexFunc(all, isWide); at >= 0 {
		ofNamespace = all[at]
		all = append(slices.DeleteFunc(all, isWide), ofNamespace)
	}
	served := map[workload.Ref]bool{}
	for _, source := range all {
		groups := slices.DeleteFunc(t.eachNarrowed(selectorOf(source)), func(g group) bool { return served[g.pods[0].Ref] })
		for _, g := range groups {
			t.copyForPods(source, g, groups, func(copied *view.Object) { adapt(copied, ofNamespace) })
			for _, p := range g.pods {
				served[p.Ref] = true
			}
		}
	}
}

// inheritMode writes out the mode of mutual TLS that a policy takes from its old namespace.
func inheritMode(copied, ofNamespace *view.Object) {
	path := []string{"spec", "mtls", "mode"}
	if mode := tree.Text(copied.Object, path...); (mode == "" || mode == "UNSET") && ofNamespace != nil && tree.Text(ofNamespace.Object, path...) != "" {
		tree.Set(copied.Object, tree.Text(ofNamespace.Object, path...), path...)
	}
}

// importBothSides makes a Sidecar import what it did from the old namespace, and the Services that move from the new.
func (t *translator) importBothSides(copied *view.Object) {
	for _, listener := range tree.Items(copied.Object, "spec", "egress") {
		var hosts []string
		for _, entry := range tree.Texts(listener, "hosts") {
			namespace, host, _ := strings.Cut(entry, "/")
			if namespace == "." {
				namespace = t.from
			}
			hosts = append(hosts, namespace+"/"+host)
			hosts = append(hosts, t.movedImports(namespace, host)...)
		}
		tree.SetList(listener, hosts, "hosts")
	}
}

package preflight

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/guard"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
)

// checkIngressReferences finds what a controller's annotations or a route's filters name, and a move does not copy.
func checkIngressReferences(m *move) {
	for _, annotated := range m.annotated() {
		annotations := annotated.GetAnnotations()
		for _, need := range append(issuerNeed(m, annotations), controller.Needs(annotations, m.From)...) {
			if !need.Kind.IsCopied() && (need.Kind != controller.Service || !m.moves(need.Name)) {
				judgeNeed(m, annotated, need)
			}
		}
	}
	for _, route := range m.routes {
		for _, need := range controller.Needs(route.GetAnnotations(), m.From) {
			judgeNeed(m, route, need)
		}
		for _, filter := range gateway.Extensions(route, m.names...) {
			need := controller.Need{Name: filter.Name, Kind: controller.Kind{Group: filter.Group, Kind: filter.Kind}}
			if there := m.needed(m.To, need); there != nil { // The check gateway-route has one that is missing.
				judgeNeed(m, route, need)
			}
		}
	}
}

func judgeNeed(m *move, holder client.Object, need controller.Need) {
	kind, holderKind, where := need.Kind.Kind, workload.RefOf(holder).Kind, "a filter"
	if need.Annotation != "" {
		where = "its annotation " + need.Annotation
	}
	f := Finding{
		Severity: Blocker, Subject: kind + "/" + m.From + "/" + need.Name,
		Found:  fmt.Sprintf("%s names %s %s in %s.", named(holder), kind, need.Name, where),
		Breaks: fmt.Sprintf("The new %s looks for it in %s, which has none.", holderKind, m.To),
		Fix:    fmt.Sprintf("Create the %s in %s.", kind, m.To),
	}
	switch here, there := m.needed(m.From, need), m.needed(m.To, need); {
	case need.Global && here != nil:
		f.Severity, f.Breaks = Warning, fmt.Sprintf("The new %s goes on using the one in %s, and fails if that is deleted.", holderKind, m.From)
		f.Fix = fmt.Sprintf("Create the %s in %s, and name that one in the annotation.", kind, m.To)
	case need.Global, here == nil && there == nil, there != nil && need.Kind == controller.Service, here != nil && there != nil && guard.Alike(here, there, m.From, m.To):
		return
	case there != nil:
		f.Found += fmt.Sprintf(" The one in %s is not the same.", m.To)
		f.Breaks, f.Fix = fmt.Sprintf("The new %s gets that one, which may guard it less.", holderKind), "Make the two agree. If it is as strict, accept this finding."
	}
	m.report(f)
}

func (m *move) needed(namespace string, need controller.Need) *view.Object {
	object, _ := m.view.Listed(view.Key{Kind: m.view.Served(schema.GroupKind{Group: need.Kind.Group, Kind: need.Kind.Kind}), Namespace: namespace, Name: need.Name})
	return object
}

// issuerNeed is empty unless the annotations name an issuer of a kind that is installed and namespaced.
func issuerNeed(m *move, annotations map[string]string) []controller.Need {
	const annotation = "cert-manager.io/issuer"
	if annotations[annotation] == "" {
		return nil
	}
	kind := schema.GroupKind{Group: cmp.Or(annotations[annotation+"-group"], "cert-manager.io"), Kind: cmp.Or(annotations[annotation+"-kind"], "Issuer")}
	_, c := m.view.Client()
	mapping, err := c.RESTMapper().RESTMapping(kind)
	if err != nil && !meta.IsNoMatchError(err) {
		m.view.Miss(view.NewGap("look up the kind "+kind.String(), err))
	}
	if err != nil || mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		return nil
	}
	return []controller.Need{{
		Annotation: annotation, Name: annotations[annotation], Kind: controller.Kind{Group: kind.Group, Kind: kind.Kind, Resource: mapping.Resource.Resource},
	}}
}

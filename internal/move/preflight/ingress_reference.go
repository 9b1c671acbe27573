package preflight

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
)

// checkIngressReferences finds what a controller's annotations name, and a move does not copy.
func checkIngressReferences(m *move) {
	for _, annotated := range m.annotated() {
		annotations, holder := annotated.GetAnnotations(), workload.RefOf(annotated).Kind
		for _, need := range append(issuerNeed(m, annotations), controller.Needs(annotations, m.From)...) {
			if need.Kind.IsCopied() || need.Kind == controller.Service && m.moves(need.Name) || !m.holds(m.From, need) {
				continue
			}
			kind := need.Kind.Kind
			f := Finding{
				Severity: Blocker, Subject: kind + "/" + m.From + "/" + need.Name,
				Found:  fmt.Sprintf("%s names %s %s in its annotation %s.", named(annotated), kind, need.Name, need.Annotation),
				Breaks: fmt.Sprintf("The new %s looks for it in %s, which has none.", holder, m.To),
				Fix:    fmt.Sprintf("Create the %s in %s.", kind, m.To),
			}
			if need.Global {
				f.Severity, f.Breaks = Warning, fmt.Sprintf("The new %s goes on using the one in %s, and fails if that is deleted.", holder, m.From)
				f.Fix = fmt.Sprintf("Create the %s in %s, and name that one in the annotation.", kind, m.To)
			}
			if need.Global || !m.holds(m.To, need) {
				m.report(f)
			}
		}
	}
}

func (m *move) holds(namespace string, need controller.Need) bool {
	object, _ := survey.Custom[struct{}](need.Kind.Group, need.Kind.Kind).Named(m.view, namespace, need.Name)
	return object != nil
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

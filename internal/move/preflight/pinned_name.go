package preflight

import (
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
)

// checkPinnedNames finds what only one object can have, so that a copy must do without it.
func checkPinnedNames(m *move) {
	for _, object := range m.annotated() {
		kind := workload.RefOf(object).Kind
		for _, pin := range controller.Pinned(object.GetAnnotations()) {
			there, _ := m.view.Listed(view.Key{Kind: view.KeyOf(object).Kind, Namespace: m.To, Name: object.GetName()})
			if there != nil && there.GetAnnotations()[pin.Key] != object.GetAnnotations()[pin.Key] {
				continue
			}
			m.report(Finding{
				Severity: Blocker, Subject: subject(object),
				Found:  fmt.Sprintf("%s asks for %s, in its annotation %s.", named(object), pin.What, pin.Key),
				Breaks: fmt.Sprintf("Two objects cannot share that, so whatever relies on it does not reach the %s in %s.", kind, m.To),
				Fix:    fmt.Sprintf("Accept this, and the copy gets %s. Or create the %s in %s yourself, with another value.", pin.Instead, kind, m.To),
			})
		}
	}
}

// annotated returns the objects whose annotations an ingress controller reads.
func (m *move) annotated() []client.Object {
	return slices.DeleteFunc(m.changed(), func(object client.Object) bool { return workload.RefOf(object).Plays(workload.Workload) })
}

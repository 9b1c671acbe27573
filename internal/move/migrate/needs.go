package migrate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
)

// ownRights are those of the journal and of the waits.
func (m *Mover) ownRights(j *journal.Journal) []stage.Right {
	rights := stage.RightsOn(j.Key(), "get", "list", "create", "update")
	if m.lacksDefinition() {
		rights = append(rights, stage.Right{Verb: "create", Resource: "customresourcedefinitions.apiextensions.k8s.io"})
	}
	for _, namespace := range []string{j.From, j.To} {
		rights = slices.Concat(rights, stage.RightsOn(view.KeyFor[*corev1.Pod](namespace, ""), "list"), stage.RightsOn(view.KeyFor[*discoveryv1.EndpointSlice](namespace, ""), "list"))
	}
	return rights
}

// previewRollbacks returns the rights of a rollback from a previewed move's end and from its start, and what the first
// would do to data.
func previewRollbacks(move *preview) (both preview) {
	late, early := move.state.Aside(), move.state.Aside()
	for i := range early.Journal.Members {
		early.Journal.Members[i].NewAddressInUse = false // So the copies are deleted.
	}
	for _, s := range []*stage.State{early, late} {
		s.Journal.Phase = journal.RollingBack
		p := previewRollback(s)
		both.rights, both.data = append(both.rights, p.rights...), p.data
		for _, refused := range s.View.Refused() {
			if refused.Key.Kind.Kind != "" {
				both.rights = append(both.rights, stage.RightsOn(refused.Key, map[bool]string{true: "list", false: "get"}[refused.Key.Name == ""])...)
			}
		}
	}
	return both
}

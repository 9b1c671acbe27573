package copies

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// CreatesNamespace reports whether the move is to create the new namespace, or has and may not have finished it.
func CreatesNamespace(s *stage.State) bool {
	stored, seen := s.View.Aside().Look(view.KeyFor[*corev1.Namespace]("", s.Journal.To))
	return stored == nil && seen || s.Journal.CreatesNamespace && !s.Journal.Done(stage.Deploy)
}

// CreateNamespace makes the new namespace as guarded as the old, unless it exists. Whoever has rights only inside it
// finds out from the first write whether it does.
func CreateNamespace(s *stage.State) (w stage.Work) {
	if !CreatesNamespace(s) {
		return w
	}
	w.Record(func(j *journal.Journal) { j.CreatesNamespace = true })
	for _, object := range workload.Founding(s.View, s.Journal.From, s.Journal.To) {
		edit := stage.Create(object)
		if object.GetKind() == workload.KindServiceAccount { // Kubernetes makes one too, and may be first.
			edit.Result = func(stored *view.Object) *view.Object {
				stored = cmp.Or(stored, object.DeepCopy())
				maps.Copy(stored.Object, workload.Body(object))
				return stored
			}
			edit.Needs = stage.RightsOn(edit.Key, "get", "patch")
		}
		w.Edit(edit.Saying("create %s", edit.Key).Undoing("it stays"))
	}
	return w
}

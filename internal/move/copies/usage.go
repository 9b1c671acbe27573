package copies

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// AcceptUnseen lets a verb delete what may be used from where it could not look.
const AcceptUnseen = "unseen"

// unused returns those of a namespace's objects that nothing uses once they and the workloads in leaving have gone,
// and what it could not see. It notes who keeps each of the others.
func unused(s *stage.State, w *stage.Work, objects []*view.Object, leaving []workload.Ref, everywhere bool) ([]*view.Object, []view.Gap) {
	if len(objects) == 0 {
		return nil, nil
	}
	query, look, going := consumers.Query{Objects: objects, Move: s.Journal}, s.View.Aside(), sets.New[string]()
	for _, ref := range leaving {
		query.Ignore = append(query.Ignore, ref.String())
	}
	found := consumers.Nearby(s.View, query) // A failure to read these cannot be accepted.
	if everywhere && slices.ContainsFunc(objects, func(object *view.Object) bool { return !workload.RefOf(object).Plays(workload.Companion) }) {
		found = consumers.Find(look, query)
	}
	for _, object := range objects {
		going.Insert(workload.RefOf(object).String())
	}
	// What stays keeps what it uses, as an account does its pull secret.
	for namespace, before := objects[0].GetNamespace(), -1; before != going.Len(); {
		before = going.Len()
		for _, user := range found {
			if going.Has(user.Of.String()) && (user.Namespace != namespace || !going.Has(user.Object)) {
				going.Delete(user.Of.String())
				w.Notef("%s %s/%s stays: %s.", user.Of.Kind, namespace, user.Of.Name, user)
			}
		}
	}
	return slices.DeleteFunc(objects, func(object *view.Object) bool { return !going.Has(workload.RefOf(object).String()) }), look.Gaps()
}

func isConfiguration(object *view.Object) bool {
	return workload.RefOf(object).Plays(workload.Configuration)
}

// CouldNot puts gaps into words.
func CouldNot(gaps []view.Gap) string {
	var actions []string
	for _, gap := range gaps {
		actions = append(actions, gap.String())
	}
	return "could not " + text.Some(actions)
}

package copies

import (
	"slices"
	"strings"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Place adds the work that makes the new namespace hold wanted, the copy of source, or something as good.
func Place(s *stage.State, w *stage.Work, step string, source, wanted *view.Object) {
	switch stored := s.View.Get(view.KeyOf(wanted)); {
	case stored == nil:
		create(s, w, step, source, wanted)
	case stored.GetDeletionTimestamp() != nil:
		w.Obstruct("%s is being deleted. Run this again once it has gone.", view.Name(stored))
	case s.Owns(stored):
		record(w, step, stored, false)
		follow(s, w, source, stored, wanted)
	case workload.RefOf(stored).Plays(workload.Workload): // One that the Service selects has been adopted by now.
		inTheWay(s, w, stored, "runs pods that the Service does not select")
	default:
		if difference := workload.KindOf(stored).Difference(stored, wanted); difference != "" {
			inTheWay(s, w, stored, difference)
		}
		adopt(s, w, step, stored)
	}
}

func create(s *stage.State, w *stage.Work, step string, source, wanted *view.Object) {
	record(w, step, wanted, false)
	ref := workload.RefOf(wanted)
	if s.Journal.Exported && ref.Kind == workload.KindSecret {
		w.Notef("First provide %s by your usual means. No Secret is exported.", view.Name(wanted))
		return
	}
	undo := "delete it"
	if ref.Plays(workload.Address) && !s.Journal.Exported {
		undo = "delete it; after forward, send its name and address to the old pods until cleanup"
	} else if ref.Plays(workload.Workload) && !s.Journal.Exported {
		undo = "delete it; after forward, scale it to zero until cleanup"
	}
	if isWorker(s, wanted) && ref.Plays(workload.Workload) {
		workload.SetScale(wanted, 0)
	}
	s.Claim(wanted)
	fingerprintOf(wanted, source).WriteTo(wanted)
	w.Edit(stage.Create(wanted).Saying("create %s", view.Name(wanted)).Undoing("%s", undo).Disowned())
}

func adopt(s *stage.State, w *stage.Work, step string, stored *view.Object) {
	ref := workload.RefOf(stored)
	if !slices.ContainsFunc(s.Journal.Copies, func(known journal.Copy) bool { return known.Ref == ref }) {
		w.Edit(stage.Edit{}.Saying("adopt %s as it is", view.Name(stored)).Undoing("it stays"))
	}
	record(w, step, stored, true)
}

// record never turns a copy into an adopted object, so that a rollback still compares one that a pipeline has replaced.
func record(w *stage.Work, step string, object *view.Object, adopted bool) {
	ref := workload.RefOf(object)
	w.Record(func(j *journal.Journal) {
		if at := slices.IndexFunc(j.Copies, func(known journal.Copy) bool { return known.Ref == ref }); at >= 0 {
			j.Copies[at].Adopted = j.Copies[at].Adopted && adopted
		} else {
			j.Copies = append(j.Copies, journal.Copy{Ref: ref, Adopted: adopted, Step: step})
		}
	})
}

func inTheWay(s *stage.State, w *stage.Work, object *view.Object, difference string) {
	ref := []workload.Ref{workload.RefOf(object)}
	both := slices.Concat(existing(s, s.Journal.From, ref), existing(s, s.Journal.To, ref))
	w.Obstruct("%s already exists and %s. %s", view.Name(object), difference,
		s.Advise("It is never overwritten: rename or remove one of the two, or make them agree.", both...))
}

// otherOrigin names the move that created an object, if that came from another namespace than this one does.
func otherOrigin(s *stage.State, object *view.Object) string {
	if by := object.GetAnnotations()[stage.AnnotationCreatedBy]; !strings.HasPrefix(by, s.Journal.From+"/") {
		return by
	}
	return ""
}

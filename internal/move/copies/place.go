package copies

import (
	"slices"
	"strings"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Place adds the work that makes the new namespace hold a copy of an old object, or something as good. Follow keeps it so.
func Place(s *stage.State, w *stage.Work, old *workload.Set, ref workload.Ref) {
	p, _ := pairOf(s, s.View, old, ref)
	_, known := s.Journal.Bases[p.ID]
	switch {
	case p.Wanted == nil: // It may not be read, which stops the move.
	case p.Stored == nil:
		requireStart(s, w, old, p.Wanted)
		create(s, w, p)
	case p.Stored.GetDeletionTimestamp() != nil:
		w.Obstruct("%s is being deleted. Run this again once it has gone.", p.To)
	case s.Owns(p.Stored):
		record(w, ref, false)
		if !s.Journal.Done(stage.Deploy) { // An earlier run may have ended just after it created the copy.
			w.Edit(stage.ChangeAt(p.To, func(*view.Object) {}).Disowned())
		}
	case ref.Plays(workload.Workload): // One that the Service selects has been adopted by now.
		inTheWay(s, w, p.Stored, "runs pods that the Service does not select")
	default:
		if !known && workload.Unfit(p.Stored, p.Wanted) != "" {
			inTheWay(s, w, p.Stored, workload.Unfit(p.Stored, p.Wanted))
		}
		adopt(s, w, old, ref)
	}
}

// PlaceNeeded is Place for the configuration that some other objects use, such as an Ingress's certificates.
func PlaceNeeded(s *stage.State, w *stage.Work, uses []workload.Use) {
	needed := workload.Needed(Readable(s), s.Journal.From, uses)
	for _, source := range needed.Objects() {
		if needed.IsCopied(source) {
			Place(s, w, needed, workload.RefOf(source))
		}
	}
}

func create(s *stage.State, w *stage.Work, p Pair) {
	ref := workload.RefOf(p.Wanted)
	if record(w, ref, false); s.Journal.Exported && ref.Kind == workload.KindSecret {
		w.Notef("First provide %s by your usual means. No Secret is exported.", p.To)
		return
	}
	undo := "delete it"
	switch {
	case ref.Plays(workload.Address):
		p.Wanted, undo = workload.WithoutBalancer(p.Wanted), "delete it; after forward, send its name and address to the old pods until cleanup"
	case ref.Plays(workload.Workload):
		if undo = "delete it; after forward, scale it to zero until cleanup"; s.Journal.IsNamed(ref) || s.Journal.StopsFirst(ref) {
			workload.SetScale(p.Wanted, 0)
		}
		if s.Journal.StopsFirst(ref) {
			workload.RetainClaims(p.Wanted)
		}
	}
	if s.Claim(p.Wanted); s.Journal.Exported {
		undo = "delete it"
	}
	p.Write(w, stage.Create(p.Wanted).Saying("create %s", p.To).Undoing("%s", undo), nil)
}

func adopt(s *stage.State, w *stage.Work, old *workload.Set, ref workload.Ref) {
	p, _ := pairOf(s, Readable(s), old, ref)
	if _, listed := journal.Entry(s.Journal.Copies, ref); !listed {
		w.Edit(stage.Edit{}.Saying("adopt %s as it is", p.To).Undoing("it stays"))
	}
	if record(w, ref, true); !s.Journal.Exported || ref.Kind != workload.KindSecret {
		p.Adopt(s, w)
	}
}

// record never turns a copy into an adopted object, though a pipeline may have replaced it.
func record(w *stage.Work, ref workload.Ref, adopted bool) {
	w.Record(func(j *journal.Journal) {
		entry, listed := journal.Entry(j.Copies, ref)
		j.CopyFor(ref).Adopted = adopted && (!listed || entry.Adopted)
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
	if by := object.GetAnnotations()[journal.AnnotationCreatedBy]; !strings.HasPrefix(by, s.Journal.From+"/") {
		return by
	}
	return ""
}

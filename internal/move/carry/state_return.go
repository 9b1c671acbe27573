package carry

import (
	"slices"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/ownstate"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// ReturnState gives the old side what the new pods have written, before the old ones start. It deletes no original.
func ReturnState(s *stage.State) (w stage.Work) {
	j := s.Journal
	if len(j.LastMove().With) == 0 || j.Exported || !slices.ContainsFunc([]string{stage.Swap, stage.Forward, stage.ScaleDown}, func(step string) bool {
		return j.Begun(step) && j.Step(step).UndoneAt.IsZero()
	}) {
		return w
	}
	for _, asked := range askedFor(s) { // A plan cannot know yet whether there will be anything to write.
		w.Edit(stage.Edit{Needs: stage.RightsOn(view.Key{Kind: asked.kind.GroupVersionKind, Namespace: j.From}, "create", "patch")})
	}
	copied := workload.Behind(s.View, j.To, s.Selecting(stage.Backward), j.Workers()...)
	if len(copied) == 0 { // An emptied namespace is what a rollback is for.
		return w
	}
	for _, p := range statePairs(s) {
		switch c := p.Compare(j); {
		case p.Wanted != nil && ownstate.HasFinished(p.Stored) && !ownstate.HasFinished(s.View.Get(p.From)):
			w.Differs(s, "%s has finished, and the old pods would run %s again. Delete that first.", p.To, p.From)
		case !c.HasBase || !c.CopyChanged || p.Stored == nil && !wasDeleted(s, p):
		case p.Stored == nil || c.OriginalChanged || j.Bases[p.ID].Apart || !workload.CanBecome(p.Wanted, p.Stored):
			p.RefuseReturn(s, &w, c)
		default:
			p.Return(&w)
		}
	}
	for _, made := range madeSince(s, copied) {
		key := view.KeyOf(made)
		if p := statePair(s, key); p.Wanted == nil {
			w.Record(func(j *journal.Journal) { j.Carry(with, key) })
			p.Return(&w)
		}
	}
	return w
}

// madeSince returns what is plainly the new pods' own, is of a kind that was asked for, and has no original. What a
// release has added belongs to that.
func madeSince(s *stage.State, copied []*view.Object) (made []*view.Object) {
	asked := askedFor(s)
	for _, found := range ownstate.NewJudge(s.View.IgnoringRefusals(), s.Journal, copied).Theirs() {
		_, known := s.Journal.Bases[view.KeyOf(found.Object).Path()]
		if !known && !found.Doubtful && !s.Owns(found) && !found.GetCreationTimestamp().Time.Before(s.Journal.StartedAt) &&
			found.GetAnnotations()[workload.AnnotationHelmRelease] == "" && slices.ContainsFunc(asked, func(w wanted) bool { return w.kind.Resource == found.Kind.Resource }) &&
			s.View.Get(view.KeyOf(found.Object)) != nil {
			made = append(made, found.Object)
		}
	}
	return made
}

// Purge deletes the originals of the state, once the old pods' workloads have gone. One stays if its copy is gone or
// lacks a change, if pods that stay read it too, or if deleting it would do more than that.
func Purge(s *stage.State) (w stage.Work) {
	j, pairs := s.Journal, statePairs(s)
	if len(pairs) == 0 || j.Phase != journal.Moved || j.Exported {
		return w
	}
	s = s.Fork()
	copied := workload.Behind(s.View, j.To, s.Selecting(stage.Backward), j.Workers()...)
	if idle := copies.Idle(s, stage.Onward); len(copied) == 0 || slices.ContainsFunc(idle, func(object *view.Object) bool { return workload.ScaleOf(object) > 0 }) {
		return w
	}
	var configuration []*view.Object
	readers := stayingReaders(s)
	for _, p := range slices.Backward(pairs) {
		if p.Wanted == nil {
			continue
		}
		original, c := s.View.Get(p.From), p.Compare(j)
		switch release, why := original.GetAnnotations()[workload.AnnotationHelmRelease], whyKept(s, original); {
		case p.Stored == nil || c.OriginalChanged || c.Difference != "" && j.Bases[p.ID].Apart:
			w.Notef("%s stays: %s.", p.From, c.Difference)
		case release != "" && !slices.ContainsFunc(copied, func(object *view.Object) bool {
			return object.GetAnnotations()[workload.AnnotationHelmRelease] == release
		}):
			w.Notef("%s stays: it belongs to release %s.", p.From, release)
		case why != "":
			w.Notef("%s stays: %s.", p.From, why)
		case readers[p.From] != "":
			w.Notef("%s stays: %s reads it too.", p.From, readers[p.From])
		default:
			if workload.RefOf(original).Plays(workload.Configuration) {
				configuration = append(configuration, original)
			} else {
				w.Edit(copies.Deletion(p.From))
				s.View.Delete(p.From)
			}
		}
	}
	w.Add(copies.PurgeUnused(s, configuration))
	return w
}

// stayingReaders names, for each object, a workload outside the move that takes it for its own state.
func stayingReaders(s *stage.State) map[view.Key]string {
	readers, v := map[view.Key]string{}, s.View.Aside()
	staying := slices.DeleteFunc(workload.InRole(v, s.Journal.From, workload.Workload), func(object *view.Object) bool {
		return s.Journal.Takes(workload.RefOf(object))
	})
	if len(staying) > 0 {
		for _, found := range ownstate.NewJudge(v, s.Journal, staying).Theirs() {
			readers[view.KeyOf(found.Object)] = found.By.String()
		}
	}
	return readers
}

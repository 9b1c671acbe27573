package copies

import (
	"slices"
	"strings"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Idle returns the objects that a finished move, or its rollback, has left without work. It leaves out the old
// namespace's configuration: nothing shows who else reads it.
func Idle(s *stage.State, d stage.Direction) []*view.Object {
	j := s.Journal
	if d == stage.Onward {
		return existing(s, j.From, leftBehind(s, workload.Workload, workload.Companion))
	}
	objects := existing(s, j.To, copied(j, workload.Workload, workload.Configuration, workload.Companion))
	return slices.DeleteFunc(objects, func(object *view.Object) bool { return !s.Owns(object) })
}

// DeleteIdle deletes them, once the cluster shows that they are idle indeed.
func DeleteIdle(s *stage.State, d stage.Direction) (w stage.Work) {
	old := oldSideIn(s, s.View.IgnoringRefusals())
	deleteUnused(s, &w, true, slices.DeleteFunc(Idle(s, d), func(object *view.Object) bool {
		return !isIdle(s, &w, object) || !isSpare(s, &w, d, old, object)
	}))
	return w
}

// NoteConfiguration says what a cleanup without a purge leaves in the old namespace, apart from what has a note of its own.
func NoteConfiguration(s *stage.State, w *stage.Work) {
	var left []string
	for _, object := range existing(s.Aside(), s.Journal.From, copied(s.Journal, workload.Configuration)) {
		if !slices.ContainsFunc(w.Notes, func(note string) bool { return strings.HasPrefix(note, view.Name(object)+" stays") }) {
			left = append(left, workload.RefOf(object).String())
		}
	}
	if len(left) > 0 {
		w.Notef("These stay in namespace %s, where something else may read them: %s", s.Journal.From, strings.Join(left, ", "))
	}
}

// Purge deletes the old configuration that the new side has taken over and that nothing still uses.
func Purge(s *stage.State) (w stage.Work) {
	j := s.Journal
	if j.Phase != journal.Moved || j.Exported {
		return w
	}
	return PurgeUnused(s, existing(s, j.From, copied(j, workload.Configuration)))
}

// PurgeUnused deletes those of some old objects that nothing uses, and that hold nothing which their copies lack.
func PurgeUnused(s *stage.State, objects []*view.Object) (w stage.Work) {
	j, old := s.Journal, oldSideIn(s, s.View.IgnoringRefusals())
	spare := slices.DeleteFunc(objects, func(object *view.Object) bool { return isCopy(s, object) && !isSpare(s, &w, stage.Onward, old, object) })
	gone := slices.DeleteFunc(replaced(j, workload.Workload), func(ref workload.Ref) bool { return s.View.Get(ref.In(j.From)) != nil })
	spare, gaps := unused(s, &w, spare, gone, true)
	if len(spare) > 0 && len(gaps) > 0 {
		w.ObstructUnless(s, AcceptUnseen, "The old configuration may still be in use: %s.", CouldNot(gaps))
	}
	for _, object := range spare {
		w.Edit(Deletion(view.KeyOf(object)))
	}
	return w
}

func isIdle(s *stage.State, w *stage.Work, object *view.Object) bool {
	ref := workload.RefOf(object)
	if ref.Plays(workload.Workload) && workload.ScaleOf(object) > 0 {
		if user := selectedByOther(s, object, nil); user != nil {
			w.Notef("%s stays: %s selects its pods.", view.Name(object), view.Name(user))
		} else if workload.KindOf(object).Pods.OnOrOff {
			w.Obstruct("%s runs again. %s", view.Name(object), s.Advise("Stop whatever deploys it, and then delete it.", object))
		} else {
			w.Obstruct("%s has come back with %s. %s", view.Name(object), text.Count(int(workload.ScaleOf(object)), "replica"),
				s.Advise("Stop whatever deploys it, and scale it to zero first.", object))
		}
		return false
	}
	return true
}

// isSpare holds for an idle object that holds no change of its own, and whose counterpart works.
func isSpare(s *stage.State, w *stage.Work, d stage.Direction, old *workload.Set, object *view.Object) bool {
	j, ref := s.Journal, workload.RefOf(object)
	p, _ := pairOf(s, s.View, old, ref)
	c, counterpart := p.Compare(j), counterpartOf(s, d, ref)
	entry, _ := journal.Entry(j.Replaced, ref)
	changed, parked, paired := c.CopyIsOwn(), isParked(s, object), true
	if d == stage.Onward {
		// Without a base, a workload that is the one which the move stopped is taken for unchanged.
		changed, parked = c.OriginalChanged && (c.HasBase || entry.UID != object.GetUID()), savedScale(j, ref) > 0
		changed = changed || c.isApart() && (c.base.Unfollowed || ref.Plays(workload.Configuration))
		paired = isCopy(s, object) || c.base.Copy != "" || j.IsNamed(ref)
	}
	switch stored := s.View.Get(counterpart); {
	case changed:
		w.Notef("%s stays: it has changed since it was compared with %s, which lacks that.", view.Name(object), counterpart)
	case stored == nil && paired:
		w.Notef("%s stays: namespace %s has none.", view.Name(object), counterpart.Namespace)
	case isStopped(stored) && parked:
		w.Notef("%s stays: the one in namespace %s is stopped.", view.Name(object), counterpart.Namespace)
	case stored != nil && ref.Plays(workload.Workload) && isFailing(stored):
		w.Obstruct("%s is the way back, and what would remain does not work: %s.", view.Name(object), notReady(s, stored, workload.ScaleOf(stored)))
	default:
		return true
	}
	return false
}

// counterpartOf follows an object through the moves that have taken it further.
func counterpartOf(s *stage.State, d stage.Direction, ref workload.Ref) view.Key {
	const mostHops = 8
	from, to := s.Ends(d)
	for range mostHops {
		if stored := s.View.Get(ref.In(to)); stored != nil && !isStopped(stored) {
			break
		}
		later := LaterMove(s, to, ref)
		if later == nil || later.Phase != journal.Moved || later.To == from {
			break
		}
		to = later.To
	}
	return ref.In(to)
}

// LaterMove returns a move that has since taken one of the objects out of a namespace, and has not been rolled back.
func LaterMove(s *stage.State, namespace string, refs ...workload.Ref) *journal.Journal {
	for _, other := range s.Journal.Others(s.View, namespace) {
		if other.Phase != journal.RolledBack && (other.Exported || !other.StartedAt.Before(s.Journal.StartedAt)) && slices.ContainsFunc(refs, func(ref workload.Ref) bool {
			_, replaced := journal.Entry(other.Replaced, ref)
			return replaced || other.Takes(ref)
		}) {
			return other
		}
	}
	return nil
}

// isFailing does not hold for a copy that only a plan has made.
func isFailing(object *view.Object) bool {
	progress := workload.KindOf(object).Pods.Progress(object)
	return object.GetUID() != "" && progress.Wanted > 0 && progress.Available == 0
}

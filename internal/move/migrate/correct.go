package migrate

import (
	"cmp"
	"slices"
	"time"

	"example.com/handover/internal/move/forward"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// correct brings the journal, in memory, in line with the cluster. An unverified one may say that a move is over
// when it is not. It reports whether this one did.
func correct(s *stage.State) bool {
	followOnward(s)
	dropRetired(s)
	j := s.Journal
	over := j.Phase == journal.RolledBack || !j.AliasRemovedAt.IsZero()
	if !j.Unverified || j.Exported || !over || !slices.ContainsFunc(j.Services(), func(name string) bool { return isUnderWay(s, name) }) && !newSideStillWorks(s) {
		return false
	}
	j.AliasRemovedAt = time.Time{}
	if j.Phase == journal.RolledBack {
		j.Phase, j.Halt = journal.RollingBack, "The journal says that the move was rolled back, and the cluster shows that it was not."
		for i := range j.Steps {
			j.Steps[i].UndoneAt = time.Time{}
		}
	}
	return true
}

// dropRetired lets a move go on without a Service that has been deleted on both sides.
func dropRetired(s *stage.State) {
	j, v := s.Journal, s.View.Aside()
	for _, name := range j.Services() {
		ref := workload.Ref{Kind: workload.KindService, Name: name}
		if !j.Exported && j.Open() && v.Get(ref.In(j.From)) == nil && v.Get(ref.In(j.To)) == nil && v.Err() == nil {
			j.Forget(ref)
		}
	}
}

// newSideStillWorks holds if, after a supposed rollback, a copy that this move made does a worker's work alone.
func newSideStillWorks(s *stage.State) bool {
	j, v := s.Journal, s.View.Aside()
	return j.Phase == journal.RolledBack && slices.ContainsFunc(j.Workers(), func(ref workload.Ref) bool {
		old, copied := v.Get(ref.In(j.From)), v.Get(ref.In(j.To))
		return old != nil && workload.ScaleOf(old) == 0 && workload.ScaleOf(copied) > 0 && s.Owns(copied)
	})
}

// isUnderWay holds while an old Service is marked as moving, and either forwards or has a copy that this move made.
func isUnderWay(s *stage.State, name string) bool {
	j, v := s.Journal, *s
	v.View = s.View.Aside() // A verb that cannot read the Services says so itself.
	old := v.Service(j.From, name)
	if old == nil {
		return false
	}
	if to, _ := mark.MovingTo(old); to != (policy.Ref{Namespace: j.To, Name: name}) {
		return false
	}
	copied := v.Service(j.To, name)
	return workload.Forwards(old) || copied != nil && s.Owns(copied) && !workload.Forwards(copied)
}

// followOnward makes the journal name the namespace that the old Services have since been led straight to.
// The move's own target is gone by then, and with it the way back.
func followOnward(s *stage.State) {
	j := s.Journal
	if j.Phase != journal.Moved {
		return
	}
	if namespace, ok := forward.LedPast(s.Aside()); ok {
		j.To, j.Via, j.Copies = namespace, cmp.Or(j.Via, j.To), nil
		if j.CleanedAt.IsZero() {
			j.CleanedAt = s.Now
		}
	}
}

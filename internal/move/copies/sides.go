// Package copies plans the workload's part of a move: what is copied or adopted, how the two sides are kept
// alike while both exist, and how the one that no longer serves is stopped and removed.
package copies

import (
	"slices"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Routes returns the objects in a namespace that send outside traffic to any of the Services.
type Routes func(s *stage.State, namespace string, services ...string) []view.Key

// Finish compares the sides a last time, for a release that landed while the old pods were ending.
func Finish(s *stage.State) stage.Work {
	w := releaseAutoscalers(s)
	w.Switches = true
	return w
}

func copied(j *journal.Journal, roles ...workload.Role) (refs []workload.Ref) {
	for _, entry := range j.Copies {
		if entry.Plays(roles...) {
			refs = append(refs, entry.Ref)
		}
	}
	return refs
}

func replaced(j *journal.Journal, roles ...workload.Role) (refs []workload.Ref) {
	for _, entry := range j.Replaced {
		if entry.Plays(roles...) {
			refs = append(refs, entry.Ref)
		}
	}
	return refs
}

// existing returns those of the objects that a namespace holds.
func existing(s *stage.State, namespace string, refs []workload.Ref) (objects []*view.Object) {
	for _, ref := range refs {
		if object := s.View.Get(ref.In(namespace)); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// OldSide returns what moves, as the old namespace has it now.
func OldSide(s *stage.State) *workload.Set {
	return oldSideIn(s, Readable(s))
}

func oldSideIn(s *stage.State, v *view.View) *workload.Set {
	j := s.Journal
	return workload.Find(v, j.From, s.Selecting(stage.Onward), slices.Concat(replaced(j, workload.Workload), j.Named)...)
}

// NewHasWork reports whether the old side has begun to give up its work.
func NewHasWork(s *stage.State) bool {
	j := s.Journal
	return j.Current() == stage.ScaleDown && len(j.Forwarding()) == 0 || s.OldForwards() ||
		slices.ContainsFunc(j.Swapped, func(swapped journal.Swapped) bool {
			return savedScale(j, swapped.Ref) > 0 && isRunning(s.View.Get(swapped.In(j.To)))
		})
}

// servingCopies tells the copies that have work. Until the step forward, only what has been swapped has, with what it uses.
func servingCopies(s *stage.State) func(workload.Ref) bool {
	j, hasWork := s.Journal, NewHasWork(s)
	if !hasWork || len(j.Swapped) == 0 || j.Begun(stage.Forward) {
		return func(workload.Ref) bool { return hasWork }
	}
	var refs []workload.Ref
	for _, swapped := range j.Swapped {
		refs = append(refs, swapped.Ref)
	}
	part := workload.Find(s.View.Aside(), j.To, nil, refs...)
	return func(ref workload.Ref) bool {
		member := j.Member(ref.Name)
		return part.Get(ref) != nil || ref.Plays(workload.Address) && member != nil && member.Swapped
	}
}

// Readable is the view from which sources are read. One that cannot be read stops the move, which would leave
// it out, unless the user accepted that at the start.
func Readable(s *stage.State) *view.View {
	if s.Journal.Accepts("unseen:workload") {
		return s.View.IgnoringRefusals()
	}
	return s.View
}

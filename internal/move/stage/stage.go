// Package stage describes a move as data, and carries that data out. A move is one list of stages. Each plans its
// work from the cluster, the journal and the options, and the same work is applied, undone, exported and shown.
//
// A planner only reads. It works from what it finds, so a run may end after any write and another can take it up.
package stage

import (
	"cmp"
	"slices"

	"example.com/handover/internal/move/journal"
)

// The steps, in order. The journal records steps, and each has one or more stages.
const (
	Preflight     = "preflight"
	Deploy        = "deploy"
	Swap          = "swap"
	Overlap       = "overlap"
	SwitchIngress = "switch-ingress"
	Forward       = "forward"
	Observe       = "observe"
	ScaleDown     = "scale-down"
)

// Steps lists the steps in order.
func Steps() []string {
	return []string{Preflight, Deploy, Swap, Overlap, SwitchIngress, Forward, Observe, ScaleDown}
}

// Takes reports whether a move has a step. Only one with workloads that stop first has swap.
func Takes(j *journal.Journal, step string) bool { return step != Swap || len(j.Swapped) > 0 }

// UndoOrder lists a move's steps from the last, with swap before them all: the other old pods may need the data to
// get ready, and the new side may be unable to serve it.
func UndoOrder(j *journal.Journal) []string {
	return slices.DeleteFunc([]string{Swap, ScaleDown, Observe, Forward, SwitchIngress, Overlap, Deploy, Preflight}, func(step string) bool { return !Takes(j, step) })
}

// A Planner returns the work that is left to do. It returns none if there is none.
type Planner func(*State) Work

// A Fact returns what is not so yet, to follow "waiting for", or "" when it holds.
type Fact func(*State) string

// Stage is writes that may all land at once, as in one commit. Only Step and Name are required.
type Stage struct {
	Step string
	// Name is that of an exported folder and of status --wait. A step's main stage has the step's name.
	Name     string
	Do, Undo Planner
	// Repeats is set for a stage that is planned again before each switch, until the move ends. Lapsed says what else
	// it made true and no longer is. Either takes the step again, and those after it up to RepeatThrough.
	Repeats       bool
	Lapsed        Fact
	RepeatThrough string
	// Drift introduces a lapse in status, which shows no other. Once the move has ended, only such a lapse is mended,
	// by Repair if that is set.
	Drift  string
	Repair Planner
}

// Then plans each part as if the parts before it were done, and returns all their work as one.
func Then(parts ...Planner) Planner {
	parts = slices.DeleteFunc(parts, func(part Planner) bool { return part == nil })
	return func(s *State) (all Work) {
		if len(parts) > 1 {
			s = s.Fork()
		}
		for i, part := range parts {
			work := part(s)
			if all.Add(work); i < len(parts)-1 {
				s.Simulate(work)
			}
		}
		return all
	}
}

// All holds when each fact does.
func All(facts ...Fact) Fact {
	return func(s *State) string {
		for _, fact := range facts {
			if fact == nil {
				continue
			}
			if pending := fact(s); pending != "" {
				return pending
			}
		}
		return ""
	}
}

// Plan returns the work of doing the stage, or of undoing it.
func (st Stage) Plan(s *State, undo bool) Work {
	if undo {
		return Then(st.Undo)(s)
	}
	return Then(st.Do)(s)
}

// Pending returns the first obstacle or edit in some work, or "" if it has none.
func (s *State) Pending(work Work) string {
	if len(work.Obstacles) > 0 {
		return work.Obstacles[0].Found
	}
	for _, effect := range s.Fork().Simulate(work) {
		if effect.Changes() {
			return cmp.Or(effect.Says, "change "+effect.Key.String())
		}
	}
	return ""
}

// At names the step that a move, or its rollback, has got to.
func At(j *journal.Journal) string {
	if step := j.Step(Swap); j.Phase == journal.RollingBack && step != nil && step.UndoneAt.IsZero() {
		return Swap
	}
	return j.Current()
}

package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
)

// Move carries out a plan, up to and including the step last if that is not empty. On a move that has ended, it
// repairs drift. A gate that fails rolls an unfinished move back. Anything else that goes wrong pauses it.
func (m *Mover) Move(ctx context.Context, plan *Plan, last string) (*journal.Journal, error) {
	if plan.Blocked {
		return nil, stoppedf("the move is blocked")
	}
	if err := m.prepare(ctx, plan); err != nil {
		return nil, err
	}
	return m.locked(ctx, plan.journal, func(ctx context.Context, r *stage.Runner) error {
		r.HasTold(plan.Notes...)
		if err := takeUp(r, plan); err != nil {
			return err
		}
		if err := m.claim(ctx, r); err != nil {
			return err
		}
		if dropRetired(r.Look(ctx)); r.Journal.Phase == journal.Moved {
			return repair(ctx, r)
		}
		err := advance(ctx, r, last)
		if failure, ok := errors.AsType[*gate.Error](err); !ok || failure.Verdict != gate.Fail {
			return err
		}
		cause := fmt.Sprintf("%s: %v", r.Journal.Current(), err)
		r.Journal.Cause = cause
		if err := rollBack(ctx, r); err != nil {
			return fmt.Errorf("a gate failed at %s\nRolling back: %w", cause, err)
		}
		return stoppedf("a gate failed at %s\nThe move was rolled back.", cause)
	})
}

// prepare signs the plan, now that it has been confirmed. A move that has not begun leaves no record if another
// has taken its members while the user was being asked.
func (m *Mover) prepare(ctx context.Context, plan *Plan) error {
	plan.approval = m.signed(ctx, plan.approval, plan.Changes)
	if !plan.fresh {
		return nil
	}
	if taken := inOtherMoves(m.reader(plan.journal).Look(ctx)); len(taken) > 0 {
		return stoppedf("%s", taken[0].says)
	}
	plan.journal.Approve(plan.approval)
	if plan.replaces != nil && plan.replaces.Unverified {
		return m.Import(ctx, plan.replaces)
	}
	return nil
}

// takeUp makes sure that the journal, now locked, is the one that was planned on.
func takeUp(r *stage.Runner, plan *Plan) error {
	switch j, planned := r.Journal, plan.journal.Clone(); {
	case !plan.fresh && plan.replaces != nil && j.Phase == plan.replaces.Phase && j.UpdatedAt.Equal(plan.replaces.UpdatedAt):
		j.To, j.Progress, j.State, j.Volumes = planned.To, planned.Progress, planned.State, planned.Volumes
	case !j.StartedAt.Equal(planned.StartedAt) || cmp.Or(j.Via, j.To) != cmp.Or(planned.Via, planned.To) || j.Forward != planned.Forward || j.Phase != journal.Moving && j.Phase != journal.Moved:
		return stoppedf("another run changed this move after it was planned; see %s", j.Command("status"))
	}
	r.Resume(r.Journal.LastMove())
	r.Journal.Halt, r.Journal.Cause, r.Approval = "", "", plan.approval
	r.Journal.Approve(r.Approval)
	return nil
}

// claim gives the members to one of several moves that begin at once. Each has stored its journal by now, so of any
// two at least one sees the other. One that is past this point keeps them, and otherwise the first by name does.
func (m *Mover) claim(ctx context.Context, r *stage.Runner) error {
	j := r.Journal
	if j.Done(stage.Preflight) || j.Phase != journal.Moving {
		return nil
	}
	var taken []overlapping
	waiting := m.reader(j)
	waiting.Timeout = model.Duration(m.LockTerm)
	err := waiting.Until(ctx, func(s *stage.State) (string, error) {
		taken = inOtherMoves(s)
		if len(taken) == 0 || slices.ContainsFunc(taken, func(o overlapping) bool { return o.Done(stage.Preflight) || o.Exported || o.ID() < j.ID() }) {
			return "", s.View.Err()
		}
		return "another move that began just now to give way", nil
	})
	if len(taken) == 0 || err != nil && !stage.IsLate(err) {
		return err
	}
	j.Phase, j.Halt, j.FinishedAt, j.CleanedAt = journal.RolledBack, taken[0].says, r.Stamp(), r.Stamp()
	return errors.Join(stoppedf("%s", j.Halt), r.Save(ctx))
}

// advance leaves each step's end to be saved with the next one's start.
func advance(ctx context.Context, r *stage.Runner, last string) error {
	j := r.Journal
	for _, step := range stage.Steps() {
		if !j.Done(step) && stage.Takes(j, step) {
			if !j.Begun(step) {
				j.Steps = append(j.Steps, journal.Step{Name: step, StartedAt: r.Stamp()})
			}
			r.Progress.Begin(step)
			err := r.Save(ctx)
			if err == nil {
				err = take(ctx, r, stagesIn(step, r.Weights, false))
			}
			if r.Progress.End(err); err != nil {
				return err
			}
			j.Step(step).DoneAt, j.Step(step).UndoneAt = r.Stamp(), time.Time{}
		}
		if step == last && last != stage.ScaleDown {
			return r.Save(ctx)
		}
	}
	j.Phase, j.FinishedAt = journal.Moved, r.Stamp()
	return r.Save(ctx)
}

func take(ctx context.Context, r *stage.Runner, stages []stage.Stage) error {
	for _, st := range stages {
		err := r.Perform(ctx, func(s *stage.State) stage.Work { return st.Plan(s, false) }, &stage.Before{
			CatchUp: func(ctx context.Context) (bool, error) { return catchUp(ctx, r, st.Step) },
			Vet:     func(s *stage.State, work stage.Work) ([]stage.Finding, []stage.Fact) { return vet(s, st, work) },
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// repair never rolls back: the old side may have been idle for months.
func repair(ctx context.Context, r *stage.Runner) error {
	if _, err := catchUp(ctx, r, ""); err != nil {
		return stoppedf("the drift could not be repaired: %w", err)
	}
	return r.Save(ctx)
}

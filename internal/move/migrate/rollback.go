package migrate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/export"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// PlanRollback returns the journal and what Rollback would do, or why it could not finish.
func (m *Mover) PlanRollback(ctx context.Context) (*journal.Journal, []Change, error) {
	j, err := m.findToChange(ctx, "rollback")
	if err != nil {
		return nil, nil, err
	}
	r := m.reader(j.Clone())
	_, _ = readPolicy(ctx, r) // A rollback is often urgent, and can do with the defaults.
	s := r.Look(ctx)
	correct(s)
	p := planRollback(s)
	if err := p.blocked(); err != nil {
		return nil, nil, err
	}
	for _, try := range p.tries {
		if err := try(ctx, r); err != nil {
			return nil, nil, stoppedf("%w\nNothing was changed.%s", err, webhookAdvice(err))
		}
	}
	if s.Journal.Phase != journal.RolledBack {
		m.warnOfSyncing(ctx, r)
	}
	for i := range p.changes {
		p.changes[i].Undo = "" // A rollback is undone by moving again.
	}
	return j, m.withDefinition(distinct(p.changes)), nil
}

// planRollback adds the obstacles that concern the move as a whole. What was accepted when a rollback began stays
// accepted. After a rollback, all that is left is to stop a singleton that has been started again.
func planRollback(s *stage.State) *preview {
	j, p := s.Journal, newPreview(s)
	for _, key := range []string{stage.AcceptDifferences, stage.AcceptCapacity} {
		if j.Phase == journal.RollingBack && j.AcceptedIn("rollback", key) {
			s.Accept = append(slices.Clip(s.Accept), key)
		}
	}
	var w stage.Work
	switch {
	case j.Exported:
		w.Obstruct("this move is made by commits: apply the rollback folders of its export")
	case j.Phase == journal.RolledBack:
		w = copies.StopRivals(s)
	case j.Phase == journal.Moved && !j.CleanedAt.IsZero() && len(j.Copies) == 0: // See followOnward.
		w.Obstruct("there is nothing to roll back to: the move has been cleaned up, and its copies are gone")
	default:
		if w = requireNotMovedOn(s); len(w.Obstacles) == 0 {
			p = previewRollback(s)
			p.add(stage.ScaleDown, requireGuardedReturn(s))
			return p
		}
	}
	p.add(stage.ScaleDown, w)
	return p
}

// requireNotMovedOn refuses while a third namespace has a member. It holds the routes, and runs the singletons.
func requireNotMovedOn(s *stage.State) (w stage.Work) {
	j, refs := s.Journal, s.Journal.Parts()
	for _, namespace := range []string{j.To, j.From} { // It may have come back, and left again.
		if later := copies.LaterMove(s, namespace, refs...); later != nil && later.To != j.From {
			w.Obstruct("%s has since begun a move to %s. Undo that one first: %s", refs[max(0, slices.IndexFunc(refs, later.Takes))].In(namespace), later.To, later.Command("rollback"))
			return w
		}
	}
	for _, service := range s.Selecting(stage.Backward) {
		if next, marked := mark.MovingTo(service); marked && next.Namespace != j.From && next.Namespace != j.To {
			w.Obstruct("%s has since begun a move to %s. Undo that one first. If there is no such move, remove its annotation %s.", view.Name(service), next, policy.AnnotationMovingTo)
		}
	}
	return w
}

// cannotRollBack holds when something that no flag can accept is in a rollback's way.
func cannotRollBack(s *stage.State) bool {
	return slices.ContainsFunc(planRollback(s).blockers(), isFinal)
}

// Rollback takes the data back, and then undoes the other steps, the last first.
func (m *Mover) Rollback(ctx context.Context, j *journal.Journal) (*journal.Journal, error) {
	return m.locked(ctx, j, func(ctx context.Context, r *stage.Runner) error {
		r.Reason = cmp.Or(r.Reason, r.Journal.LastMove().Reason)
		r.Approval = m.signed(ctx, journal.Approval{Verb: "rollback", Accepted: m.Accept, Reason: r.Reason}, nil)
		if correct(r.Look(ctx)); r.Journal.Phase == journal.RolledBack && !r.Journal.Exported {
			return r.Perform(ctx, copies.StopRivals, nil)
		}
		return rollBack(ctx, r)
	})
}

func rollBack(ctx context.Context, r *stage.Runner) error {
	j := r.Journal
	if err := planRollback(r.Look(ctx)).blocked(); err != nil {
		return err
	}
	j.Approve(r.Approval)
	j.Phase, j.Halt, j.CleanedAt = journal.RollingBack, "", time.Time{}
	for _, step := range stage.UndoOrder(j) {
		if err := undo(ctx, r, step); err != nil {
			return err
		}
	}
	j.Phase, j.FinishedAt = journal.RolledBack, r.Stamp()
	return r.Save(ctx)
}

// undo takes back a step that has begun, or one of which the cluster has traces whatever the journal says.
func undo(ctx context.Context, r *stage.Runner, step string) error {
	record := r.Journal.Step(step)
	stages := slices.DeleteFunc(stagesIn(step, r.Weights, true), func(st stage.Stage) bool { return st.Undo == nil })
	if record == nil || !record.UndoneAt.IsZero() {
		p := newPreview(r.Look(ctx))
		if p.addUndo(step); !p.writes {
			return p.state.View.Err()
		}
	}
	if len(stages) > 0 {
		r.Progress.Begin(export.UndoPrefix + step)
		err := r.Save(ctx)
		if err == nil && (step == stage.Swap || step == stage.Forward || step == stage.SwitchIngress) { // These turn traffic, and the old pods may have taken long to start.
			err = r.Perform(ctx, requireGuardedReturn, nil)
		}
		for _, st := range stages {
			if err == nil {
				err = r.Perform(ctx, func(s *stage.State) stage.Work { return st.Plan(s, true) }, nil)
			}
		}
		if r.Progress.End(err); err != nil {
			return err
		}
	}
	if record != nil && record.UndoneAt.IsZero() {
		record.UndoneAt = r.Stamp()
	}
	return nil
}

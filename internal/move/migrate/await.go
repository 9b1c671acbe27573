package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/handover/internal/move/export"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
)

// CheckAwaited refuses a name that is neither a step's nor a stage's.
func CheckAwaited(awaited string) error {
	name := strings.TrimPrefix(awaited, export.UndoPrefix)
	if stageIndex(&journal.Journal{Forward: Bridge}, name) >= 0 {
		return nil
	}
	return CheckStep(name)
}

func stageIndex(j *journal.Journal, name string) int {
	return slices.IndexFunc(stagesOf(j), func(st stage.Stage) bool { return st.Name == name })
}

// Await returns once a step is done or, with undo- before its name, undone. A live move's journal
// says so. A move by commits is judged from the cluster, and by the gates.
func (m *Mover) Await(ctx context.Context, awaited string) (*journal.Journal, error) {
	name, undo := strings.CutPrefix(awaited, export.UndoPrefix)
	r := m.reader(nil)
	m.Progress.Begin(awaited)
	err := r.Poll(ctx, func(ctx context.Context) (string, error) {
		j, err := m.Find(ctx)
		if errors.Is(err, journal.ErrNone) {
			return "the journal to exist", nil
		} else if err != nil {
			return "", err
		}
		if r.Journal = j; reached(j, name, undo) || !undo && j.Phase == journal.RolledBack && !j.Exported {
			return "", nil
		}
		return fmt.Sprintf("the journal to reach %s; it is %s at %s", awaited, j.Phase, j.Current()), nil
	})
	if err == nil && !reached(r.Journal, name, undo) {
		err = errors.New("the move was rolled back")
	}
	if err == nil && r.Journal.Exported {
		err = checkCommit(ctx, r, name, undo)
	}
	if m.Progress.End(err); apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return nil, err
	} else if err != nil {
		return nil, StoppedError{err}
	}
	return r.Journal, nil
}

func reached(j *journal.Journal, name string, undo bool) bool {
	if j.Exported {
		return j.Begun(name) != undo
	}
	if at := stageIndex(j, name); at >= 0 {
		name = stagesOf(j)[at].Step
	}
	if step := j.Step(name); undo {
		return j.Phase == journal.RolledBack || step != nil && !step.UndoneAt.IsZero()
	}
	return j.Done(name)
}

// checkCommit does all that a live move would between this commit's writes and the next one's.
func checkCommit(ctx context.Context, r *stage.Runner, name string, undo bool) error {
	stages, at := stagesOf(r.Journal), stageIndex(r.Journal, name)
	if at < 0 {
		return nil
	}
	if stages = stages[at:]; undo {
		stages = stagesOf(r.Journal)[:at+1]
		slices.Reverse(stages)
	}
	for i, st := range stages {
		s := r.Look(ctx)
		s.View = s.View.IgnoringRefusals() // Whoever waits need not be able to read what is copied.
		work := st.Plan(s, undo)
		if err := s.View.Err(); err != nil {
			return err
		}
		if i > 0 {
			effects := s.Fork().Simulate(work)
			if err := checkReady(ctx, r, st, work, effects); err != nil || slices.ContainsFunc(effects, stage.Effect.Changes) {
				return err
			}
		}
		if err := r.Check(ctx, work.Done); err != nil {
			return err
		}
	}
	return nil
}

// checkReady cannot catch up as a live move does, so it stops the next commit from switching to what has fallen behind.
// Nor can it guard that commit's writes, so it judges them now.
func checkReady(ctx context.Context, r *stage.Runner, st stage.Stage, work stage.Work, effects []stage.Effect) error {
	s := r.Look(ctx)
	if guard := s.Guard(s.RiskOf(effects...)); len(guard.Obstacles) > 0 {
		return fmt.Errorf("data could be lost, so do not make the next commit, of %s, yet. %w", st.Name, guard.Blocked())
	}
	if work.Switches {
		if lapsed := firstLapse(s, st.Step); lapsed != nil && s.View.Err() == nil && r.Journal.Phase == journal.Moving {
			return fmt.Errorf("the two sides are not alike, so do not commit %s yet. Git must first hold this change to %s: %s", st.Name, lapsed.Step, lapsed.pending)
		}
	}
	return r.Check(ctx, work.Ready)
}

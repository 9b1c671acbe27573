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
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
)

// CheckAwaited refuses a name that is neither a step's nor a stage's.
func CheckAwaited(awaited string) error {
	name := strings.TrimPrefix(awaited, export.UndoPrefix)
	if _, at := stagesAround(name, nil); at >= 0 {
		return nil
	}
	return CheckStep(name)
}

// stagesAround returns the sequence with an awaited stage in it, and where that is, or -1.
func stagesAround(name string, weights []int) ([]stage.Stage, int) {
	stages := Sequence(append(slices.Clip(weights), router.WeightOf(name))...)
	return stages, slices.IndexFunc(stages, func(st stage.Stage) bool { return st.Name == name })
}

// Await returns once a step is done or, with undo- before its name, undone. A live move's journal
// says so. A move by commits is judged from the cluster, and by the gates.
func (m *Mover) Await(ctx context.Context, awaited string) (*journal.Journal, error) {
	name, undo := strings.CutPrefix(awaited, export.UndoPrefix)
	r := m.reader(m.nextJournal(nil))
	m.Progress.Begin(awaited)
	err := r.Until(ctx, func(s *stage.State) (string, error) {
		j, err := journal.Find(s.View, m.From, m.Selected(), true)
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
	if stages, at := stagesAround(name, nil); at >= 0 {
		name = stages[at].Step
	}
	if !stage.Takes(j, name) {
		name = stage.Deploy
	}
	if step := j.Step(name); undo {
		return j.Phase == journal.RolledBack || step != nil && !step.UndoneAt.IsZero()
	}
	return j.Done(name)
}

// checkCommit does all that a live move would between this commit's writes and the next one's.
func checkCommit(ctx context.Context, r *stage.Runner, name string, undo bool) error {
	stages, at := stagesAround(name, r.Weights)
	if at < 0 {
		return nil
	}
	if undo {
		slices.Reverse(stages)
		at = len(stages) - 1 - at
	}
	for i, st := range stages[at:] {
		s := r.Look(ctx)
		s.View = s.View.IgnoringRefusals() // Whoever waits need not be able to read what is copied.
		work := st.Plan(s, undo)
		if err := s.View.Err(); err != nil {
			return err
		}
		if i > 0 {
			effects := s.Fork().Simulate(work)
			if err := checkReady(ctx, r, st, work, effects, undo); err != nil || slices.ContainsFunc(effects, stage.Effect.Changes) {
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
func checkReady(ctx context.Context, r *stage.Runner, st stage.Stage, work stage.Work, effects []stage.Effect, undo bool) error {
	s := r.Look(ctx)
	if guard := s.Guard(effects...); len(guard.Obstacles) > 0 {
		return fmt.Errorf("data could be lost, so do not make the next commit, of %s, yet. %w", st.Name, stage.Refusal(guard.Obstacles))
	}
	if work.Switches {
		if lapsed, pending := firstLapse(s, st.Step); pending != "" && s.View.Err() == nil && r.Journal.Phase == journal.Moving {
			return fmt.Errorf("the two sides are not alike, so do not commit %s yet. Git must first hold this change to %s: %s", st.Name, lapsed.Step, pending)
		}
	}
	s.View = s.View.IgnoringRefusals() // Whoever waits may see less than whoever planned.
	found, _ := vet(s, st, work)
	if found = slices.DeleteFunc(found, isUnseen); len(found) > 0 && !undo {
		return fmt.Errorf("someone would gain by the move, so do not commit %s yet. %w", st.Name, stage.Refusal(found))
	}
	return r.Check(ctx, work.Ready)
}

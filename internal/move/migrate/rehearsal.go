package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
)

// Rehearsal requires the same move to have finished in another cluster at least MinAge ago.
type Rehearsal struct {
	Context string         `json:"context"`
	MinAge  model.Duration `json:"minAge"`
}

// missingRehearsals checks those listed before the context in use, so that one file serves every stage.
func (m *Mover) missingRehearsals(ctx context.Context, here *journal.Journal) (obstacles []string) {
	for _, rehearsal := range m.Rehearsals {
		if rehearsal.Context == m.Context {
			break
		}
		if err := m.rehearsed(ctx, here, rehearsal); err != nil {
			obstacles = append(obstacles, fmt.Sprintf("The move must have finished in context %s at least %s ago, but %v.", rehearsal.Context, rehearsal.MinAge, err))
		}
	}
	return obstacles
}

func (m *Mover) rehearsed(ctx context.Context, here *journal.Journal, rehearsal Rehearsal) error {
	there, err := m.Connect(rehearsal.Context)
	if err != nil {
		return err
	}
	v := view.New(ctx, there)
	j, err := journal.Find(v, here.From, here.Selection, false)
	if err != nil {
		return err
	}
	switch ripe := j.FinishedAt.Add(time.Duration(rehearsal.MinAge)); {
	case j.Unverified && (v.Get(j.Key()) == nil || !j.IsBorneOut(v)):
		return errors.New("its record there is one that any tenant could have written; if it is true, run handover status --import there")
	case j.To != here.To || j.Forward != here.Forward:
		return fmt.Errorf("the one there is to namespace %s with --forward %s", j.To, j.Forward)
	case j.Phase != journal.Moved:
		return fmt.Errorf("there it is %s", j.Phase)
	case j.FinishedAt.IsZero():
		return errors.New("there it was made by commits, which record no time")
	case m.Now().Before(ripe):
		return fmt.Errorf("it finished at %s, so wait until %s", j.FinishedAt.Format(time.RFC3339), ripe.Format(time.RFC3339))
	}
	return nil
}

package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/selection"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// look opens the view through which a verb plans.
func (m *Mover) look(ctx context.Context) *view.View {
	if m.shared != nil {
		return m.shared.Fork().Aside()
	}
	return view.New(ctx, m.Client, m.From, m.To)
}

// Find returns the journal of the selected move. For a Service that moved in a set, that is the set's.
func (m *Mover) Find(ctx context.Context) (*journal.Journal, error) {
	return journal.Find(m.look(ctx), m.From, m.Selected(), true)
}

// nextJournal names the next attempt at the selected move, and holds nothing else. earlier may be nil.
func (m *Mover) nextJournal(earlier *journal.Journal) *journal.Journal {
	j := &journal.Journal{Name: m.Selected().Name(), Attempt: 1, Selection: m.Selected(), From: m.From}
	if earlier != nil {
		j.Name, j.Attempt = earlier.Name, earlier.Attempt+1
	}
	return j
}

// findToChange never takes one Service's name for its whole set, whose journal it returns with the error.
func (m *Mover) findToChange(ctx context.Context, verb string) (*journal.Journal, error) {
	j, err := m.Find(ctx)
	if err == nil && j.Selection.Name() != m.Selected().Name() {
		return j, stoppedf("Service %s/%s moved with others, and they stay together. Run: %s", m.From, m.Selected().Service(), j.Command(verb))
	}
	return j, err
}

// openMoves are the other moves out of the same namespace that can still go on or be rolled back.
func openMoves(s *stage.State) []*journal.Journal {
	return slices.DeleteFunc(s.Journal.Others(s.View, s.Journal.From), func(other *journal.Journal) bool { return !other.Open() })
}

// overlapping is another move that has one of this one's members.
type overlapping struct {
	*journal.Journal
	says string
}

// inOtherMoves finds what another move out of the same namespace has taken and not let go of.
func inOtherMoves(s *stage.State) (found []overlapping) {
	for _, other := range openMoves(s) {
		ours := s.Journal.Parts()
		// Two Services may share a workload, which then is no worker of either.
		for _, object := range workload.Behind(s.View.Aside(), other.From, s.Selecting(stage.Onward)) {
			if other.IsNamed(workload.RefOf(object)) {
				ours = append(ours, workload.RefOf(object))
			}
		}
		if at := slices.IndexFunc(ours, other.Takes); at >= 0 {
			found = append(found, overlapping{other, fmt.Sprintf("%s is part of another move, which is %s. See: %s", ours[at].In(other.From), other.Phase, other.Command("status"))})
		}
	}
	return found
}

// noteNewcomers names what a selection would take now and did not when its move began.
func noteNewcomers(s *stage.State, plan *Plan) {
	now := s.Aside()
	now.Journal.State = journal.State{}
	if _, err := selection.Resolve(now); err != nil || len(s.Journal.Selection.Names) > 0 {
		return
	}
	var newcomers []string
	for _, ref := range now.Journal.Parts() {
		if !s.Journal.Takes(ref) {
			newcomers = append(newcomers, strings.ToLower(ref.String()))
		}
	}
	if len(newcomers) > 0 {
		plan.notef("These have come since the move began, and are not part of it. Move them by name: %s", strings.Join(newcomers, " "))
	}
}

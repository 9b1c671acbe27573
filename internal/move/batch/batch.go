// Package batch runs a verb over several moves, one at a time, and surveys a namespace by planning a move for each
// of its applications. It keeps no record of its own: each move has its journal.
package batch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/handover/internal/move/applications"
	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Result is what a verb has made of one move.
type Result string

// The results.
const (
	// Ready is planned, and has work to do.
	Ready Result = "ready"
	Done  Result = "done"
	// NotBegun has no record, and so nothing to show, roll back or clean up.
	NotBegun Result = "not-begun"
	// Blocked has changed nothing. Stopped began, and is paused or was rolled back.
	Blocked Result = "blocked"
	Stopped Result = "stopped"
	// Held depends on a move that cannot go on.
	Held Result = "held"
	// Failed could not run.
	Failed Result = "failed"
)

// Move is one of several.
type Move struct {
	Name   string `json:"name"`
	From   string `json:"from"`
	To     string `json:"to"`
	Result Result `json:"result,omitempty"`
	// Reason is the error that ended it, and WaitsFor names the moves that hold it.
	Reason   string          `json:"reason,omitempty"`
	WaitsFor []string        `json:"waitsFor,omitempty"`
	Plan     *migrate.Plan   `json:"plan,omitempty"`
	Status   *migrate.Status `json:"status,omitempty"`
	// Changes are those of a rollback or a cleanup.
	Changes []migrate.Change `json:"-"`
	Mover   *migrate.Mover   `json:"-"`
	// Journal is nil until the move has begun.
	Journal *journal.Journal `json:"-"`

	members []workload.Ref
	routes  []view.Key
	// calls has each Service that its pods name, and is true for a bare name.
	calls   map[string]bool
	callees []*Move
}

// Batch holds moves in the order in which a verb takes them.
type Batch struct {
	Moves []*Move `json:"moves"`
	// Turn is told when a verb starts on the nth of the moves that have work.
	Turn func(m *Move, nth, of int) `json:"-"`

	view *view.View
}

// New reads what each move takes and whom it calls, and orders the moves. They all use one client.
func New(ctx context.Context, moves []*Move) *Batch {
	var home []string
	for _, m := range moves {
		home = append(home, m.Mover.From, m.Mover.To)
		for _, other := range moves {
			if other.Mover.From == m.Mover.From && other.Mover.To != m.Mover.To && len(m.Mover.Carry) > 0 && len(other.Mover.Carry) > 0 {
				m.Mover.OtherTargets = including(m.Mover.OtherTargets, other.Mover.To)
			}
		}
	}
	return newBatch(ctx, migrate.OneReading(ctx, moves[0].Mover.Client, home...), moves)
}

func newBatch(ctx context.Context, v *view.View, moves []*Move) *Batch {
	type service struct{ namespace, name string }
	takers := map[service]*Move{}
	for _, m := range moves {
		m.From, m.To = m.Mover.From, m.Mover.To
		m.read(ctx, v)
		for _, ref := range m.members {
			if ref.Plays(workload.Address) {
				takers[service{m.From, ref.Name}] = m
			}
		}
	}
	for _, m := range moves {
		hasEveryAlias := carry.Asks(m.Mover.Carry, carry.Neighbours) && len(m.Mover.Neighbours) == 0
		for _, name := range slices.Sorted(maps.Keys(m.calls)) {
			if callee := takers[service{m.From, name}]; callee != nil {
				m.callees = including(m.callees, callee)
				// The alias leads to the old name, so it works before the callee has moved, and after.
				if m.calls[name] && !hasEveryAlias {
					m.Mover.Neighbours = including(m.Mover.Neighbours, name)
				}
			}
		}
	}
	return &Batch{Moves: ordered(moves), view: v}
}

func including[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

// read passes over what it cannot find out. The verb's plan reports that.
func (m *Move) read(ctx context.Context, v *view.View) {
	planner := m.Mover.In(v)
	m.Journal, _ = planner.Find(ctx)
	s, err := planner.Set(ctx)
	if err != nil {
		return
	}
	set := workload.Find(s.View, m.From, s.Selecting(stage.Onward), s.Journal.Named...)
	for _, object := range set.In(workload.Address, workload.Workload) {
		m.members = append(m.members, workload.RefOf(object))
	}
	m.routes, m.calls = router.Holders(s, m.From, s.Journal.Services()...), applications.Calls(s.View, set, s.Journal.ClusterDomain)
}

// ordered puts each move after those that it calls, and otherwise keeps the order. In a cycle, the first goes last.
// One that is halfway may have nobody behind an address, and goes before them all.
func ordered(moves []*Move) (order []*Move) {
	seen := map[*Move]bool{}
	var visit func(*Move)
	visit = func(m *Move) {
		if !seen[m] {
			seen[m] = true
			for _, callee := range m.callees {
				visit(callee)
			}
			order = append(order, m)
		}
	}
	for _, m := range moves {
		visit(m)
	}
	halfway := slices.DeleteFunc(slices.Clone(order), func(m *Move) bool { return !m.isHalfway() })
	return append(halfway, slices.DeleteFunc(order, (*Move).isHalfway)...)
}

func (m *Move) isHalfway() bool { return m.Journal != nil && m.Journal.Unfinished() }

func (m *Move) hasBegun() bool { return m.Journal != nil && m.Journal.Phase != journal.RolledBack }

// IsStuck holds for a move on which the verb cannot go on.
func (m *Move) IsStuck() bool {
	return slices.Contains([]Result{Blocked, Stopped, Held, Failed}, m.Result)
}

// end records how a part of a verb went: fine if it did, and refused if its answer was no.
func (m *Move) end(err error, fine, refused Result) {
	switch m.Result = fine; {
	case err == nil:
	case errors.Is(err, journal.ErrNone):
		m.Result = NotBegun
	case errors.As(err, &migrate.StoppedError{}):
		m.Result, m.Reason = refused, err.Error()
	default:
		m.Result, m.Reason = Failed, err.Error()
	}
}

// Count returns how many moves have a result.
func (b *Batch) Count(result Result) int {
	return len(slices.DeleteFunc(slices.Clone(b.Moves), func(m *Move) bool { return m.Result != result }))
}

// each gives the moves that are ready their turn, until the run is interrupted.
func (b *Batch) each(ctx context.Context, take func(*Move)) {
	ready := slices.DeleteFunc(slices.Clone(b.Moves), func(m *Move) bool { return m.Result != Ready })
	for i, m := range ready {
		if m.Result == Ready && ctx.Err() == nil {
			b.Turn(m, i+1, len(ready))
			take(m)
		}
	}
}

// Statuses compares the journal of each move that has one with the cluster.
func (b *Batch) Statuses(ctx context.Context) {
	for _, m := range b.Moves {
		if m.Journal != nil && ctx.Err() == nil {
			m.Status = new(m.Mover.Status(ctx, m.Journal))
		}
	}
}

// Find is the verb status. With a step, it waits for that in each move.
func (b *Batch) Find(ctx context.Context, awaited string) {
	for i, m := range b.Moves {
		var err error
		if awaited == "" {
			m.Journal, err = m.Mover.In(b.view).Find(ctx)
		} else if ctx.Err() == nil {
			b.Turn(m, i+1, len(b.Moves))
			m.Journal, err = m.Mover.Await(ctx, awaited)
		}
		m.end(err, "", Stopped)
	}
}

// requireApart refuses two moves that share a member.
func (b *Batch) requireApart() error {
	takers := map[string]*Move{}
	for _, m := range b.Moves {
		for _, ref := range m.members {
			name := ref.In(m.From).String()
			if other := takers[name]; other != nil {
				return fmt.Errorf("the moves %s and %s both take %s: make them one move, or leave it out of one", other.Name, m.Name, name)
			}
			takers[name] = m
		}
	}
	return nil
}

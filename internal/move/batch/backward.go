package batch

import (
	"context"
	"slices"
	"time"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
)

// lastFirst turns the order round. The journals know it better, but only to the second.
func (b *Batch) lastFirst() {
	began := func(m *Move) time.Time {
		if m.Journal == nil {
			return time.Time{}
		}
		return m.Journal.StartedAt
	}
	slices.Reverse(b.Moves)
	slices.SortStableFunc(b.Moves, func(x, y *Move) int { return began(y).Compare(began(x)) })
}

// PlanRollback plans to undo the moves, the last first.
func (b *Batch) PlanRollback(ctx context.Context) {
	b.lastFirst()
	for _, m := range b.Moves {
		m.planRollback(ctx)
	}
}

func (m *Move) planRollback(ctx context.Context) {
	j, changes, err := m.Mover.PlanRollback(ctx)
	if m.Changes, m.Reason = changes, ""; err == nil {
		m.Journal = j
	}
	if m.end(err, Ready, Blocked); err == nil && j.Phase == journal.RolledBack && len(changes) == 0 {
		m.Result = Done
	}
}

// Rollback plans each again in its turn, even one that was refused: what a later move did may have been in its way.
// Either name of a Service leads to the side that serves, so none depends on another's success.
func (b *Batch) Rollback(ctx context.Context) {
	if first := slices.IndexFunc(b.Moves, func(m *Move) bool { return m.Result == Ready }); first >= 0 {
		for _, m := range b.Moves[first:] {
			if m.Result == Blocked {
				m.Result = Ready
			}
		}
	}
	b.each(ctx, func(m *Move) {
		if m.planRollback(ctx); m.Result == Ready {
			m.record(m.Mover.Rollback(ctx, m.Journal))
		}
	})
}

// PlanCleanup puts callers first, since their old pods may use the configuration of those that they call.
func (b *Batch) PlanCleanup(ctx context.Context, options migrate.CleanupOptions) {
	b.lastFirst()
	for _, m := range b.Moves {
		j, changes, err := m.Mover.PlanCleanup(ctx, options)
		if m.end(err, Ready, Blocked); err == nil {
			m.Journal, m.Changes = j, changes
			isRecorded := !j.CleanedAt.IsZero() && (!options.Purge || !j.PurgedAt.IsZero()) && (!options.RemoveAlias || !j.AliasRemovedAt.IsZero())
			if len(changes) == 0 && isRecorded {
				m.Result = Done
			}
		}
	}
}

// Cleanup goes round again for what a move had to leave for the old side of another, such as a policy that joins them.
func (b *Batch) Cleanup(ctx context.Context, options migrate.CleanupOptions) {
	if b.Count(Ready) == 0 {
		return
	}
	b.each(ctx, func(m *Move) { m.record(m.Mover.Cleanup(ctx, m.Journal, options)) })
	for _, m := range b.Moves {
		if m.Result != Done || ctx.Err() != nil {
			continue
		}
		if j, changes, err := m.Mover.PlanCleanup(ctx, options); err == nil && len(changes) > 0 {
			m.record(m.Mover.Cleanup(ctx, j, options))
		}
	}
}

func (m *Move) record(j *journal.Journal, err error) {
	if m.end(err, Done, Stopped); j != nil {
		m.Journal = j
	}
}

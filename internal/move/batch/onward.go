package batch

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Plan plans each move, with what those before it will have carried. It writes nothing.
func (b *Batch) Plan(ctx context.Context) error {
	if err := b.requireApart(); err != nil {
		return err
	}
	for i, m := range b.Moves {
		m.plan(ctx, m.Mover.In(foresee(b.view, m, b.Moves[:i])))
	}
	b.hold()
	return context.Cause(ctx)
}

// foresee adds the guards and rights that earlier moves carry to other targets. A policy in one of those may keep this
// move's new pods out.
func foresee(v *view.View, m *Move, earlier []*Move) *view.View {
	v = v.Fork()
	for _, other := range earlier {
		if other.Result != Ready || other.To == m.To {
			continue
		}
		for _, carried := range other.Plan.Carried {
			if object := carried.Object; object.GetKind() != workload.KindService && object.GetNamespace() != m.To && v.Aside().Get(view.KeyOf(object)) == nil {
				v.Put(object.DeepCopy())
			}
		}
	}
	return v
}

func (m *Move) plan(ctx context.Context, planner *migrate.Mover) {
	// After a purge, a plan would begin a new move of what is no longer there.
	if j := m.Journal; j != nil && j.Phase == journal.Moved && j.To == m.To && (!j.PurgedAt.IsZero() || !j.AliasRemovedAt.IsZero()) {
		m.Result = Done
		return
	}
	var err error
	switch m.Plan, err = planner.Plan(ctx); {
	case err != nil:
		m.Plan = nil
		m.end(err, "", Blocked)
	case m.Plan.Blocked:
		m.Result = Blocked
	case len(m.Plan.Changes) == 0 && !m.isHalfway():
		m.Result = Done
	default:
		m.Result = Ready
	}
}

// hold keeps a move from beginning while one that it calls cannot move, or one with which it shares a route is stuck halfway.
func (b *Batch) hold() {
	for again := true; again; {
		again = false
		for _, m := range b.Moves {
			if m.Result != Ready || m.hasBegun() {
				continue
			}
			for _, other := range b.Moves {
				if other.IsStuck() && m.dependsOn(other) {
					m.Result, m.WaitsFor, again = Held, append(m.WaitsFor, other.Name), true
				}
			}
		}
	}
}

func (m *Move) dependsOn(other *Move) bool {
	if other.Journal != nil && other.Journal.Phase == journal.Moved {
		return false
	}
	return slices.Contains(m.callees, other) || other.isHalfway() && sets.New(m.routes...).HasAny(other.routes...)
}

// Move carries out the plans, up to and including the step last if that is not empty. Each move is planned again in
// its turn. With asShown, one stops if it would then take, carry or accept more than its plan showed.
func (b *Batch) Move(ctx context.Context, last string, asShown bool) {
	carried := sets.New[string]()
	b.each(ctx, func(m *Move) {
		defer b.hold()
		shown := m.Plan
		if m.plan(ctx, m.Mover); m.Result != Ready {
			return
		}
		if added := scopeOf(m.Plan, carried).Difference(scopeOf(shown, carried)); asShown && added.Len() > 0 {
			m.Result, m.Reason = Blocked, fmt.Sprintf("its plan has changed since it was shown, and now has %s. Run this again", sets.List(added)[0])
			return
		}
		m.record(m.Mover.Move(ctx, m.Plan, last))
		for _, translated := range m.Plan.Carried {
			carried.Insert(view.KeyOf(translated.Object).Path())
		}
	})
}

// scopeOf lists what a user agrees to in a plan, apart from what follows from the objects that this run has carried.
func scopeOf(plan *migrate.Plan, carried sets.Set[string]) sets.Set[string] {
	scope := sets.New[string]()
	for _, line := range plan.Workloads {
		scope.Insert(line.String())
	}
	for _, name := range plan.Journal().Services() {
		scope.Insert(workload.KindService + "/" + name)
	}
	for _, translated := range plan.Carried {
		if !carried.Has(translated.Source) {
			scope.Insert(translated.Source)
		}
	}
	for _, f := range plan.Findings {
		if f.Accepted && !carried.Has(f.Subject) {
			scope.Insert(f.Key())
		}
	}
	return scope
}

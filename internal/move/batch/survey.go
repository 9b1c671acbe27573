package batch

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/applications"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/parallel"
)

// Application is a row of a survey.
type Application struct {
	Name      string            `json:"name"`
	Selection journal.Selection `json:"selection"`
	Members   []workload.Ref    `json:"members"`
	// Verdict is ready or blocked. For an application that has a move, it is the phase of that, and To its target.
	Verdict string `json:"verdict"`
	To      string `json:"to,omitempty"`
	// Blockers and Obstacles are those of a plan with Carry, With and Neighbours.
	Blockers   []preflight.Finding `json:"blockers,omitempty"`
	Obstacles  []string            `json:"obstacles,omitempty"`
	Carry      []string            `json:"carry,omitempty"`
	With       []string            `json:"with,omitempty"`
	Neighbours []string            `json:"neighbours,omitempty"`
	// Pause is what its callers see: none, pod-by-pod or restart.
	Pause string `json:"pause"`
	// Volumes names the claims whose volumes follow.
	Volumes []string `json:"volumes,omitempty"`
	// Calls names applications, and the Services that belong to none. Those of WaitsFor must be unblocked first.
	Calls    []string `json:"calls,omitempty"`
	WaitsFor []string `json:"waitsFor,omitempty"`
	// State is what With copies, as Kind/namespace/name.
	State []string `json:"-"`
}

// Survey plans a move of each application in the mover's old namespace, to one that does not exist yet. The view must
// come from migrate.OneReading.
func Survey(ctx context.Context, v *view.View, like migrate.Mover) ([]Application, error) {
	const nowhere = "new-namespace"
	like.To, like.VerdictOnly = nowhere, true
	for like.To == like.From || view.Get[*corev1.Namespace](v.Aside(), "", like.To) != nil {
		like.To += "2"
	}
	moves, err := movesOf(ctx, v, like)
	if err != nil {
		return nil, err
	}
	b := newBatch(ctx, v, moves)
	if _, err := parallel.Map(ctx, moves, func(ctx context.Context, m *Move) (*Move, error) { return m, m.planWithNeeds(ctx, v) }); err != nil {
		return nil, err
	}
	b.hold()
	rows := []Application{}
	for _, m := range moves {
		rows = append(rows, m.row())
	}
	return rows, nil
}

// movesOf leaves out what --all would, apart from the moves that have yet to be cleaned up.
func movesOf(ctx context.Context, v *view.View, like migrate.Mover) (moves []*Move, err error) {
	partsOf := func(selection journal.Selection) sets.Set[workload.Ref] {
		mover := like.In(v)
		mover.Selection = selection
		if s, err := mover.Resolve(ctx); err == nil {
			return sets.New(s.Journal.Parts()...)
		}
		return nil
	}
	grouping, movable := v.Aside(), partsOf(journal.Selection{All: true})
	for _, a := range applications.Group(grouping, like.From) {
		mover := like
		if a.Move != nil && a.Move.Open() {
			mover.Selection, mover.To = a.Move.Selection, a.Move.To
		} else if mover.Selection = selectionOf(a, movable, partsOf); mover.Ways() == 0 {
			continue
		}
		moves = append(moves, &Move{Name: a.Name, Mover: &mover})
	}
	return moves, grouping.Err()
}

// selectionOf names a release if that takes just the application.
func selectionOf(a *applications.Application, movable sets.Set[workload.Ref], partsOf func(journal.Selection) sets.Set[workload.Ref]) (selection journal.Selection) {
	parts := sets.New(a.Members...).Intersection(movable)
	if len(a.Releases) == 1 && parts.Len() > 0 && partsOf(journal.Selection{Release: a.Releases[0]}).Equal(parts) {
		return journal.Selection{Release: a.Releases[0]}
	}
	for _, ref := range a.Members {
		if parts.Has(ref) {
			selection.Names = append(selection.Names, strings.TrimPrefix(strings.ToLower(ref.Kind)+"/"+ref.Name, "service/"))
		}
	}
	return selection
}

// planWithNeeds leaves in the mover what the move must carry and copy.
func (m *Move) planWithNeeds(ctx context.Context, v *view.View) error {
	if m.hasBegun() && m.Journal.Open() {
		approved := m.Journal.LastMove()
		m.Mover.Carry, m.Mover.With, m.Mover.Neighbours = approved.Carry, approved.With, approved.Neighbours
		return nil
	}
	m.Journal, m.Mover.Carry, m.Mover.Neighbours = nil, []string{"rbac", "network-policy", "monitors", "mesh"}, nil
	for _, name := range slices.Sorted(maps.Keys(m.calls)) {
		if m.calls[name] {
			m.Mover.Neighbours = append(m.Mover.Neighbours, name)
		}
	}
	for asked := -1; asked < len(m.Mover.With); { // What is copied may need more.
		asked = len(m.Mover.With)
		if m.plan(ctx, m.Mover.In(v)); m.Plan == nil {
			m.Mover.Carry = nil
			return context.Cause(ctx)
		}
		with := sets.New(m.Mover.With...)
		for _, f := range preflight.Blocking(m.Plan.Findings) {
			with.Insert(f.With...)
		}
		m.Mover.With = sets.List(with)
	}
	used := sets.New[string]()
	for _, translated := range m.Plan.Carried {
		used.Insert(translated.By)
	}
	m.Mover.Carry = slices.DeleteFunc(m.Mover.Carry, func(word string) bool { return !used.Has(word) })
	return nil
}

func (m *Move) row() Application {
	a := Application{
		Name: m.Name, Selection: m.Mover.Selection, Members: m.members, Verdict: string(Ready), Pause: "none", WaitsFor: m.WaitsFor,
		Carry: m.Mover.Carry, With: m.Mover.With, Neighbours: m.Mover.Neighbours,
	}
	j := m.Journal
	switch {
	case j != nil:
		a.Verdict, a.To = string(j.Phase), j.To
	case m.Plan == nil:
		j, a.Verdict, a.Obstacles = &journal.Journal{}, string(Blocked), []string{m.Reason}
	case m.Plan.Blocked:
		a.Verdict, a.Blockers, a.Obstacles = string(Blocked), preflight.Blocking(m.Plan.Findings), m.Plan.Obstacles
		fallthrough
	default:
		j = m.Plan.Journal()
		for _, translated := range m.Plan.Carried {
			if translated.By == "with" {
				a.State = append(a.State, translated.Source)
			}
		}
	}
	if slices.ContainsFunc(j.Swapped, func(w journal.Swapped) bool { return w.Pods == 1 || w.Pods > 1 && !w.ByMember }) {
		a.Pause = "restart"
	} else if slices.ContainsFunc(j.Swapped, func(w journal.Swapped) bool { return w.Pods > 1 }) {
		a.Pause = "pod-by-pod"
	}
	for _, volume := range j.Volumes {
		a.Volumes = append(a.Volumes, volume.Claim)
	}
	unclaimed := sets.KeySet(m.calls)
	for _, callee := range m.callees {
		a.Calls = append(a.Calls, callee.Name)
		for _, ref := range callee.members {
			if ref.Plays(workload.Address) {
				unclaimed.Delete(ref.Name)
			}
		}
	}
	for _, name := range sets.List(unclaimed) {
		a.Calls = append(a.Calls, "service/"+name)
	}
	return a
}

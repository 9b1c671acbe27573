package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/forward"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/volumes"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
)

// CleanupOptions say what a cleanup does besides deleting the idle workload.
type CleanupOptions struct {
	// RemoveAlias also deletes the Services that forward.
	RemoveAlias bool
	// ToAlias also turns each bridge into an alias.
	ToAlias bool
	// Purge also deletes the old configuration that nothing uses.
	Purge bool
	// isOffer spares status the search for who uses a release's old objects, which cannot stop a first cleanup.
	isOffer bool
}

// PlanCleanup returns the journal and what Cleanup would delete, or why it must not.
func (m *Mover) PlanCleanup(ctx context.Context, options CleanupOptions) (*journal.Journal, []Change, error) {
	j, err := m.journalToClean(ctx)
	if err != nil && j != nil && options.ToAlias { // The error ends in the command for the whole set.
		err = fmt.Errorf("%w --to-alias", err)
	}
	if err != nil {
		return nil, nil, err
	}
	p := m.planCleanup(ctx, m.reader(j.Clone()).Look(ctx), options)
	return j, m.withDefinition(distinct(p.changes)), p.blocked()
}

// journalToClean also answers to the new namespace of a move that was rolled back, as the webhook's remedy names it.
func (m *Mover) journalToClean(ctx context.Context) (*journal.Journal, error) {
	j, err := m.findToChange(ctx, "cleanup")
	if !errors.Is(err, journal.ErrNone) && (err == nil || j == nil || j.PurgedAt.IsZero()) { // After a purge, a member may be cleaned up alone.
		return j, err
	}
	v, name := m.look(ctx), m.Selected().Service()
	if service := view.Get[*corev1.Service](v.Aside(), m.From, cmp.Or(name, "-")); service != nil {
		if origin, marked := mark.MovingTo(service); marked {
			if j, err := journal.Find(v, origin.Namespace, m.Selected(), true); err == nil && j.Phase == journal.RolledBack && j.To == m.From {
				return j, nil
			}
		}
	}
	if j := m.journalFromMarks(ctx, v); j != nil {
		return j, nil
	}
	return nil, err
}

func (m *Mover) planCleanup(ctx context.Context, s *stage.State, options CleanupOptions) *preview {
	correct(s)
	p := newPreview(s)
	if options.ToAlias && !options.RemoveAlias {
		p.add("cleanup", requireAliasKeepsRules(s))
	}
	p.add("cleanup", options.lead(p.state))
	// An alias does not rest on the mirror, and so is a way out of a stale one.
	if !options.ToAlias && slices.ContainsFunc(s.Fork().Simulate(copies.DeleteIdle(s, idleSide(s.Journal))), stage.Effect.Changes) {
		p.add("cleanup", m.requireTrueMirrors(ctx, s))
	}
	if p.add("cleanup", options.work(p.state)); options.RemoveAlias && !slices.ContainsFunc(p.obstacles, isFinal) {
		p.add("cleanup", m.requireNoCallers(s))
	}
	if options.Purge {
		p.add("cleanup", carry.Purge(p.state))
		p.add("cleanup", copies.Purge(p.state))
	}
	return p
}

func isFinal(obstacle stage.Finding) bool { return obstacle.Final }

// idleSide leads from the side that no longer serves to the one that does.
func idleSide(j *journal.Journal) stage.Direction {
	if j.Phase == journal.RolledBack {
		return stage.Backward
	}
	return stage.Onward
}

// lead changes where the Services that forward lead, before anything is deleted.
func (options CleanupOptions) lead(s *stage.State) (w stage.Work) {
	switch j := s.Journal; {
	case j.Exported || j.Unfinished():
	case options.RemoveAlias:
		w = forward.Shorten(s, idleSide(j))
	case options.ToAlias:
		w = forward.ToAlias(s, idleSide(j))
		w.Record(markCleaned(s)) // A bridge that is halfway to an alias cannot be rolled back.
	}
	return w
}

func markCleaned(s *stage.State) func(*journal.Journal) {
	return func(j *journal.Journal) {
		if j.CleanedAt.IsZero() {
			j.CleanedAt = s.Now
		}
	}
}

func (options CleanupOptions) work(s *stage.State) (w stage.Work) {
	j, d := s.Journal, idleSide(s.Journal)
	switch {
	case j.Exported:
		w.Obstruct("this move is made by commits: %s", s.Advise("remove the idle objects from Git", copies.Idle(s, d)...))
		return w
	case j.Phase == journal.RollingBack:
		w.Obstruct("the rollback is unfinished: go on with %s\n%s", j.Command("rollback"), j.Halt)
		return w
	case j.Unfinished():
		w.Obstruct("the move is unfinished: go on with %s, or undo it with %s", j.Command("move"), j.Command("rollback"))
		return w
	}
	w = copies.DeleteIdle(s, d)
	if options.RemoveAlias {
		w.Add(forward.Retire(s, d))
	}
	after := s.Fork()
	after.Simulate(w)
	if !options.isOffer || !j.CleanedAt.IsZero() {
		release := helmrelease.Cleanup(after, d)
		after.Simulate(release)
		w.Add(release)
	}
	w.Add(carry.Cleanup(after, d))
	if w.Add(volumes.Release(after, d)); d == stage.Onward && !options.Purge {
		if copies.NoteConfiguration(after, &w); len(j.LastMove().With) > 0 {
			w.Notef("The originals of what --with copied stay too, until: %s --purge", j.Command("cleanup"))
		}
	}
	if slices.ContainsFunc(s.Fork().Simulate(w), stage.Effect.Changes) || d == stage.Onward && j.AliasRemovedAt.IsZero() {
		w.Add(forward.RequireIdle(s, d))
	}
	w.Record(markCleaned(s))
	return w
}

// Cleanup deletes the side that is no longer serving and, if asked, the name and address that it keeps.
func (m *Mover) Cleanup(ctx context.Context, planned *journal.Journal, options CleanupOptions) (*journal.Journal, error) {
	return m.locked(ctx, planned, func(ctx context.Context, r *stage.Runner) error {
		j := r.Journal
		if j.Phase != planned.Phase || !j.StartedAt.Equal(planned.StartedAt) {
			return stoppedf("another run changed this move meanwhile; see %s", j.Command("status"))
		}
		if err := m.planCleanup(ctx, r.Look(ctx).Fork(), options).blocked(); err != nil {
			return err
		}
		r.Approval = m.signed(ctx, journal.Approval{Verb: "cleanup", Accepted: m.Accept}, nil)
		j.Approve(r.Approval)
		correct(r.Look(ctx))
		works := []stage.Planner{options.lead, options.work}
		if options.Purge {
			works = append(works, carry.Purge, copies.Purge)
		}
		for _, work := range works {
			if err := r.Perform(ctx, work, nil); err != nil {
				return err
			}
		}
		if options.RemoveAlias && j.AliasRemovedAt.IsZero() {
			j.AliasRemovedAt = r.Stamp()
		}
		if options.Purge && j.PurgedAt.IsZero() {
			j.PurgedAt = r.Stamp()
		}
		return r.Save(ctx)
	})
}

// journalFromMarks is for Services that forward and have no record, as after a purge by a release that deleted it.
// It returns nil if none does.
func (m *Mover) journalFromMarks(ctx context.Context, v *view.View) *journal.Journal {
	earlier, _ := journal.Find(v, m.From, m.Selected(), false)
	r := m.reader(m.nextJournal(earlier))
	settings, _ := readPolicy(ctx, r) // Without them, the cluster's domain is the default one.
	j, s := r.Journal, r.In(v)
	j.Unverified, j.Phase, j.CleanedAt, j.PurgedAt, j.ClusterDomain = true, journal.Moved, s.Now, s.Now, clusterDomain(settings)
	for _, service := range view.List[*corev1.Service](v, j.From, nil) {
		next, marked := mark.MovingTo(service)
		if !marked || !workload.Forwards(service) || next.Namespace == j.From || j.To != "" && j.To != next.Namespace {
			continue
		}
		counterpart := s.Service(next.Namespace, service.Name)
		if counterpart == nil || service.Name != j.Selection.Service() && !s.Owns(counterpart) {
			continue
		}
		if j.To, j.Forward = next.Namespace, Bridge; workload.IsAlias(service) {
			j.Forward = Alias
		}
		j.Members = append(j.Members, journal.Member{Name: service.Name})
	}
	if j.SetMembers(j.Members); j.To == "" {
		return nil
	}
	return j
}

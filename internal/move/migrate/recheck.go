package migrate

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/workload"
)

// inventoriesOf begins the input of the checks with the old side, even once its Services forward.
func inventoriesOf(s *stage.State) (input preflight.Input, err error) {
	j, services := s.Journal, s.Selecting(stage.Onward)
	if input.Inventory, err = workload.InventoryOfSet(s.View, j.From, services, j.Named()...); err != nil || j.Set == nil {
		return input, err
	}
	for _, service := range services {
		member, err := workload.InventoryOf(s.View, service)
		if err != nil {
			return input, err
		}
		input.Members = append(input.Members, member)
	}
	if len(j.Named()) == 0 {
		return input, nil
	}
	workers, err := workload.InventoryOfSet(s.View, j.From, nil, j.Named()...)
	input.Members = append(input.Members, workers)
	return input, err
}

// runChecks completes the input from the state.
func (m *Mover) runChecks(ctx context.Context, s *stage.State, input preflight.Input) []preflight.Finding {
	j := s.Journal
	controllers := router.Controllers(s)
	for _, inventory := range append([]*workload.Inventory{input.Inventory}, input.Members...) {
		inventory.Controllers = controllers
	}
	input.RoutesStay = gateway.AreStaying(s)
	input.Client, input.Now, input.Reason = m.Client, m.Now(), m.Reason
	input.To, input.Forward, input.ClusterDomain, input.ByCommits = j.To, j.Forward, j.ClusterDomain, j.Exported
	return slices.DeleteFunc(checkAsCarried(ctx, s, input), func(f preflight.Finding) bool {
		// The step deploy removes the Service that an earlier rollback left to hold an address.
		name, isService := strings.CutPrefix(f.Subject, workload.KindService+"/"+j.From+"/")
		if !isService {
			return false
		}
		service := s.Service(j.From, name)
		return service != nil && s.Owns(service)
	})
}

// isHalfForwarded holds for a move that must go on at once: the old address may have nobody behind it.
func isHalfForwarded(j *journal.Journal) bool {
	return j.Phase == journal.Moving && !j.Done(stage.Forward) && slices.ContainsFunc(j.Members(), func(member journal.Member) bool { return member.Old != nil })
}

// recheck finds the blockers that have come up since preflight: a move may rest for days, and
// a sync that was paused may have been resumed.
func (m *Mover) recheck(ctx context.Context, s *stage.State, plan *Plan) error {
	if isHalfForwarded(s.Journal) {
		return nil
	}
	scope := preflight.Resuming
	if s.Journal.Done(stage.Forward) {
		scope = preflight.LiveEdits
	}
	found, err := m.troubles(ctx, s, preflight.Input{Scope: scope, Peers: m.Connect.Peers(m.PeerContexts)})
	plan.Findings = append(plan.Findings, slices.DeleteFunc(found, func(f preflight.Finding) bool {
		// Once the copies run, an old workload that has been deleted is no reason to stop.
		isGone := f.ID == "workload" && (f.Subject == "" || strings.HasPrefix(f.Subject, workload.KindService+"/")) && s.Journal.Done(stage.Deploy)
		return isGone || !f.Final && slices.Contains(s.Journal.Accepted, f.Key()) // What was accepted at the start is not shown again.
	})...)
	plan.accepted = preflight.Accept(plan.Findings, m.Accept)
	return err
}

// warnOfSyncing does not block, wait long or dial other clusters: a rollback is often urgent.
func (m *Mover) warnOfSyncing(ctx context.Context, r *stage.Runner) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	found, _ := m.troubles(ctx, r.Look(ctx), preflight.Input{Scope: preflight.LiveEdits}) // The rollback itself reports what it cannot read.
	for _, f := range found {
		if f.ID == "keda" { // It would only scale the old pods up, as the rollback does.
			continue
		}
		note := f.Found + " A sync undoes the rollback, unless Git holds the objects as they were before the move."
		if len(f.Commands) > 0 {
			note += " To pause it: " + strings.Join(f.Commands, "; ")
		}
		m.Progress.Note(note)
	}
}

// troubles returns the blockers on the old side, even once its Services forward. A check that could not look
// everywhere passed, or was accepted, when the move began, so now it only warns: whoever resumes may see less.
func (m *Mover) troubles(ctx context.Context, s *stage.State, input preflight.Input) (found []preflight.Finding, err error) {
	old, err := inventoriesOf(s)
	if err != nil || len(old.Inventory.Services)+len(old.Inventory.Workloads) == 0 {
		return nil, err
	}
	input.Inventory, input.Members = old.Inventory, old.Members
	findings := m.runChecks(ctx, s, input)
	for _, f := range findings {
		if f.Severity != preflight.Blocker {
			continue
		}
		if slices.ContainsFunc(findings, func(gap preflight.Finding) bool { return gap.Severity == preflight.Unseen && gap.Subject == f.ID }) {
			f.Severity, f.Blocks = preflight.Warning, false
		}
		found = append(found, f)
	}
	return found, nil
}

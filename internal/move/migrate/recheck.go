package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/workload"
)

// inputOf begins the input of the checks with the old side, even once its Services forward.
func inputOf(s *stage.State, scope preflight.Scope) preflight.Input {
	j := s.Journal
	return preflight.Input{
		View: s.View, Journal: j, From: j.From, To: j.To, Selecting: s.Selecting(stage.Onward), Named: j.Named, Forward: j.Forward, ClusterDomain: j.ClusterDomain,
		Controllers: router.Controllers(s.Aside()), RoutesStay: gateway.AreStaying(s), ByCommits: j.Exported, Now: s.Now, Reason: s.Reason, Scope: scope,
		BlockersOnly: s.VerdictOnly,
		Neighbours:   s.Neighbours,
	}
}

// runChecks judges the cluster as --carry will leave it. A finding that only an object in another
// namespace can answer gets that object as its fix.
func runChecks(s *stage.State, input preflight.Input) []preflight.Finding {
	carried, forOwners := carry.Preview(s)
	input.View, input.Carried = s.View.Fork(), carried
	for _, key := range carry.Outdated(s) {
		input.View.Delete(key)
	}
	findings := slices.DeleteFunc(preflight.Run(input), func(f preflight.Finding) bool {
		// The step deploy removes the Service that an earlier rollback left to hold an address.
		name, isService := strings.CutPrefix(f.Subject, workload.KindService+"/"+s.Journal.From+"/")
		return isService && s.Service(s.Journal.From, name) != nil && s.Owns(s.Service(s.Journal.From, name))
	})
	for i, f := range findings {
		at := slices.IndexFunc(forOwners, func(translated carry.Translated) bool { return translated.Source == f.Subject })
		if at >= 0 && slices.Contains([]string{"network-policy", "istio-outbound", "monitors"}, f.ID) {
			findings[i].Fix = fmt.Sprintf("A move writes nothing in namespace %s. Have its owner run:", forOwners[at].Object.GetNamespace())
			findings[i].Commands = []string{forOwners[at].Command()}
		}
	}
	return findings
}

// isHalfForwarded holds for a move that must go on at once: the old address may have nobody behind it.
func isHalfForwarded(s *stage.State) bool {
	j := s.Journal
	if j.Phase != journal.Moving || j.Done(stage.Forward) {
		return false
	}
	return j.Begun(stage.Swap) && !j.Done(stage.Swap) || slices.ContainsFunc(j.Forwarding(), func(member journal.Member) bool {
		old := s.Service(j.From, member.Name)
		return !member.Swapped && (old != nil && workload.Forwards(old) || !j.Unverified && member.Old != nil)
	})
}

// recheck finds the blockers that have come up since preflight: a move may rest for days, and
// a sync that was paused may have been resumed.
func (m *Mover) recheck(s *stage.State, plan *Plan) {
	j, scope := s.Journal, preflight.Resuming
	if isHalfForwarded(s) {
		scope = preflight.Guards
	} else if j.Done(stage.Forward) && (s.OldForwards() || len(j.Forwarding()) == 0 && !j.Unverified) {
		scope = preflight.Forwarded
	}
	input := inputOf(s, scope)
	input.Peers = m.Connect.Peers(m.PeerContexts)
	plan.Findings = append(plan.Findings, slices.DeleteFunc(troubles(s, input), func(f preflight.Finding) bool {
		// Once the copies run, an old workload that has been deleted is no reason to stop.
		isGone := f.ID == "workload" && (f.Subject == "" || strings.HasPrefix(f.Subject, workload.KindService+"/")) && j.Done(stage.Deploy)
		isForLater := scope == preflight.Guards && !f.IsNamedIn(s.Accept) // The next switch reports it.
		return isGone || isForLater || !f.Final && j.Accepts(f.Key())     // What was accepted at the start is not shown again.
	})...)
	plan.approval.Accepted = append(plan.approval.Accepted, preflight.Accept(plan.Findings, s.Accept)...)
}

// warnOfSyncing does not block, wait long or dial other clusters: a rollback is often urgent.
func (m *Mover) warnOfSyncing(ctx context.Context, r *stage.Runner) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	s := r.Look(ctx)
	for _, f := range troubles(s, inputOf(s, preflight.LiveEdits)) {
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
// A guard must see everything each time.
func troubles(s *stage.State, input preflight.Input) (found []preflight.Finding) {
	if len(input.Selecting)+len(input.Named) == 0 || s.Journal.Phase == journal.Moving && helmrelease.IsReceived(s) {
		return nil
	}
	findings := runChecks(s, input)
	for _, f := range findings {
		if !f.Blocks || f.Severity == preflight.Unseen && !preflight.IsGuard(f) {
			continue
		}
		if !s.Journal.Unverified && !preflight.IsGuard(f) && slices.ContainsFunc(findings, func(gap preflight.Finding) bool { return gap.Severity == preflight.Unseen && gap.Subject == f.ID }) {
			f.Severity, f.Blocks = preflight.Warning, false
		}
		found = append(found, f)
	}
	return found
}

// requireAliasKeepsRules makes the checks that a move passed only because it chose a bridge.
func requireAliasKeepsRules(s *stage.State) (w stage.Work) {
	if j := s.Journal; j.Phase != journal.Moved || j.Forward != Bridge {
		return w
	}
	input := inputOf(s.Aside(), preflight.Aliasing)
	input.Forward = Alias
	for _, f := range preflight.Blocking(preflight.Run(input)) {
		if !f.IsNamedIn(s.Accept) {
			w.Obstacles = append(w.Obstacles, f)
		}
	}
	return w
}

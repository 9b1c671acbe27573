// Package preflight says what a move would break. It writes nothing but dry runs.
package preflight

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// The ways of forwarding.
const (
	Alias  = "alias"
	Bridge = "bridge"
)

const concurrentRequests = 8

// everyKind, in a check's reads, stands for all that moves.
const everyKind = "*"

// Input is the move to be judged.
type Input struct {
	View *view.View
	// Journal is the move's as it stands, and Carried what --carry will add to the cluster.
	Journal *journal.Journal
	Carried []carry.Translated
	// Neighbours are the Services that the user says the pods call by their bare names.
	Neighbours []string
	// To is the target namespace, which need not exist yet.
	From, To string
	// Selecting are the Services that move, as they are or were before they forwarded. Named moves with them.
	Selecting []*corev1.Service
	Named     []workload.Ref
	// Controllers serve the Ingresses, by the name of each.
	Controllers map[string]workload.Controller
	// Forward is Alias or Bridge.
	Forward string
	// ClusterDomain is cluster.local when empty.
	ClusterDomain string
	// Peers are other clusters that may call the service.
	Peers []survey.Peer
	// Reason is the user's part of an exception's reason.
	Reason string
	// Now is the instant at which exceptions are judged.
	Now   time.Time
	Scope Scope
	// BlockersOnly leaves out the checks that only warn.
	BlockersOnly bool
	Needs        Needs
	// Data is what the move, its rollback and its cleanup would do to claims, and to what pods hold.
	Data []Finding
	// Releases are the Helm releases that have a part in the move.
	Releases []helmrelease.Data
	// RoutesStay is set when Gateway API routes are left behind.
	RoutesStay bool
	// ByCommits is set for an exported move, which the CLI does not write itself.
	ByCommits bool
}

// check looks for one kind of trouble. Its id is that of its findings, and never changes.
type check struct {
	id string
	// about completes "Too little is known about ...".
	about string
	// canBlock is set when a finding can be a blocker. Not being able to look then blocks too.
	canBlock bool
	// reads are the kinds of moving object that it judges. It cannot pass if the user may not read them.
	reads []string
	when  period
	// guards is set for a check that keeps anyone from gaining by the move. It is made again before each switch.
	guards ways
	// ofAlias is set for a check of the rules that a bridge keeps in force and an alias does not.
	ofAlias bool
	// liveOnly is set when a move by commits is not affected.
	liveOnly bool
	// last is set for a check that runs after the others, to share their lists and leave out what they found.
	last bool
	// In a set, a check looks at each member in turn. With wholeSet it looks once, at them all, and with ofService
	// it passes over the workers.
	wholeSet, ofService bool
	run                 func(*move)
}

// Run makes the checks, and returns the findings with those that block first.
// A read that fails is a finding too, so there is no error.
func Run(input Input) []Finding {
	m := newMove(input)
	m.earlier = m.runChecks(false)
	for _, f := range input.Data {
		if !slices.ContainsFunc(m.earlier, func(known Finding) bool {
			return known.Key() == f.Key() && (known.Found == f.Found || f.ID == stage.PodDataLoss)
		}) {
			m.earlier = append(m.earlier, f)
		}
	}
	findings := append([]Finding{}, slices.Concat(m.earlier, m.runChecks(true))...)
	slices.SortStableFunc(findings, func(a, b Finding) int { return rank(a) - rank(b) })
	return findings
}

func (m *move) runChecks(last bool) []Finding {
	results := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		if c.last == last && m.includes(c) {
			running.Go(func() { results[i] = c.findings(m.aside()) })
		}
	}
	running.Wait()
	return slices.Concat(results...)
}

func (c check) findings(m *move) []Finding {
	for _, gap := range m.unread {
		if slices.Contains(c.reads, everyKind) || slices.Contains(c.reads, gap.Key.Kind.Kind) {
			m.view.Miss(gap)
		}
	}
	var findings []Finding
	m.found = &findings
	for _, part := range m.parts(c) {
		c.run(part)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Subject, b.Subject) })
	reported := map[[2]string]bool{}
	findings = slices.DeleteFunc(findings, func(f Finding) bool {
		key := [2]string{f.Subject, f.Found}
		again := reported[key]
		reported[key] = true
		return again
	})
	for i := range findings {
		findings[i].ID = c.id
		findings[i].Blocks = findings[i].Severity == Blocker
	}
	if gaps := m.view.Gaps(); len(gaps) > 0 {
		findings = append(findings, c.unseen(gaps))
	}
	return findings
}

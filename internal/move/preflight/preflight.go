// Package preflight says what a move would break. It writes nothing but dry runs.
package preflight

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
)

// The ways of forwarding.
const (
	Alias  = "alias"
	Bridge = "bridge"
)

const concurrentRequests = 8

// Input is the move to be judged.
type Input struct {
	Client    client.Client
	Inventory *workload.Inventory
	// Members are the parts of a set: one for each Service, and one with no Service for the workers.
	Members []*workload.Inventory
	// To is the target namespace, which need not exist yet.
	To string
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
	Needs Needs
	// Risk is what the move, its rollback and its cleanup would do to data.
	Risk stage.DataRisk
	// Releases are the Helm releases that have a part in the move, and Release names the one that moves whole.
	Releases []helmrelease.Data
	Release  string
	// RoutesStay is set when Gateway API routes are left behind.
	RoutesStay bool
	// ByCommits is set for an exported move, which the CLI does not write itself.
	ByCommits bool
	// Survey, if set, is shared with other moves that are planned at once. It is never refreshed, so make one per plan.
	Survey *survey.Survey
}

// check looks for one kind of trouble. Its id is that of its findings, and never changes.
type check struct {
	id string
	// about completes "Too little is known about ...".
	about string
	// canBlock is set when a finding can be a blocker. Not being able to look then blocks too.
	canBlock bool
	// reads are the kinds in the inventory that it judges. It cannot pass if the user may not read them.
	reads []string
	when  period
	// liveOnly is set when a move by commits is not affected.
	liveOnly bool
	// gapsPass is set when not being able to look never blocks, because roles of earlier charts lack the lists.
	gapsPass bool
	// last is set for a check that runs after the others, to share their lists and leave out what they found.
	last bool
	// In a set, a check looks at each member in turn. With wholeSet it looks once, at them all, and with ofService
	// it passes over the workers.
	wholeSet, ofService bool
	run                 func(context.Context, *move) []Finding
}

// Run makes the checks, and returns the findings with those that block first.
// A read that fails is a finding too, so there is no error.
func Run(ctx context.Context, input Input) []Finding {
	m := newMove(ctx, input)
	m.earlier = m.runChecks(ctx, false)
	findings := append([]Finding{}, slices.Concat(m.earlier, m.runChecks(ctx, true))...)
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.rank(), b.rank()) })
	return findings
}

func (m *move) runChecks(ctx context.Context, last bool) []Finding {
	results := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		if c.last == last && m.includes(c) {
			running.Go(func() { results[i] = c.findings(ctx, m.aside()) })
		}
	}
	running.Wait()
	return slices.Concat(results...)
}

func (c check) findings(ctx context.Context, m *move) []Finding {
	m.missUnseen(c.reads)
	var findings []Finding
	for _, part := range m.parts(c) {
		findings = append(findings, part.ofMember(c.run(ctx, part))...)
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

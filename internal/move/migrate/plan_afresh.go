package migrate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/export"
	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/selection"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/volumes"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
)

// planAfresh fills in the journal with which the move will begin.
func (m *Mover) planAfresh(ctx context.Context, s *stage.State, plan *Plan, exported bool) error {
	if err := m.begin(ctx, s, plan, exported); err != nil {
		return err
	}
	if copies.ChooseSwapped(s, carry.StateResources(s)); plan.replaces != nil {
		if name, found := volumes.LeftOut(s, plan.replaces); found {
			return stoppedf("an earlier move still holds PersistentVolume %s, and this one would not take it. First run: %s", name, plan.replaces.Command("cleanup"))
		}
	}
	if err := router.Recognise(ctx, m.Client, s); err != nil {
		return err
	}
	j, p, input := s.Journal, previewMove(s), inputOf(s, preflight.Everything)
	if s.OldForwards() {
		p.obstacles = nil // The check workload says what is wrong.
	}
	// The checks also report what a rollback, a cleanup and the uninstall of a release would need, and do to data.
	back, cleanup := previewRollbacks(p), newPreview(p.state.Aside())
	cleanup.add("cleanup", copies.DeleteIdle(cleanup.state, stage.Onward))
	cleanup.add("cleanup", volumes.Release(cleanup.state, stage.Onward))
	input.Data, p.data = slices.Concat(p.data, back.data, cleanup.data), nil
	input.Needs = preflight.Needs{Move: distinct(append(m.ownRights(j), p.rights...)), Rollback: distinct(back.rights)}
	input.Releases, input.Peers = helmrelease.DataOf(volumes.Handed(s)), m.Connect.Peers(m.PeerContexts)

	plan.Workloads = summarise(s.Aside(), p.state)
	isReported := func(key view.Key) bool {
		return key.Namespace == j.From && (workload.KindNamed(key.Kind.Kind) != nil || key.Kind.Kind == workload.KindIngress || key.Kind.Kind == workload.KindPod)
	}
	others := inOtherMoves(s)
	if exported {
		p.add(stage.Preflight, p.state.RequireExportable(export.Objects(p.commits)))
	}
	if err := plan.show(p, isReported); err != nil {
		return err
	}
	for _, other := range others {
		plan.Obstacles = append(plan.Obstacles, other.says)
	}
	plan.Obstacles = append(plan.Obstacles, m.missingRehearsals(ctx, j)...)
	plan.Addresses, plan.Findings = preflight.Addresses(input), append(runChecks(s, input), plan.Findings...)
	plan.approval.Accepted, plan.approval.Covers = preflight.Accept(plan.Findings, m.Accept), covers(s, p.state)
	return nil
}

func (m *Mover) begin(ctx context.Context, s *stage.State, plan *Plan, exported bool) error {
	webhook, err := kube.FindWebhook(ctx, m.Client)
	if err != nil {
		return err
	}
	j := s.Journal
	j.To, j.Exported, j.Phase, j.ClusterDomain = m.To, exported, journal.Moving, cmp.Or(m.ClusterDomain, clusterDomain(s.Policy))
	if !exported { // The times of an exported move belong to its commits.
		j.StartedAt, j.UpdatedAt = s.Now, s.Now
	}
	notes, err := selection.Resolve(s)
	if err != nil {
		return err
	}
	plan.Notes = append(plan.Notes, notes...)
	m.chooseForward(j, plan, webhook)
	// The denial of an old manifest suggests this plan, since the webhook cannot tell it from a new move.
	if reverse, err := journal.Find(s.View.Aside(), m.To, j.Selection, false); err == nil && reverse.To == m.From && reverse.Phase == journal.Moved && reverse.Open() {
		plan.notef("The Service was moved here from %s. If a pipeline still deploys there, point it at %s. To send the Service back: %s", m.To, m.From, reverse.Command("rollback"))
	}
	if earlier := plan.replaces; earlier != nil && earlier.Phase == journal.RolledBack {
		return takeOverFrom(earlier, j)
	}
	return nil
}

// takeOverFrom keeps track of what a rollback had to leave, such as the new Services whose addresses callers may hold.
func takeOverFrom(earlier, j *journal.Journal) error {
	for _, left := range earlier.Members {
		if !left.NewAddressInUse || !earlier.AliasRemovedAt.IsZero() {
			continue
		}
		member := j.Member(left.Name)
		if j.Exported || earlier.To != j.To || left.New != nil && earlier.Forward != j.Forward || member == nil {
			return stoppedf("a rollback left Service %s/%s behind. Move there again with --forward %s, or remove it first: %s --remove-alias",
				earlier.To, left.Name, earlier.Forward, earlier.Command("cleanup"))
		}
		member.New, member.NewAddressInUse = left.New, true
	}
	if earlier.To != j.To {
		return nil
	}
	j.Carried, j.Bases = earlier.Carried, map[string]journal.Base{}
	for _, entry := range earlier.Carried {
		if base, known := earlier.Bases[entry.Key().Path()]; known && !base.Apart {
			j.Bases[entry.Key().Path()] = base
		}
	}
	for _, entry := range earlier.Copies {
		if base, known := earlier.Bases[entry.String()]; !entry.Adopted {
			if j.Copies = append(j.Copies, entry); known {
				j.Bases[entry.String()] = base
			}
		}
	}
	return nil
}

func clusterDomain(installed policy.Settings) string {
	return strings.TrimSuffix(strings.ToLower(installed.ClusterDomain), ".")
}

func (m *Mover) chooseForward(j *journal.Journal, plan *Plan, webhook kube.Presence) {
	switch {
	case m.Forward != "":
		j.Forward, plan.Why = m.Forward, "it was asked for"
	case webhook == kube.WebhookPresent:
		j.Forward, plan.Why = Bridge, "the webhook's Deployment runs the bridge controller, and a bridge never lets go of the old address"
	case webhook == kube.WebhookAbsent:
		j.Forward, plan.Why = Alias, "a bridge needs Handover's webhook, which is not installed"
	default:
		j.Forward, plan.Why = Bridge, "an alias can fail requests, and Handover's webhook is not known to be absent"
		plan.Findings = append(plan.Findings, preflight.Finding{
			ID: string(preflight.Unseen), Subject: "webhook", Severity: preflight.Unseen, Blocks: true,
			Found:  "Could not see whether Handover's webhook is installed (forbidden).",
			Breaks: "A bridge needs it. Without it, the move pauses at the step forward.",
			Fix:    "Say which way to forward, with --forward bridge or --forward alias.",
		})
	}
	if j.Forward == Alias {
		plan.notef("An alias can fail requests: the old address has no Service between two writes, and in a rollback it then has no endpoints for a moment. " +
			"If kube-proxy applies its rules just then, callers that hold the address fail until it next does, by default for a second. " +
			"If this command dies between the writes, they fail until it is run again. A bridge has no such gap.")
	}
	if webhook == kube.WebhookAbsent {
		plan.notef("Without the webhook, nothing refuses a step out of order, a stale pipeline run or the deletion of the old name, and no exception is recorded.")
		if j.Forward == Bridge {
			plan.Obstacles = append(plan.Obstacles, "A bridge needs the controller in the webhook's Deployment. Install the chart, or use --forward alias.")
		}
	}
}

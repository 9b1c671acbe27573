package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
)

// planAfresh gives the runner the journal with which the move will begin.
func (m *Mover) planAfresh(ctx context.Context, r *stage.Runner, plan *Plan, exported bool) error {
	if err := m.begin(ctx, r, plan, exported); err != nil {
		return err
	}
	j, s := r.Journal, r.Look(ctx)
	services := s.Selecting(stage.Onward)
	if j.Set == nil && len(services) == 0 {
		return cmp.Or(s.View.Err(), fmt.Errorf("reading Service %s/%s: %w", j.From, j.Service, apierrors.NewNotFound(corev1.Resource("services"), j.Service)))
	}
	if j.Set == nil {
		j.HelmRelease = services[0].Annotations[workload.AnnotationHelmRelease]
	}
	if err := router.Recognise(ctx, m.Client, s); err != nil {
		return err
	}
	input, err := inventoriesOf(s)
	if err != nil {
		return err
	}
	inventory, p := input.Inventory, previewMove(s)
	if slices.ContainsFunc(services, workload.Forwards) {
		p.obstacles = nil // The check workload says what is wrong.
	}
	describeData(s, p, &input)
	plan.Workloads = summarise(aside(s), p.state)
	err = plan.show(p, func(key view.Key) bool {
		return key.Namespace == j.From && slices.ContainsFunc(inventory.Unseen, func(unseen workload.Unseen) bool { return unseen.Kind == key.Kind.Kind })
	})
	if err != nil {
		return err
	}
	plan.Obstacles = append(plan.Obstacles, slices.Concat(inOtherMoves(s), m.missingRehearsals(ctx, j))...)
	plan.Addresses = input.Addresses(j.To, j.ClusterDomain)
	input.Needs, input.Peers = needsOf(p), m.Connect.Peers(m.PeerContexts)
	plan.Findings = m.runChecks(ctx, s, input)
	j.Accepted = preflight.Accept(plan.Findings, m.Accept)
	for _, commit := range plan.commits {
		commit.Journal.Accepted = j.Accepted
	}
	return nil
}

func (m *Mover) begin(ctx context.Context, r *stage.Runner, plan *Plan, exported bool) error {
	installed, err := readPolicy(ctx, r)
	if err != nil {
		return err
	}
	webhook, err := kube.FindWebhook(ctx, m.Client)
	if err != nil {
		return err
	}
	earlier, j := r.Journal, m.blankJournal()
	j.To, j.Exported, j.Phase, j.Gates = m.To, exported, journal.Moving, m.GateCount()
	j.ClusterDomain = cmp.Or(m.ClusterDomain, clusterDomain(installed))
	if r.Journal = j; !exported { // The times and the author of an exported move belong to its commits.
		j.StartedBy, j.StartedAt, j.UpdatedAt = m.user(ctx), r.Stamp(), r.Stamp()
	}
	if j.Set != nil {
		notes, err := m.resolve(r.Look(ctx))
		if err != nil {
			return err
		}
		plan.Notes, j.HelmRelease = append(plan.Notes, notes...), m.Release
	}
	m.chooseForward(j, plan, webhook)
	// The denial of an old manifest suggests this plan, since the webhook cannot tell it from a new move.
	if reverse, err := journal.Get(ctx, m.Client, m.To, j.Name()); err == nil && reverse.To == m.From && reverse.Phase == journal.Moved && reverse.CleanedAt.IsZero() {
		plan.notef("The Service was moved here from %s. If a pipeline still deploys there, point it at %s. To send the Service back: %s", m.To, m.From, reverse.Command("rollback"))
	}
	if earlier == nil || !earlier.AliasRemovedAt.IsZero() {
		return nil
	}
	return takeOverFrom(earlier, j)
}

// takeOverFrom keeps track of the new Services that a rollback left answering, for callers that hold their addresses.
func takeOverFrom(earlier, j *journal.Journal) error {
	if earlier.To == j.To { // What the rollback had to leave is still this move's to delete.
		j.Carried = earlier.Carried
	}
	for _, left := range earlier.Members() {
		if !left.NewAddressInUse {
			continue
		}
		member := j.Member(left.Name)
		if j.Exported || earlier.To != j.To || left.New != nil && earlier.Forward != j.Forward || member.Forwarding == nil {
			return stoppedf("a rollback left Service %s/%s behind. Move there again with --forward %s, or remove it first: %s --remove-alias",
				earlier.To, left.Name, earlier.Forward, earlier.Command("cleanup"))
		}
		member.New, member.NewAddressInUse, j.Copies = left.New, true, earlier.Copies
	}
	return nil
}

func clusterDomain(installed policy.Settings) string {
	return strings.TrimSuffix(strings.ToLower(installed.ClusterDomain), ".")
}

// user is who the API server takes the caller for. A server that will not say leaves the name on this machine.
func (m *Mover) user(ctx context.Context) string {
	return cmp.Or(kube.User(ctx, m.Client), m.Holder+" (not authenticated)")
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
		j.Forward, plan.Why = Alias, "a bridge needs Handover's webhook, and this user may not see whether it is installed"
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

package webhook

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/handover/policy"
)

const (
	// othersConfirmed bounds the reads behind one denial.
	othersConfirmed = 16
	// catchUpTimeout is how long a review waits for the cache to show what a read has shown.
	catchUpTimeout = 3 * time.Second
)

// confirmedVerdict judges until the API server bears out the facts behind the verdict.
func (r *replica) confirmedVerdict(ctx context.Context, namespace string, c claim) (policy.Verdict, policy.Facts, error) {
	endTurn, err := r.limiter.Turn(ctx, namespace)
	if err != nil {
		return policy.Verdict{}, policy.Facts{}, noVerdictYet(err)
	}
	defer endTurn()
	for facts := c.facts(); ; {
		verdict, err := r.decideAndCatchUp(ctx, namespace, c, facts)
		if err != nil || !c.needsConfirming(facts, verdict) {
			return verdict, facts, err
		}
		judged := facts
		if facts = c.facts(); facts.Equal(judged) {
			return verdict, facts, nil
		}
	}
}

// needsConfirming also holds for an Ingress that is admitted near another namespace's route with no finding: a label,
// or an exception that keeps the writer's own route from being frozen, may be why. A route's Namespace is read first.
func (c claim) needsConfirming(facts policy.Facts, verdict policy.Verdict) bool {
	return len(verdict.Findings) > 0 || c.kind == kindIngress && !facts.Unopposed()
}

// decideAndCatchUp returns once the cache is no older than the API server on all that the verdict rests on.
// Where a denial is likely, the reads start before the rules have answered.
func (r *replica) decideAndCatchUp(ctx context.Context, namespace string, c claim, facts policy.Facts) (policy.Verdict, error) {
	facts, err := r.withHistory(ctx, namespace, facts)
	if err != nil {
		return policy.Verdict{}, noVerdictYet(err)
	}
	reading, cancel := context.WithCancel(ctx)
	defer cancel()
	reads := &confirmation{claim: c, read: map[holder]bool{}}
	if rival, ok := facts.Rival(); ok {
		reads.start(reading, holder{c.feed, rival})
	}
	verdict, err := r.engine.Decide(ctx, facts, r.now())
	if err != nil || !c.needsConfirming(facts, verdict) {
		cancel()
		_ = reads.Wait() // Nothing rests on them.
		if errors.Is(err, context.DeadlineExceeded) {
			err = noVerdictYet(err)
		}
		return verdict, err
	}
	var others []holder
	for _, finding := range verdict.With(policy.EffectDeny) {
		for _, other := range finding.Others {
			others = append(others, holder{r.feedOf(cmp.Or(finding.OtherKind, c.kind)), other})
		}
	}
	reads.start(reading, others...)
	defer time.AfterFunc(catchUpTimeout, cancel).Stop()
	if err := reads.Wait(); err != nil {
		return verdict, noVerdictYet(err)
	}
	return verdict, nil
}

// confirmation is the reads behind one verdict.
type confirmation struct {
	errgroup.Group
	claim     claim
	refreshed bool
	read      map[holder]bool
}

// holder is an object that a finding names, and the cache that has it.
type holder struct {
	feed objectFeed
	policy.Ref
}

// start begins the claim's refresh and a read of each object, unless it has already.
func (c *confirmation) start(ctx context.Context, others ...holder) {
	if !c.refreshed {
		c.refreshed = true
		c.Go(func() error { return c.claim.refresh(ctx) })
	}
	for _, other := range others {
		if !c.read[other] && len(c.read) < othersConfirmed {
			c.read[other] = true
			c.Go(func() error { return other.feed.CatchUp(ctx, other.Ref) })
		}
	}
}

package webhook

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/admission/reservation"
	"example.com/handover/policy"
)

// claim is a write that adds routes or an alias edge, and so can clash with other objects of its kind.
type claim struct {
	rule           policy.Rule
	kind, resource string
	write          reservation.Write
	feed           objectFeed
	book           *reservation.Book

	facts func() policy.Facts
	locks func() reservation.Locks
	// routeLocks, if set, are those that an Ingress needs among Gateway API's routes too.
	routeLocks func() reservation.Locks
	// refresh brings up to date what findings rest on, other than the objects that they name.
	refresh func(context.Context) error
}

// settle returns a verdict that no concurrent write can make wrong. If it admits, the claim is
// reserved, and release must be called should the write be refused after all.
func (r *replica) settle(ctx context.Context, request admission.Request, c claim) (_ policy.Verdict, release func(), _ error) {
	nothing := func() {}
	if err := errors.Join(c.feed.Fresh(), r.cache.Namespaces.Fresh()); err != nil {
		return policy.Verdict{}, nil, noVerdictYet(err)
	}
	if err := c.book.CatchUp(ctx); err != nil {
		return policy.Verdict{}, nil, noVerdictYet(err)
	}
	// Judging first means that a write which is denied anyway can hold nobody up.
	verdict, facts, err := r.confirmedVerdict(ctx, request.Namespace, c)
	if err != nil || verdict.Denied() || isDryRun(request) {
		return verdict, nothing, err
	}
	if request.Operation == admissionv1.Create && c.feed.Cached(c.write.Object).UID != "" {
		if stored, err := c.feed.Stored(ctx, c.write.Object); err == nil && stored.UID != "" {
			return policy.Verdict{}, nil, alreadyExists(c.resource, c.write.Object.Name)
		}
	}

	if release, err = r.reserve(ctx, c); err != nil {
		return policy.Verdict{}, nil, err
	}
	// An exception may have run out, or been revoked, while the write waited.
	if len(verdict.With(policy.EffectExcepted)) > 0 || !facts.Equal(c.facts()) {
		verdict, _, err = r.confirmedVerdict(ctx, request.Namespace, c)
	}
	if err != nil || verdict.Denied() {
		release()
		return verdict, nothing, err
	}
	return verdict, release, nil
}

func (r *replica) reserve(ctx context.Context, c claim) (release func(), _ error) {
	inOwnBook := func() (func(), error) {
		release, err := c.book.Reserve(ctx, c.write, c.locks)
		if err != nil {
			return nil, notReserved(c.rule, c.kind, err)
		}
		return release, nil
	}
	var locks reservation.Locks
	if c.routeLocks != nil && r.routeRuleIs(policy.ModeEnforce) {
		locks = c.routeLocks()
	}
	if len(locks) == 0 {
		return inOwnBook()
	}
	return reservation.Both(inOwnBook, func() (func(), error) { return r.reserveAmongRoutes(ctx, c.write, locks) })
}

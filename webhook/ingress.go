package webhook

import (
	"cmp"
	"context"
	"reflect"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/admission/reservation"
	"example.com/handover/policy"
)

func (r *replica) decideIngress(ctx context.Context, request admission.Request) (decision, error) {
	after, before, err := objects[networkingv1.Ingress](request)
	if err != nil {
		return decision{}, err
	}
	r.cache.AwaitClasses(ctx)
	ingress, previous, err := r.readWithinBudget(ctx, request.Namespace, after, before)
	if err != nil {
		return decision{}, err
	}
	decided := decision{object: cmp.Or(after, before)}
	if before != nil && r.guarded(before, policy.AnnotationMovingTo) {
		step, err := r.ingressStep(ctx, before, ingress, previous)
		if decided.Verdict, err = r.judgeStep(ctx, step, err); err != nil || decided.Denied() {
			return decided, err
		}
	}
	if ingress == nil {
		return decided, nil
	}
	decided.Findings = append(decided.Findings, policy.ConsentWarnings(policy.RuleIngressTakeover, after.Annotations)...)
	claimed := r.routeClaim(request, ingress, previous)
	// A route that only leads elsewhere claims nothing, but may be frozen.
	if !ingress.Claims(previous) && claimed.facts().Unopposed() {
		return decided, nil
	}

	verdict, release, err := r.settle(ctx, request, claimed)
	if err != nil {
		return decision{}, err
	}
	decided.Findings = append(decided.Findings, verdict.Findings...)
	decided.Omitted = verdict.Omitted
	if !verdict.Denied() {
		if decided.record, err = r.records.Use(ctx, request.AdmissionRequest, verdict); err != nil {
			release()
			return decision{}, noVerdictYet(err)
		}
	}
	return decided, nil
}

// readWithinBudget takes a turn, because a small Ingress can have thousands of routes to list.
func (r *replica) readWithinBudget(ctx context.Context, namespace string, after, before *networkingv1.Ingress) (ingress, previous *policy.Ingress, _ error) {
	endTurn, err := r.limiter.Turn(ctx, namespace)
	if err != nil {
		return nil, nil, noVerdictYet(err)
	}
	defer endTurn()
	if before != nil {
		previous = r.cache.Index.ReadIngress(r.Settings, before)
	}
	if after != nil {
		ingress = r.cache.Index.ReadIngress(r.Settings, after)
	}
	return ingress, previous, r.checkBudget(namespace, previous.Size(), ingress.Size())
}

func (r *replica) routeClaim(request admission.Request, ingress, previous *policy.Ingress) claim {
	namespace := r.cache.Index.Namespace(ingress.Namespace)
	write := reservation.Write{Request: request.UID, Object: ingress.Ref, Revision: policy.Revision{UID: ingress.UID}}
	if previous != nil {
		write.Revision = previous.Revision
	}
	var locks reservation.Locks
	// The facts of a wide Ingress are costly, so they are gathered again only after a change.
	var facts *policy.Facts
	var generation uint64
	return claim{
		rule: policy.RuleDuplicateIngress, kind: kindIngress, resource: "ingresses.networking.k8s.io",
		write: write, feed: r.cache.Ingresses, book: r.routes,
		routeLocks: func() reservation.Locks {
			return reservation.GatewayLocks(r.cache.Index.IngressHosts(r.Settings, ingress, previous))
		},
		facts: func() policy.Facts {
			if current := r.cache.Index.Generation(); facts == nil || current != generation {
				generation, facts = current, new(r.cache.Index.IngressFacts(r.Settings, namespace, ingress, previous))
			}
			return *facts
		},
		locks: func() reservation.Locks {
			if locks == nil {
				locks = reservation.RouteLocks(r.Settings, ingress.AddedRoutes(previous))
			}
			return locks
		},
		// A grant, a revocation or a label counts from the instant that it is stored, whatever the cache says.
		refresh: func(ctx context.Context) error {
			stored, err := r.readNamespace(ctx, ingress.Namespace)
			if err == nil && !reflect.DeepEqual(stored, namespace) {
				namespace, facts = stored, nil
			}
			return err
		},
	}
}

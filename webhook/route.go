package webhook

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/policy"
)

// routeWrite is a write to a Gateway API route or a ListenerSet. For a new one previous is nil, and for a deletion route is.
type routeWrite struct {
	kind            gatewayapi.Kind
	route, previous *policy.GatewayObject
	after, before   metav1.Object
	parents         []gatewayv1.ParentReference
}

func readRouteWrite(request admission.Request) (routeWrite, error) {
	switch request.Kind.Kind {
	case "HTTPRoute":
		return decodeRoute(request, func(route *gatewayv1.HTTPRoute) []gatewayv1.ParentReference { return route.Spec.ParentRefs })
	case "GRPCRoute":
		return decodeRoute(request, func(route *gatewayv1.GRPCRoute) []gatewayv1.ParentReference { return route.Spec.ParentRefs })
	case "TLSRoute":
		return decodeRoute(request, func(route *gatewayv1.TLSRoute) []gatewayv1.ParentReference { return route.Spec.ParentRefs })
	case "ListenerSet":
		return decodeRoute(request, func(set *gatewayv1.ListenerSet) []gatewayv1.ParentReference {
			return []gatewayv1.ParentReference{{Namespace: set.Spec.ParentRef.Namespace, Name: set.Spec.ParentRef.Name}}
		})
	case "TCPRoute":
		return decodeRoute(request, func(route *gatewayv1.TCPRoute) []gatewayv1.ParentReference { return route.Spec.ParentRefs })
	}
	return decodeRoute(request, func(route *gatewayv1.UDPRoute) []gatewayv1.ParentReference { return route.Spec.ParentRefs })
}

func decodeRoute[T any, P interface {
	*T
	metav1.Object
}](request admission.Request, parents func(P) []gatewayv1.ParentReference) (w routeWrite, err error) {
	w.kind, _ = gatewayapi.Claimant(request.Kind.Kind)
	after, before, err := objects[T, P](request)
	if before != nil {
		w.before, w.previous = before, policy.NewGatewayObject(before)
	}
	if after != nil {
		w.after, w.route, w.parents = after, policy.NewGatewayObject(after), parents(after)
	}
	return w, err
}

func (r *replica) decideRoute(ctx context.Context, request admission.Request) (decision, error) {
	w, err := readRouteWrite(request)
	if err != nil {
		return decision{}, err
	}
	decided := decision{object: w.after}
	if w.after == nil {
		decided.object = w.before
	}
	if _, isRoute := gatewayapi.Route(w.kind.Name); isRoute && w.before != nil && r.guarded(w.before, policy.AnnotationMovingTo) {
		if decided.Verdict, err = r.judgeRouteStep(ctx, w); err != nil || decided.Denied() {
			return decided, err
		}
	}
	if w.route == nil {
		return decided, nil
	}
	if err := r.checkBudget(request.Namespace, w.previous.Size(), w.route.Size()); err != nil {
		return decision{}, err
	}
	decided.Findings = append(decided.Findings, policy.ConsentWarnings(policy.RuleRouteTakeover, w.after.GetAnnotations())...)
	index := r.cache.Index
	if !r.routeRuleIs(policy.ModeEnforce) && !r.routeRuleIs(policy.ModeWarn) ||
		!w.route.Claims(w.previous) && index.RouteFacts(r.Settings, index.Namespace(w.route.Namespace), w.route, w.previous).Unopposed() {
		return decided, nil
	}

	verdict, record, err := r.judgeRouteClaims(ctx, request, w)
	if err != nil && !r.routeRuleIs(policy.ModeEnforce) && !isAlreadyExists(err) {
		// Rules that only warn must not refuse a write for want of a verdict.
		verdict, err = policy.Verdict{Findings: []policy.Finding{{
			Rule: policy.RuleDuplicateRoute, Effect: policy.EffectWarn, Problem: "this route was admitted unjudged: " + err.Error(),
		}}}, nil
	}
	decided.Findings, decided.record = append(decided.Findings, verdict.Findings...), record
	return decided, err
}

// decideGateway only keeps to the budget: no rule judges a Gateway.
func (r *replica) decideGateway(_ context.Context, request admission.Request) (decision, error) {
	w, err := decodeRoute(request, func(*gatewayv1.Gateway) []gatewayv1.ParentReference { return nil })
	if err != nil {
		return decision{}, err
	}
	return decision{}, r.checkBudget(request.Namespace, w.previous.Size(), w.route.Size())
}

func isAlreadyExists(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.reason == metav1.StatusReasonAlreadyExists
}

// routeRuleIs reports whether either rule on routes is in the mode.
func (r *replica) routeRuleIs(mode policy.Mode) bool {
	return r.Settings.Rules[policy.RuleDuplicateRoute] == mode || r.Settings.Rules[policy.RuleRouteTakeover] == mode
}

func (r *replica) judgeRouteClaims(ctx context.Context, request admission.Request, w routeWrite) (_ policy.Verdict, record string, _ error) {
	claimed, err := r.gatewayClaim(ctx, request, w)
	if err != nil {
		return policy.Verdict{}, "", noVerdictYet(err)
	}
	verdict, release, err := r.settle(ctx, request, claimed)
	if err != nil || verdict.Denied() {
		return verdict, "", err
	}
	if record, err = r.records.Use(ctx, request.AdmissionRequest, verdict); err != nil {
		release()
		return policy.Verdict{}, "", noVerdictYet(err)
	}
	return verdict, record, nil
}

package preflight

import (
	"fmt"
	"slices"

	"example.com/handover/internal/move/istio"
)

// checkIstioInbound asks who may call the pods: it compares the policies that guard them now with those that will.
func checkIstioInbound(m *move) {
	guards := func(namespace string) []*istio.Object {
		return slices.DeleteFunc(istio.AuthorizationPolicies.In(m.view, namespace), func(p *istio.Object) bool {
			return !m.inScope(p) || actionOf(p) == "AUDIT"
		})
	}
	before, after := guards(m.From), guards(m.To)
	for _, p := range before {
		if hasCounterpart(after, p) {
			continue
		}
		f := Finding{
			Severity: Blocker, Subject: subject(p),
			Found:  fmt.Sprintf("%s (%s) guards the pods, and %s lacks its rules.", named(p), actionOf(p), m.To),
			Breaks: "Callers that it keeps out can reach the new pods.",
			Fix:    fmt.Sprintf("Create it in %s.", m.To),
		}
		if actionOf(p) == "ALLOW" && slices.ContainsFunc(after, isAllowList) {
			f.Breaks = "Callers that it lets in are denied by the policies there."
		}
		m.report(f)
	}
	for _, p := range after {
		if hasCounterpart(before, p) || isAllowList(p) && slices.ContainsFunc(before, isAllowList) {
			continue
		}
		f := Finding{
			Severity: Warning, Subject: subject(p),
			Found:  fmt.Sprintf("%s (%s) would guard the pods, and nothing like it does in %s.", named(p), actionOf(p), m.From),
			Breaks: "Callers that it does not let in are denied.",
			Fix:    "Make sure that it lets in each of today's callers, the ingress controller included.",
		}
		if isAllowList(p) && !slices.ContainsFunc(after, func(other *istio.Object) bool { return isAllowList(other) && len(other.Spec.Rules) > 0 }) {
			f.Severity, f.Breaks = Blocker, "It allows nothing, so every call is denied."
			f.Fix = fmt.Sprintf("Add a policy in %s that allows today's callers, the ingress controller included.", m.To)
		}
		m.report(f)
	}
}

func isAllowList(p *istio.Object) bool { return actionOf(p) == "ALLOW" }

func hasCounterpart(policies []*istio.Object, p *istio.Object) bool {
	var rules []istio.Rule
	found := false
	for _, other := range policies {
		if actionOf(other) == actionOf(p) {
			rules, found = append(rules, other.Spec.Rules...), true
		}
	}
	return found && includesAll(rules, p.Spec.Rules)
}

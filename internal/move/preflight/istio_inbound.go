package preflight

import (
	"fmt"
	"slices"

	"example.com/handover/internal/move/istio"
)

// checkIstioInbound asks who may call the pods: it compares the policies that guard them now with those that will.
func checkIstioInbound(m *move) {
	for _, one := range m.eachWorkload() {
		before, after := one.applying(istio.AuthorizationPolicies, m.From), one.applying(istio.AuthorizationPolicies, m.To)
		changedAuthorization(one, before, after)
		widerAuthorization(one, before, after)
	}
}

func changedAuthorization(m *move, before, after []*istio.Object) {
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

// hasCounterpart reports whether some policies match all that p does, and then do the same.
func hasCounterpart(policies []*istio.Object, p *istio.Object) bool {
	rules, found := rulesLike(policies, p)
	return found && !slices.ContainsFunc(istio.RulesOf(p), func(rule istio.Rule) bool { return !isCovered(rule, rules) })
}

func rulesLike(policies []*istio.Object, p *istio.Object) (rules []istio.Rule, found bool) {
	for _, other := range policies {
		if actionOf(other) == actionOf(p) && other.Spec.Provider == p.Spec.Provider {
			rules, found = append(rules, istio.RulesOf(other)...), true
		}
	}
	return rules, found
}

func isCovered(rule istio.Rule, by []istio.Rule) bool {
	return slices.ContainsFunc(by, func(wide istio.Rule) bool { return wide.Covers(rule) })
}

// widerAuthorization finds the requests that the target's allow lists let in, and today's do not.
func widerAuthorization(m *move, before, after []*istio.Object) {
	for _, p := range after {
		had, isClosed := rulesLike(before, p)
		for i, rule := range istio.RulesOf(p) {
			if isAllowList(p) && isClosed && !isCovered(rule, had) && !m.isForMovers(rule, had) {
				m.report(Finding{
					Severity: Blocker, Subject: subject(p),
					Found:  fmt.Sprintf("Rule %d of %s lets in requests that the policies in %s do not.", i+1, named(p), m.From),
					Breaks: "Callers that the old pods refuse can reach the new.", Fix: narrowThere,
				})
			}
		}
	}
}

// isForMovers holds for a rule that lets the moving pods' new identities do only what their old ones may.
func (m *move) isForMovers(rule istio.Rule, had []istio.Rule) bool {
	accounts := rule.Accounts(m.To)
	return len(accounts) > 0 && !slices.ContainsFunc(accounts, func(account string) bool {
		return !slices.ContainsFunc(m.whole.Workloads, func(w podSet) bool { return w.account() == account }) || !slices.ContainsFunc(had, func(old istio.Rule) bool {
			rest, met := old.Without(istio.Caller{Namespace: m.From, Account: account})
			return met && rest.Covers(rule)
		})
	})
}

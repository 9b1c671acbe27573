package preflight

import (
	"bytes"
	"fmt"
	"slices"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/view"
)

// checkIstioOutbound asks whom the pods may call: it finds policies that judge the new identity otherwise than the old.
func checkIstioOutbound(m *move) {
	policies := istio.AuthorizationPolicies.All(m.view)
	for _, p := range policies {
		if !decides(p) || m.guardsUncalled(p) {
			continue
		}
		for _, account := range m.accounts() {
			old := istio.Caller{Namespace: m.From, Account: account, PolicyNamespace: p.Namespace}
			moved := istio.Caller{Namespace: m.To, Account: account, PolicyNamespace: p.Namespace}
			f := Finding{Severity: Blocker, Subject: subject(p)}
			identity := m.To + "/" + account
			for _, rule := range p.Spec.Rules {
				switch before, after, allows := rule.Matches(old), rule.Matches(moved), actionOf(p) == "ALLOW"; {
				case before == after, before && isRuleKept(policies, p, rule, old, moved), after && isRuleKept(policies, p, rule, moved, old):
					continue
				case allows && after:
					m.report(Finding{
						Severity: Blocker, Subject: subject(p), Found: fmt.Sprintf("%s allows %s and not %s/%s.", named(p), identity, m.From, account),
						Breaks: "The new pods may make calls that the old may not.", Fix: narrowThere,
					})
					continue
				case allows:
					f.Found = fmt.Sprintf("%s allows %s/%s and not %s.", named(p), m.From, account, identity)
					f.Breaks = "Calls from the new pods to the workloads that it guards are denied."
				case before:
					f.Found = fmt.Sprintf("%s (%s) stops %s/%s and not %s.", named(p), actionOf(p), m.From, account, identity)
					f.Breaks = "The new pods may make calls that the old may not."
				default:
					f.Found = fmt.Sprintf("%s (%s) stops %s and not %s/%s.", named(p), actionOf(p), identity, m.From, account)
					f.Breaks = "Calls from the new pods to the workloads that it guards are denied."
				}
				f.Fix = m.fixOfIdentity(p, account, rule.Matches(old))
				m.report(f)
			}
		}
	}
}

func (m *move) fixOfIdentity(p *istio.Object, account string, namesOld bool) string {
	fix := fmt.Sprintf("Have its owner name the principal <trust-domain>%s, or the namespace %s, beside the old one.", istio.SpiffePath(m.To, account), m.To)
	if namesOld && p.Namespace == m.From {
		fix += " Or add --carry mesh."
	}
	return fix
}

// guardsUncalled holds for a policy of the old pods themselves, unless new ones call those while they straddle the namespaces.
func (m *move) guardsUncalled(p *istio.Object) bool {
	return p.Namespace == m.From && len(p.Spec.PodLabels()) > 0 && m.inScope(p, m.From) && !slices.ContainsFunc(m.Workloads, func(callee podSet) bool {
		return view.HasLabels(callee.Template.Labels, p.Spec.PodLabels()) && slices.ContainsFunc(m.Workloads, func(caller podSet) bool { return m.straddle(caller, callee) })
	})
}

// isRuleKept reports whether another rule does for the new identity what this one does for the old.
func isRuleKept(policies []*istio.Object, p *istio.Object, rule istio.Rule, old, moved istio.Caller) bool {
	return slices.ContainsFunc(policies, func(other *istio.Object) bool {
		return decides(other) && other.Namespace == p.Namespace && actionOf(other) == actionOf(p) && slices.Equal(other.Spec.Targets(), p.Spec.Targets()) &&
			view.HasLabels(p.Spec.PodLabels(), other.Spec.PodLabels()) &&
			slices.ContainsFunc(other.Spec.Rules, func(r istio.Rule) bool {
				return r.Matches(moved) && (len(r.To) == 0 || bytes.Equal(r.To, rule.To)) && (r.OnlyIdentity(moved) || !rule.OnlyIdentity(old))
			})
	})
}

package preflight

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

const narrowThere = "Have its owner leave the new pods out of it, or accept this finding if they may be that open."

// widerPolicies finds what the policies that will guard the pods allow, and those that guard them now do not.
func (n network) widerPolicies() {
	guardsBefore, before := n.guards(n.From)
	guardsAfter, _ := n.guards(n.To)
	names := []string{string(n.direction)}
	for _, p := range slices.Concat(guardsBefore, guardsAfter) {
		names = append(names, subject(p))
	}
	pair := strings.Join(names, " ")
	if len(guardsBefore) == 0 || n.judged.Has(pair) {
		return
	}
	n.judged.Insert(pair)
	for _, p := range guardsAfter {
		var opened []string
		for _, a := range allowances(p, n.direction) {
			if n.opens(a, before) {
				opened = append(opened, a.String())
			}
		}
		if len(opened) > 0 {
			n.report(Finding{
				Severity: Blocker, Subject: subject(p),
				Found:  fmt.Sprintf("%s allows %s that the policies in %s do not: %s.", named(p), strings.ToLower(string(n.direction)), n.From, text.Some(distinct(opened))),
				Breaks: "The new pods are more open than the old.", Fix: narrowThere,
			})
		}
	}
}

// opens reports whether an allowance in the target lets through anything that the old ones do not. A moving pod counts
// as the same pod on both sides.
func (n network) opens(a allowance, before []allowance) bool {
	before = slices.DeleteFunc(slices.Clone(before), func(old allowance) bool { return !old.hasPortsOf(a) })
	isForMovers := a.peer != nil && a.onlyNamespace() == n.To && n.selectsOnlyMovers(a.peer.PodSelector)
	if !isForMovers && !slices.ContainsFunc(before, func(old allowance) bool { return n.covers(old, a) }) {
		return true
	}
	return slices.ContainsFunc(n.whole.Workloads, func(w podSet) bool {
		return slices.ContainsFunc(n.successors[w.Ref], func(next podSet) bool { return n.admits(a, n.To, next.Template.Labels) }) &&
			!slices.ContainsFunc(before, func(old allowance) bool { return n.admits(old, n.From, w.Template.Labels) })
	})
}

// selectsOnlyMovers reports whether a selector in the target asks for labels that new pods have, and no others there.
func (m *move) selectsOnlyMovers(selector *metav1.LabelSelector) bool {
	selects := func(w podSet) bool { return workload.Matches(selector, w.Template.Labels) }
	return selector != nil && !workload.Matches(selector, nil) && !slices.ContainsFunc(shared(m, m.strangers), selects) &&
		slices.ContainsFunc(m.whole.Workloads, func(w podSet) bool { return slices.ContainsFunc(m.successors[w.Ref], selects) })
}

// widerPeerPolicy judges a policy that guards other pods, and lets the moving ones through only once they have moved.
func (n network) widerPeerPolicy(p *networkingv1.NetworkPolicy) {
	if !n.onlyFrom(p, n.To, n.From) || p.Namespace == n.To && n.selectsOnlyMovers(&p.Spec.PodSelector) {
		return
	}
	f := Finding{
		Severity: Blocker, Subject: subject(p),
		Found:  fmt.Sprintf("%s lets these pods in from %s, and not from %s.", named(p), n.To, n.From),
		Breaks: "The new pods can reach pods that the old cannot.", Fix: narrowThere,
	}
	if n.direction == networkingv1.PolicyTypeEgress {
		f.Found = fmt.Sprintf("%s lets its pods out to these pods in %s, and not in %s.", named(p), n.To, n.From)
		f.Breaks = "Pods that cannot reach the old ones can reach the new."
	}
	n.report(f)
}

// carriedOntoStrangers finds other pods in the target with the labels by which a carried policy means the new ones.
func carriedOntoStrangers(m *move) {
	for _, translated := range m.Carried {
		p, isPolicy := view.Typed(translated.Object).(*networkingv1.NetworkPolicy)
		// One that adds the new pods to a policy of the target is meant for the pods that are there.
		if !isPolicy || p.Namespace != m.To || workload.IsFounding(translated.Object) || strings.HasPrefix(translated.Source, "NetworkPolicy/"+m.To+"/") {
			continue
		}
		for _, stranger := range shared(m, m.strangers) {
			if workload.Matches(&p.Spec.PodSelector, stranger.Template.Labels) {
				m.report(Finding{
					Severity: Blocker, Subject: subject(stranger.Object),
					Found:  fmt.Sprintf("The carried %s would also apply to %s.", named(p), named(stranger.Object)),
					Breaks: "Those pods get what it allows, and lose what it does not.",
					Fix:    "Change their labels, or those of the pods that move.",
				})
			}
		}
	}
}

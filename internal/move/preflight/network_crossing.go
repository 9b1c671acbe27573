package preflight

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/workload"
)

const orCarry = " Or add --carry network-policy."

// straddle reports whether a workload's pods may call, from the other namespace, those of one that stops first. Each
// side does so in turn, in the move or its rollback.
func (m *move) straddle(caller, callee podSet) bool {
	swapped, stops := journal.Entry(m.Journal.Swapped, callee.Ref)
	switch {
	case !stops || workload.KindOf(callee.Object).Pods.Batch:
		return false
	case caller.Ref == callee.Ref:
		return swapped.ByMember && max(swapped.Pods, workload.ScaleOf(callee.Object)) > 1
	}
	return !slices.Contains(m.stoppingWith(callee.Ref), caller.String())
}

// crossings finds the policies that let moving pods talk within a namespace, and not while they straddle the two. What
// it finds is the same both ways, so it never holds up a rollback.
func (n network) crossings() {
	for _, callee := range n.Workloads {
		for _, caller := range n.Workloads {
			if n.Scope == Returning || !n.straddle(caller, callee) {
				continue
			}
			for _, sides := range [][2]string{{n.From, n.To}, {n.To, n.From}} {
				n.direction = networkingv1.PolicyTypeIngress
				n.crossing(callee, caller, sides[0], sides[1])
				n.direction = networkingv1.PolicyTypeEgress
				n.crossing(caller, callee, sides[0], sides[1])
			}
		}
	}
}

// crossing judges the policies that guard a workload's pods here, for a peer whose pods are there.
func (n network) crossing(guarded, peer podSet, here, there string) {
	labelsIn := func(w podSet, namespace string) map[string]string {
		if namespace == n.To {
			w = n.successors[w.Ref][0]
		}
		return w.Template.Labels
	}
	n.pod = map[string]map[string]string{here: labelsIn(guarded, here)}
	guards, allowed := n.guards(here)
	isCut := func(within allowance) bool {
		return n.admits(within, here, labelsIn(peer, here)) &&
			!slices.ContainsFunc(allowed, func(a allowance) bool { return a.hasPortsOf(within) && n.admits(a, there, labelsIn(peer, there)) })
	}
	for _, p := range guards {
		if !slices.ContainsFunc(allowances(p, n.direction), isCut) || slices.ContainsFunc(*n.found, func(f Finding) bool { return f.Subject == subject(p) && f.Severity == Blocker }) {
			continue
		}
		caller, callee := peer, guarded
		if n.direction == networkingv1.PolicyTypeEgress {
			caller, callee = guarded, peer
		}
		f := Finding{
			Severity: Blocker, Subject: subject(p),
			Found:  fmt.Sprintf("%s lets the pods of %s call those of %s within %s, but not across the two namespaces.", named(p), caller.Ref, callee.Ref, here),
			Breaks: "They run on different sides for a part of the move and of its rollback, and those calls are dropped.",
			Fix:    fmt.Sprintf("Add a peer for the same pods with the namespaceSelector %s: %s.", corev1.LabelMetadataName, there),
		}
		if here == n.From {
			f.Fix, f.Carry = f.Fix+orCarry, "network-policy"
		}
		n.report(f)
	}
}

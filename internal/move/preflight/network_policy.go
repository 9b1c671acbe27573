package preflight

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkNetworkPolicies finds connections that the move would cut, and those that it would open.
func checkNetworkPolicies(m *move) {
	policies := survey.All[*networkingv1.NetworkPolicy](m.view)
	if len(policies) == 0 {
		return
	}
	n := network{policies: map[string][]*networkingv1.NetworkPolicy{}, judged: sets.New[string]()}
	for _, p := range policies {
		n.policies[p.Namespace] = append(n.policies[p.Namespace], p)
	}
	carriedOntoStrangers(m)
	for _, member := range m.eachMember() {
		for _, w := range member.Workloads {
			for _, next := range m.successors[w.Ref] {
				n.move, n.workload, n.pod = member, w.Ref, map[string]map[string]string{m.From: w.Template.Labels, m.To: next.Template.Labels}
				n.judge(policies)
			}
		}
	}
	n.move = m
	n.crossings()
}

func (n network) judge(policies []*networkingv1.NetworkPolicy) {
	for _, direction := range []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress} {
		n.direction = direction
		n.ownPolicies()
		n.widerPolicies()
		for _, p := range policies {
			n.peerPolicy(p)
			n.widerPeerPolicy(p)
		}
	}
}

// network asks about one direction of the traffic of pods with one set of labels.
type network struct {
	*move
	policies map[string][]*networkingv1.NetworkPolicy
	workload workload.Ref
	// pod has their labels on each side.
	pod map[string]map[string]string
	// judged holds the pairs of guards that have been compared.
	judged    sets.Set[string]
	direction networkingv1.PolicyType
}

// onlyFrom reports whether a policy lets the pods through from one namespace, and none does for its pods from the other.
func (n network) onlyFrom(p *networkingv1.NetworkPolicy, namespace, other string) bool {
	return slices.ContainsFunc(allowances(p, n.direction), func(has allowance) bool {
		return has.peer != nil && n.admitsPod(has, namespace) && !slices.ContainsFunc(n.policies[p.Namespace], func(beside *networkingv1.NetworkPolicy) bool {
			return selectsAtLeast(&beside.Spec.PodSelector, &p.Spec.PodSelector) &&
				slices.ContainsFunc(allowances(beside, n.direction), func(a allowance) bool { return n.admitsPod(a, other) && a.hasPortsOf(has) })
		})
	})
}

// peerPolicy judges a policy that guards other pods and lets the moving ones through.
func (n network) peerPolicy(p *networkingv1.NetworkPolicy) {
	if !n.onlyFrom(p, n.From, n.To) || n.guardsOnlyMovingPods(p) {
		return
	}
	f := Finding{
		Severity: Blocker, Subject: subject(p),
		Found:  fmt.Sprintf("%s lets these pods in from %s, but not from %s.", named(p), n.From, n.To),
		Breaks: "The new pods cannot reach the pods that it guards.",
		Fix:    fmt.Sprintf("Add a peer with the namespaceSelector %s: %s.", corev1.LabelMetadataName, n.To),
	}
	if n.direction == networkingv1.PolicyTypeEgress {
		f.Found = fmt.Sprintf("%s lets its pods out to these pods in %s, but not in %s.", named(p), n.From, n.To)
		f.Breaks = "Their calls are dropped once traffic moves: policy applies to the new pods' addresses, whatever name was called."
	}
	if p.Namespace == n.From {
		f.Fix, f.Carry = f.Fix+orCarry, "network-policy"
	}
	n.report(f)
}

func (n network) guardsOnlyMovingPods(p *networkingv1.NetworkPolicy) bool {
	return (p.Namespace == n.From || p.Namespace == n.To) && n.selects(&p.Spec.PodSelector) &&
		!slices.ContainsFunc(n.podsIn(p.Namespace), func(pod *corev1.Pod) bool {
			return !workload.Selects(n.Service, pod.Labels) && workload.OwnerOf(pod) != n.workload && pod.DeletionTimestamp == nil && workload.Matches(&p.Spec.PodSelector, pod.Labels)
		})
}

// ownPolicies compares the policies that guard the moving pods now with those that will.
func (n network) ownPolicies() {
	guardsBefore, _ := n.guards(n.From)
	guardsAfter, after := n.guards(n.To)
	traffic := strings.ToLower(string(n.direction))
	isKept := func(old allowance) bool {
		return slices.ContainsFunc(after, func(a allowance) bool { return n.covers(a, old) })
	}
	for _, p := range guardsBefore {
		f := Finding{Severity: Blocker, Subject: subject(p), Carry: "network-policy", Fix: fmt.Sprintf(
			"Add --carry network-policy. Or create it in %s, and give each peer that has no namespaceSelector one for %s.", n.To, n.From)}
		switch {
		case len(guardsAfter) == 0:
			f.Found = fmt.Sprintf("%s limits the pods' %s, and no policy in %s does.", named(p), n.unguarded(p), n.To)
			f.Breaks = "The new pods are more open than the old."
		case slices.ContainsFunc(allowances(p, n.direction), func(old allowance) bool { return !isKept(old) }):
			f.Found = fmt.Sprintf("%s allows %s that the policies in %s do not.", named(p), traffic, n.To)
			f.Breaks = "Those connections are dropped."
		default:
			continue
		}
		n.report(f)
	}
	if len(guardsBefore) == 0 && len(guardsAfter) > 0 && !isKept(allowance{}) {
		f := Finding{
			Severity: Warning, Subject: subject(guardsAfter[0]),
			Found:  fmt.Sprintf("%s would limit the pods' %s, which is open in %s.", named(guardsAfter[0]), traffic, n.From),
			Breaks: "Every connection that it does not list is dropped.",
			Fix:    fmt.Sprintf("Make sure that a policy in %s allows all the %s that they have today.", n.To, traffic),
		}
		if !slices.ContainsFunc(after, allowance.leavesNamespace) {
			f.Severity, f.Breaks = Blocker, "Every connection with another namespace is dropped."
		}
		n.report(f)
	}
}

// unguarded names the directions that a policy limits and none in the target does, so that one finding has both.
func (n network) unguarded(p *networkingv1.NetworkPolicy) string {
	var directions []string
	for _, n.direction = range p.Spec.PolicyTypes {
		if guards, _ := n.guards(n.To); len(guards) == 0 {
			directions = append(directions, strings.ToLower(string(n.direction)))
		}
	}
	return text.Some(directions)
}

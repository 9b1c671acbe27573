package preflight

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// allowance is one peer of one rule of a NetworkPolicy. The zero value allows everything.
type allowance struct {
	// namespace is the policy's.
	namespace string
	// peer is nil for anyone, and ports are empty for any.
	peer  *networkingv1.NetworkPolicyPeer
	ports []networkingv1.NetworkPolicyPort
}

func allowances(p *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) []allowance {
	var all []allowance
	add := func(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) {
		if len(peers) == 0 {
			all = append(all, allowance{p.Namespace, nil, ports})
		}
		for i := range peers {
			all = append(all, allowance{p.Namespace, &peers[i], ports})
		}
	}
	switch {
	case !slices.Contains(p.Spec.PolicyTypes, direction):
	case direction == networkingv1.PolicyTypeIngress:
		for _, rule := range p.Spec.Ingress {
			add(rule.From, rule.Ports)
		}
	default:
		for _, rule := range p.Spec.Egress {
			add(rule.To, rule.Ports)
		}
	}
	return all
}

func (a allowance) hasPortsOf(other allowance) bool {
	return len(a.ports) == 0 || len(other.ports) > 0 && includesAll(a.ports, other.ports)
}

func (a allowance) leavesNamespace() bool {
	return a.peer == nil || a.peer.NamespaceSelector != nil || a.peer.IPBlock != nil
}

// guards returns the policies that isolate the pods in a namespace, and all that they allow.
func (n network) guards(namespace string) (policies []*networkingv1.NetworkPolicy, allowed []allowance) {
	for _, p := range n.policies[namespace] {
		if slices.Contains(p.Spec.PolicyTypes, n.direction) && workload.Matches(&p.Spec.PodSelector, n.pod) {
			policies, allowed = append(policies, p), append(allowed, allowances(p, n.direction)...)
		}
	}
	return policies, allowed
}

// admitsPod reports whether a lets the pods through when they run in namespace.
func (n network) admitsPod(a allowance, namespace string) bool {
	return a.peer == nil || n.admitsNamespace(a, namespace) && (a.peer.PodSelector == nil || workload.Matches(a.peer.PodSelector, n.pod))
}

func (n network) admitsNamespace(a allowance, namespace string) bool {
	if a.peer.NamespaceSelector == nil {
		return a.peer.IPBlock == nil && a.namespace == namespace
	}
	return workload.Matches(a.peer.NamespaceSelector, n.namespaces[namespace])
}

// covers reports whether a certainly allows all that old does.
func (n network) covers(a, old allowance) bool {
	switch {
	case !a.hasPortsOf(old):
		return false
	case a.peer == nil || old.peer == nil:
		return a.peer == nil
	case a.peer.IPBlock != nil || old.peer.IPBlock != nil:
		return equality.Semantic.DeepEqual(a.peer.IPBlock, old.peer.IPBlock)
	case !selectsAtLeast(a.peer.PodSelector, old.peer.PodSelector):
		return false
	case old.peer.NamespaceSelector == nil:
		return n.admitsNamespace(a, old.namespace)
	}
	return a.peer.NamespaceSelector != nil && selectsAtLeast(a.peer.NamespaceSelector, old.peer.NamespaceSelector)
}

// selectsAtLeast reports whether wide makes no demand that narrow does not. Nil makes none.
func selectsAtLeast(wide, narrow *metav1.LabelSelector) bool {
	wide, narrow = cmp.Or(wide, &metav1.LabelSelector{}), cmp.Or(narrow, &metav1.LabelSelector{})
	return view.HasLabels(narrow.MatchLabels, wide.MatchLabels) && includesAll(narrow.MatchExpressions, wide.MatchExpressions)
}

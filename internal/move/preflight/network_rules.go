package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// allowance is one peer and port of one rule of a NetworkPolicy. The zero value allows everything.
type allowance struct {
	// namespace is the policy's.
	namespace string
	// peer is nil for anyone, and port for any.
	peer *networkingv1.NetworkPolicyPeer
	port *networkingv1.NetworkPolicyPort
}

func allowances(p *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) []allowance {
	var all []allowance
	add := func(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) {
		for _, peer := range eachOrNil(peers) {
			for _, port := range eachOrNil(ports) {
				all = append(all, allowance{p.Namespace, peer, port})
			}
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

// eachOrNil takes an empty list for one that has only nil.
func eachOrNil[T any](list []T) []*T {
	each := make([]*T, max(1, len(list)))
	for i := range list {
		each[i] = &list[i]
	}
	return each
}

func (a allowance) hasPortsOf(other allowance) bool {
	switch {
	case a.port == nil || other.port == nil:
		return a.port == nil
	case !ptr.Equal(a.port.Protocol, other.port.Protocol):
		return false
	case a.port.Port == nil || other.port.Port == nil:
		return a.port.Port == nil
	}
	first, otherFirst := a.port.Port, other.port.Port
	return first.StrVal == otherFirst.StrVal && first.IntVal <= otherFirst.IntVal &&
		ptr.Deref(other.port.EndPort, otherFirst.IntVal) <= ptr.Deref(a.port.EndPort, first.IntVal)
}

func (a allowance) String() string {
	who := "anyone"
	if a.peer != nil && a.peer.IPBlock != nil {
		who = strings.Join(append([]string{a.peer.IPBlock.CIDR}, a.peer.IPBlock.Except...), " except ")
	} else if a.peer != nil {
		labelled := func(selector *metav1.LabelSelector, noun string) string {
			if selector.Size() == 0 {
				return "every " + noun
			}
			return noun + "s with " + metav1.FormatLabelSelector(selector)
		}
		if who = labelled(a.peer.PodSelector, "pod") + " in " + a.namespace; a.peer.NamespaceSelector != nil {
			who = labelled(a.peer.PodSelector, "pod") + " in " + labelled(a.peer.NamespaceSelector, "namespace")
		}
	}
	if a.port != nil && a.port.Port != nil {
		who += " on port " + a.port.Port.String()
	}
	if a.port != nil && a.port.EndPort != nil {
		who += fmt.Sprint(" to ", *a.port.EndPort)
	}
	return who
}

// onlyNamespace returns the one namespace in which a peer's pods can be, or "".
func (a allowance) onlyNamespace() string {
	if selector := a.peer.NamespaceSelector; selector != nil {
		return selector.MatchLabels[corev1.LabelMetadataName]
	} else if a.peer.IPBlock != nil {
		return ""
	}
	return a.namespace
}

func (a allowance) leavesNamespace() bool {
	return a.peer == nil || a.peer.NamespaceSelector != nil || a.peer.IPBlock != nil
}

// guards returns the policies that isolate the pods in a namespace, and all that they allow.
func (n network) guards(namespace string) (policies []*networkingv1.NetworkPolicy, allowed []allowance) {
	for _, p := range n.policies[namespace] {
		if slices.Contains(p.Spec.PolicyTypes, n.direction) && workload.Matches(&p.Spec.PodSelector, n.pod[namespace]) {
			policies, allowed = append(policies, p), append(allowed, allowances(p, n.direction)...)
		}
	}
	return policies, allowed
}

// admitsPod reports whether a lets the pods through when they run in namespace.
func (n network) admitsPod(a allowance, namespace string) bool {
	return n.admits(a, namespace, n.pod[namespace])
}

func (n network) admits(a allowance, namespace string, labels map[string]string) bool {
	return a.peer == nil || (a.peer.PodSelector == nil || workload.Matches(a.peer.PodSelector, labels)) && n.admitsNamespace(a, namespace)
}

func (n network) admitsNamespace(a allowance, namespace string) bool {
	if a.peer.NamespaceSelector == nil {
		return a.peer.IPBlock == nil && a.namespace == namespace
	}
	return workload.Matches(a.peer.NamespaceSelector, survey.NamespaceLabels(n.view, namespace))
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
	case a.peer.NamespaceSelector != nil && old.peer.NamespaceSelector != nil && selectsAtLeast(a.peer.NamespaceSelector, old.peer.NamespaceSelector):
		return true
	}
	return old.onlyNamespace() != "" && n.admitsNamespace(a, old.onlyNamespace())
}

// selectsAtLeast reports whether wide makes no demand that narrow does not. Nil makes none.
func selectsAtLeast(wide, narrow *metav1.LabelSelector) bool {
	wide, narrow = cmp.Or(wide, &metav1.LabelSelector{}), cmp.Or(narrow, &metav1.LabelSelector{})
	return view.HasLabels(narrow.MatchLabels, wide.MatchLabels) && includesAll(narrow.MatchExpressions, wide.MatchExpressions)
}

// Package netpolicy says whether NetworkPolicies allow a connection. It follows Kubernetes' definition for one pair
// of pods at a time, and shares no code with the product. It knows numbered TCP ports, and no pod is in an ipBlock.
package netpolicy

import (
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Pod is one end of a connection. One with an Address is a host outside the cluster, and has nothing else.
type Pod struct {
	Namespace string
	Labels    map[string]string
	Address   netip.Addr
}

// Network is a cluster's policies, and the labels of its namespaces by name.
type Network struct {
	Policies   []networkingv1.NetworkPolicy
	Namespaces map[string]map[string]string
}

// Allows reports whether both the client's egress and the server's ingress permit a connection.
func (n Network) Allows(client, server Pod, port int) bool {
	return n.permits(networkingv1.PolicyTypeEgress, client, server, port) && n.permits(networkingv1.PolicyTypeIngress, server, client, port)
}

func (n Network) permits(direction networkingv1.PolicyType, guarded, other Pod, port int) bool {
	isolated := false
	for _, policy := range n.Policies {
		if policy.Namespace != guarded.Namespace || !matches(&policy.Spec.PodSelector, guarded.Labels) || !slices.Contains(policy.Spec.PolicyTypes, direction) {
			continue
		}
		isolated = true
		for _, rule := range policy.Spec.Ingress {
			if direction == networkingv1.PolicyTypeIngress && hasPort(rule.Ports, port) && n.hasPeer(rule.From, policy.Namespace, other) {
				return true
			}
		}
		for _, rule := range policy.Spec.Egress {
			if direction == networkingv1.PolicyTypeEgress && hasPort(rule.Ports, port) && n.hasPeer(rule.To, policy.Namespace, other) {
				return true
			}
		}
	}
	return !isolated
}

func hasPort(ports []networkingv1.NetworkPolicyPort, port int) bool {
	return len(ports) == 0 || slices.ContainsFunc(ports, func(p networkingv1.NetworkPolicyPort) bool { return p.Port == nil || p.Port.IntValue() == port })
}

func (n Network) hasPeer(peers []networkingv1.NetworkPolicyPeer, own string, pod Pod) bool {
	return len(peers) == 0 || slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool {
		if pod.Address.IsValid() {
			return peer.IPBlock != nil && inBlock(peer.IPBlock, pod.Address)
		}
		inNamespace := pod.Namespace == own
		if peer.NamespaceSelector != nil {
			inNamespace = matches(peer.NamespaceSelector, n.Namespaces[pod.Namespace])
		}
		return peer.IPBlock == nil && inNamespace && (peer.PodSelector == nil || matches(peer.PodSelector, pod.Labels))
	})
}

func inBlock(block *networkingv1.IPBlock, address netip.Addr) bool {
	contains := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(address) }
	return contains(block.CIDR) && !slices.ContainsFunc(block.Except, contains)
}

func matches(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		panic(err)
	}
	return parsed.Matches(labels.Set(set))
}

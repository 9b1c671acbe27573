package carry

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

var networkPolicyKind = networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy")

type (
	policySpec = networkingv1.NetworkPolicySpec
	peer       = networkingv1.NetworkPolicyPeer
)

// networkPolicies lets the same pods talk, in whichever namespace the moving ones are. Policies only add to each
// other, so the originals need no change.
func (t *translator) networkPolicies() {
	t.defaultDeny()
	for _, source := range t.allOriginals(networkPolicyKind) {
		original := view.Shared[*networkingv1.NetworkPolicy](source)
		if original.Namespace == t.from {
			groups := t.narrowed(&original.Spec.PodSelector)
			for _, g := range groups {
				t.guardNewPods(source, original, g, g.nameAmong(groups, original.Name))
			}
		}
		t.addBeside(translation{
			source: source, bridging: original.Namespace == t.from,
			does: fmt.Sprintf("lets through the pods in %s that %s lets through from %s", t.to, view.Name(source), t.from),
		}, beside(source, t.to), withPeers(&original.Spec, false, func(old peer) []peer { return t.newPeers(original.Namespace, old) }))
	}
}

// defaultDeny isolates whatever comes to a new namespace, in each direction in which the old one isolates all its pods.
func (t *translator) defaultDeny() {
	deny := &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: t.to, Name: workload.DefaultDeny}}
	var first *view.Object
	for _, source := range t.originals(networkPolicyKind, t.from) {
		if spec := view.Shared[*networkingv1.NetworkPolicy](source).Spec; spec.PodSelector.Size() == 0 {
			first, deny.Spec.PolicyTypes = cmp.Or(first, source), sets.List(sets.New(deny.Spec.PolicyTypes...).Insert(spec.PolicyTypes...))
		}
	}
	if first != nil && copies.CreatesNamespace(t.State) {
		t.founding = []translation{{source: first, object: view.Unstructured(deny), carrier: t.carrier, does: "isolates every pod in " + t.to + ", as in " + t.from}}
	}
}

// guardNewPods makes two policies of one. The peers that meant "this namespace" go in the second, which names the old one.
func (t *translator) guardNewPods(source *view.Object, original *networkingv1.NetworkPolicy, g group, name string) {
	spec := original.Spec
	spec.PodSelector = g.selector
	own := withPeers(&spec, true, func(old peer) []peer {
		if isLocal(old) {
			return t.newPeers(t.from, old)
		}
		return append([]peer{old}, t.newPeers(t.from, old)...)
	})
	own.PolicyTypes = spec.PolicyTypes
	copied := t.copyOf(source)
	copied.SetName(name)
	view.Through(copied, func(copied *networkingv1.NetworkPolicy) { copied.Spec = own })
	metadata := beside(copied, t.from)
	t.add(translation{source: source, object: copied, does: fmt.Sprintf("guards %s as %s does", namesOf(g.pods), view.Name(source))})

	t.addBeside(translation{source: source, bridging: true, does: fmt.Sprintf("lets through the pods in %s that %s does", t.from, view.Name(source))},
		metadata, withPeers(&spec, false, func(old peer) []peer {
			if !isLocal(old) {
				return nil
			}
			return []peer{{NamespaceSelector: only(t.from), PodSelector: old.PodSelector}}
		}))
}

func (t *translator) addBeside(translated translation, metadata metav1.ObjectMeta, spec policySpec) {
	if len(spec.PolicyTypes) > 0 {
		translated.object = view.Unstructured(&networkingv1.NetworkPolicy{ObjectMeta: metadata, Spec: spec})
		t.add(translated)
	}
}

// newPeers returns the moving pods that a peer, in a policy of the given namespace, matches only on the old side.
func (t *translator) newPeers(namespace string, old peer) (peers []peer) {
	reaches := func(other string) bool {
		if old.NamespaceSelector == nil {
			return isLocal(old) && namespace == other
		}
		return workload.Matches(old.NamespaceSelector, survey.NamespaceLabels(t.View.IgnoringRefusals(), other))
	}
	if reaches(t.from) && !reaches(t.to) {
		for _, g := range t.narrowed(old.PodSelector) {
			peers = append(peers, peer{NamespaceSelector: only(t.to), PodSelector: &g.selector})
		}
	}
	return peers
}

func isLocal(p peer) bool { return p.NamespaceSelector == nil && p.IPBlock == nil }

func only(namespace string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
}

// withPeers replaces each peer, and has a policy type for each direction that is left with a rule. A rule without
// peers allows everyone. So one that loses all its peers is dropped, and one that had none stays only with keepOpen.
func withPeers(spec *policySpec, keepOpen bool, replace func(peer) []peer) policySpec {
	translated := func(direction networkingv1.PolicyType, old []peer) (peers []peer, keep bool) {
		for _, p := range old {
			peers = append(peers, replace(p)...)
		}
		return peers, slices.Contains(spec.PolicyTypes, direction) && (len(peers) > 0 || len(old) == 0 && keepOpen)
	}
	result := policySpec{PodSelector: spec.PodSelector}
	for _, rule := range spec.Ingress {
		if peers, keep := translated(networkingv1.PolicyTypeIngress, rule.From); keep {
			result.Ingress = append(result.Ingress, networkingv1.NetworkPolicyIngressRule{Ports: rule.Ports, From: peers})
			result.PolicyTypes = append(result.PolicyTypes, networkingv1.PolicyTypeIngress)
		}
	}
	for _, rule := range spec.Egress {
		if peers, keep := translated(networkingv1.PolicyTypeEgress, rule.To); keep {
			result.Egress = append(result.Egress, networkingv1.NetworkPolicyEgressRule{Ports: rule.Ports, To: peers})
			result.PolicyTypes = append(result.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	result.PolicyTypes = slices.Compact(result.PolicyTypes)
	return result
}

// joinedByPolicy names pods in the old namespace that a bridging policy guards, or lets through.
func (r *removal) joinedByPolicy(object *view.Object) string {
	policy := view.As[*networkingv1.NetworkPolicy](object)
	if policy.Namespace == r.Journal.From {
		return r.stayingPods(&policy.Spec.PodSelector)
	}
	first := ""
	withPeers(&policy.Spec, false, func(p peer) []peer {
		first = cmp.Or(first, r.stayingPods(p.PodSelector))
		return nil
	})
	return first
}

package letin

import (
	"iter"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/internal/shared/overlap"
	"example.com/handover/policy"
)

const kindListenerSet = "ListenerSet"

// listenerSetsOf returns those among a route's parents. TCP and UDP routes have no host, which is all that a listener claims.
func listenerSetsOf(object client.Object) (sets []overlap.ID) {
	var parents []gatewayv1.ParentReference
	switch route := object.(type) {
	case *gatewayv1.HTTPRoute:
		parents = route.Spec.ParentRefs
	case *gatewayv1.GRPCRoute:
		parents = route.Spec.ParentRefs
	case *gatewayv1.TLSRoute:
		parents = route.Spec.ParentRefs
	}
	for _, parent := range parents {
		if ptr.Deref(parent.Kind, "") == kindListenerSet {
			namespace := ptr.Deref(parent.Namespace, gatewayv1.Namespace(object.GetNamespace()))
			sets = append(sets, overlap.ID{Kind: kindListenerSet, Ref: policy.Ref{Namespace: string(namespace), Name: string(parent.Name)}})
		}
	}
	return sets
}

// servedThrough yields the routes of a ListenerSet, with each of their claims within a host.
func (s *scan) servedThrough(set overlap.ID, host string) iter.Seq2[overlap.ID, policy.Route] {
	return func(yield func(overlap.ID, policy.Route) bool) {
		for _, route := range s.attached[set] {
			for _, claim := range s.claimsOf(route) {
				if covers(host, claim.Host) && !yield(route, claim) {
					return
				}
			}
		}
	}
}

// servesBeyond reports whether a listener with a wide host has a route for a host that the holder would not take over.
func (s *scan) servesBeyond(set overlap.ID, host string, holder overlap.ID) bool {
	for _, served := range s.servedThrough(set, host) {
		if !slices.ContainsFunc(s.claimsOf(holder), func(held policy.Route) bool { return covers(held.Host, served.Host) }) {
			return true
		}
	}
	return false
}

// covers reports whether wide names every host that narrow does.
func covers(wide, narrow string) bool {
	return wide == "" || wide == narrow || strings.HasPrefix(wide, "*.") && strings.HasSuffix(narrow, wide[1:])
}

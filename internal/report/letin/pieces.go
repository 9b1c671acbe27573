package letin

import (
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// piece is the least part of an object that claims anything: a path of an Ingress, a listener of a ListenerSet, or
// one match of a route on one hostname and one parent.
type piece struct {
	// alone is the object with nothing but this piece.
	alone client.Object
	// entries are JSON pointers into the spec. Removing any one of them removes the piece.
	entries []string
	// mayBeVoid is set if the piece does nothing unless it claims something.
	mayBeVoid bool

	void, removable bool
	shared          []Route
	stays           string
}

// cut narrows an object to one entry of a list.
type cut struct {
	entries []string
	apply   func()
}

// piecesOf returns the pieces in the order of the spec.
func piecesOf(object client.Object) []piece {
	switch whole := object.DeepCopyObject().(type) {
	case *networkingv1.Ingress:
		return ingressPieces(whole)
	case *gatewayv1.ListenerSet:
		return listenerPieces(whole)
	case *gatewayv1.HTTPRoute:
		return routePieces(whole, &whole.Spec.ParentRefs, &whole.Spec.Hostnames,
			ruleCuts(&whole.Spec.Rules, func(rule *gatewayv1.HTTPRouteRule) *[]gatewayv1.HTTPRouteMatch { return &rule.Matches }))
	case *gatewayv1.GRPCRoute:
		return routePieces(whole, &whole.Spec.ParentRefs, &whole.Spec.Hostnames,
			ruleCuts(&whole.Spec.Rules, func(rule *gatewayv1.GRPCRouteRule) *[]gatewayv1.GRPCRouteMatch { return &rule.Matches }))
	case *gatewayv1.TLSRoute:
		return routePieces(whole, &whole.Spec.ParentRefs, &whole.Spec.Hostnames, uncut())
	case *gatewayv1.TCPRoute:
		return routePieces(whole, &whole.Spec.ParentRefs, new([]gatewayv1.Hostname), uncut())
	case *gatewayv1.UDPRoute:
		return routePieces(whole, &whole.Spec.ParentRefs, new([]gatewayv1.Hostname), uncut())
	}
	return nil
}

func ingressPieces(ingress *networkingv1.Ingress) (pieces []piece) {
	for _, rule := range cuts(&ingress.Spec.Rules, "/spec/rules") {
		rule.apply()
		paths := uncut()
		if len(ingress.Spec.Rules) > 0 && ingress.Spec.Rules[0].HTTP != nil {
			paths = cuts(&ingress.Spec.Rules[0].HTTP.Paths, rule.entries[0]+"/http/paths")
		}
		for _, path := range paths {
			path.apply()
			pieces = append(pieces, piece{alone: ingress.DeepCopy(), entries: slices.Concat(rule.entries, path.entries)})
		}
	}
	return pieces
}

func listenerPieces(set *gatewayv1.ListenerSet) (pieces []piece) {
	for _, listener := range cuts(&set.Spec.Listeners, "/spec/listeners") {
		listener.apply()
		pieces = append(pieces, piece{alone: set.DeepCopy(), entries: listener.entries})
	}
	return pieces
}

func routePieces(route client.Object, parents *[]gatewayv1.ParentReference, hostnames *[]gatewayv1.Hostname, matches []cut) (pieces []piece) {
	hosts := cuts(hostnames, "/spec/hostnames")
	for _, parent := range cuts(parents, "/spec/parentRefs") {
		parent.apply()
		// A mesh's parent claims nothing, and still routes.
		ofGateway := len(*parents) > 0 && ptr.Deref((*parents)[0].Group, gatewayv1.GroupName) == gatewayv1.GroupName
		for _, host := range hosts {
			host.apply()
			for _, match := range matches {
				match.apply()
				pieces = append(pieces, piece{
					alone: route.DeepCopyObject().(client.Object), entries: slices.Concat(parent.entries, host.entries, match.entries), mayBeVoid: ofGateway,
				})
			}
		}
	}
	return pieces
}

func ruleCuts[Rule, Match any](rules *[]Rule, matchesOf func(*Rule) *[]Match) (all []cut) {
	if len(*rules) == 0 {
		return uncut()
	}
	for i, rule := range cuts(rules, "/spec/rules") {
		for _, match := range cuts(matchesOf(&(*rules)[i]), rule.entries[0]+"/matches") {
			all = append(all, cut{slices.Concat(rule.entries, match.entries), func() { rule.apply(); match.apply() }})
		}
	}
	return all
}

// cuts returns one cut for each entry of a list. An empty list is one piece, with no entry to remove.
func cuts[T any](list *[]T, pointer string) (all []cut) {
	whole := *list
	if len(whole) == 0 {
		return uncut()
	}
	for i := range whole {
		all = append(all, cut{[]string{fmt.Sprint(pointer, "/", i)}, func() { *list = whole[i : i+1] }})
	}
	return all
}

func uncut() []cut { return []cut{{apply: func() {}}} }

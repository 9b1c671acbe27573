// Package gateway moves Gateway API routes. The old route sends more and more of its requests to the new Services,
// by weight. Only then does the new namespace get a route, so it does not matter which of the two a gateway prefers.
package gateway

import (
	"slices"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/policy"
)

// AcceptStaying is what --accept takes to leave the routes where they are.
const AcceptStaying = "gateway-route"

// HoldException returns the edit that gets an exception for Claims, and for what Ingresses need.
type HoldException func(*stage.State, stage.Direction) stage.Edit

// Holders includes a route on the other side of the move that has one of the Services as a backend.
func Holders(s *stage.State, namespace string, services ...string) (holders []view.Key) {
	var wanted []target
	for _, name := range services {
		wanted = append(wanted, target{kind: "Service", namespace: namespace, name: name})
	}
	for _, side := range []string{s.Journal.From, s.Journal.To} {
		for _, kind := range gatewayapi.Routes() {
			v := viewFor(s, kind)
			for _, route := range workload.Indexed(v, view.Key{Kind: served(v, kind), Namespace: side}, "backends", backendTargets, wanted...) {
				holders = append(holders, view.KeyOf(route))
			}
		}
	}
	return holders
}

func backendTargets(route *view.Object) (targets []target) {
	for _, rule := range rulesOf(route) {
		for _, ref := range backendsOf(rule) {
			targets = append(targets, targetOf(ref, route.GetNamespace()))
		}
	}
	return targets
}

// Claims returns the hosts and paths that the namespace which takes the traffic will hold beside the other.
func Claims(s *stage.State, d stage.Direction) (claims []policy.Route) {
	if d == stage.Onward {
		for _, p := range placements(s) {
			claims = append(claims, claimsOf(s.View, p.wanted)...)
		}
		return claims
	}
	isVouchedFor := cameFromOld(s)
	for _, entry := range s.Journal.Routes {
		if current := find(s, entry.Kind, s.Journal.To, entry.NewName); isVouchedFor(current) {
			claims = append(claims, claimsOf(s.View.IgnoringRefusals(), carried(current, newSide(s), s.Journal.From))...)
		}
	}
	return claims
}

// Rivals returns the routes in the new namespace that still hold the move's rules, after a rollback.
func Rivals(s *stage.State) (rivals []view.Key) {
	for _, entry := range s.Journal.Routes {
		if route := find(s, entry.Kind, s.Journal.To, entry.NewName); newSide(s).serve(route) {
			rivals = append(rivals, view.KeyOf(route))
		}
	}
	return rivals
}

// Moves reports whether a route moves with the Services of its own namespace that have these names, and what its
// copy is called if none is there yet.
func Moves(route *view.Object, services ...string) (newName string, moves bool) {
	moving := backends{route.GetNamespace(), services}
	if !moving.serve(route) || !onGatewaysOnly(route) {
		return "", false
	}
	return nameOfCopy(route, moving), true
}

// AfterMove returns what the rules would read of a moving route's copy, and of what is left of the route, which may claim nothing.
func AfterMove(route *view.Object, to string, services ...string) (copied, left *policy.GatewayObject) {
	moving := backends{route.GetNamespace(), services}
	taken := carried(route, moving, to)
	taken.SetName(nameOfCopy(route, moving))
	_, rest := moving.split(route)
	remains := withRules(route.DeepCopy(), rest)
	if len(rest) == 0 {
		tree.Set(specOf(remains), nil, "parentRefs")
	}
	return AsRulesRead(taken), AsRulesRead(remains)
}

// Stays reports whether some part of a route will still name one of the Services once they have moved.
func Stays(route *view.Object, namespace string, services ...string) bool {
	moving, left := backends{namespace, services}, rulesOf(route)
	if route.GetNamespace() == namespace && onGatewaysOnly(route) {
		_, left = moving.split(route)
	}
	return slices.ContainsFunc(referencesOf(left...), func(ref node) bool { return moving.has(ref, route.GetNamespace()) })
}

package policy

import (
	"iter"
	"slices"
)

// routeFacts are what duplicate-route and route-takeover read, of a route, a ListenerSet or an Ingress.
type routeFacts struct {
	Claims []contestedClaim `json:"claims"`
	// Unfinished lists the rules for which there was too much to compare.
	Unfinished []Rule `json:"unfinished"`
}

// contestedClaim is a claim that a write adds, or only repoints, with the claims near it.
type contestedClaim struct {
	Claim      gatewayClaim     `json:"claim"`
	Repointed  bool             `json:"repointed"`
	Neighbours []routeNeighbour `json:"neighbours"`
}

type routeNeighbour struct {
	holderFact
	Claim gatewayClaim `json:"claim"`
}

// change is what a write does to an object's claims.
type change struct{ earlier, added, repointed []claimGroup }

// RouteFacts returns the facts about writing a Gateway API route or a ListenerSet in a Namespace. For a new one, previous is nil.
func (x *Index) RouteFacts(settings Settings, namespace Namespace, route, previous *GatewayObject) Facts {
	x.fileIngresses()
	x.mu.RLock()
	defer x.mu.RUnlock()
	facts := Facts{review: review{Kind: kindIngress, Claims: []claim{}}} // those of any write that is unopposed
	if settings.judgesRoutes(ModeWarn, ModeEnforce) {
		facts.routes = x.contest(settings, writer{route.id(), namespace, route.consent}, x.routeChange(route, previous, namespace))
	}
	return facts
}

// ingressAmongRoutes returns nil if nothing on its data plane is near the routes that an Ingress adds or repoints.
func (x *Index) ingressAmongRoutes(settings Settings, w writer, ingress, previous *Ingress, repointed []Route) *review {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if !x.gateways.hasIngresses {
		return nil
	}
	c := change{
		added:     x.ingressClaims(settings, ingress.contending(previous), ingress.router),
		repointed: x.ingressClaims(settings, repointed, ingress.router),
	}
	if previous != nil {
		c.earlier = x.ingressClaims(settings, previous.Routes, previous.router)
	}
	return x.contest(settings, w, c)
}

// contest returns nil if no other namespace has anything near the changed claims.
func (x *Index) contest(settings Settings, w writer, c change) *review {
	facts := newComparison(x, settings, w, c.added).run(c.earlier)
	// No crowd may keep a backend from being changed, so it does not matter whether this comparison finishes.
	for _, kept := range newComparison(x, settings, w, c.repointed).run(c.earlier).Claims {
		kept.Repointed = true
		facts.Claims = append(facts.Claims, kept)
	}
	if len(facts.Claims) == 0 && len(facts.Unfinished) == 0 {
		return nil
	}
	return &review{Kind: "Route", Namespace: w.namespace.fact(), Routes: facts}
}

// judgesRoutes reports whether either rule on routes is in one of the modes.
func (s Settings) judgesRoutes(modes ...Mode) bool {
	return slices.Contains(modes, s.Rules[RuleDuplicateRoute]) || slices.Contains(modes, s.Rules[RuleRouteTakeover])
}

// RouteClaims yields the hosts and paths that a route or ListenerSet holds through the index's Gateways, with the Gateway as the class.
func (x *Index) RouteClaims(namespace Namespace, route *GatewayObject) iter.Seq[Route] {
	x.mu.RLock()
	groups := x.routeClaims(route, namespace)
	x.mu.RUnlock()
	return func(yield func(Route) bool) {
		seen := map[[2]string]bool{}
		for _, group := range groups {
			at := [2]string{group.Parent, group.Host}
			if seen[at] {
				continue
			}
			seen[at] = true
			for _, match := range group.matches {
				if !yield(Route{Class: group.Parent, Host: group.Host, Path: match.Path, Match: match.Match, Backend: match.Backend}) {
					return
				}
			}
		}
	}
}

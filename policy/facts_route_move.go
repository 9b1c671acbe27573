package policy

import "slices"

// mostDropped bounds the claims that one write is refused for.
const mostDropped = 64

// RouteStep is a write to a Gateway API route that is marked moving-to.
type RouteStep struct {
	// Before and After are the route, which lives in Namespace. After is nil for a deletion.
	Before, After *GatewayObject
	Namespace     Namespace
	// Successors are the routes of the same kind in Target, the Namespace that the mark names.
	Successors []*GatewayObject
	Target     Namespace
	// Ready reports whether a Service has a ready endpoint.
	Ready func(service Ref) bool
	// StandsIn, which may be nil, reports whether one without any answers as well as the Service that it replaces.
	StandsIn func(service, replaced Ref) bool
}

// routeStepFacts are the input of rego/lib/move_order_route.rego.
type routeStepFacts struct {
	Object  Ref            `json:"object"`
	Target  string         `json:"target"`
	Dropped []droppedClaim `json:"dropped"`
}

type droppedClaim struct {
	Claim      gatewayClaim     `json:"claim"`
	Successors []successorClaim `json:"successors"`
}

type successorClaim struct {
	Claim gatewayClaim `json:"claim"`
	// Unready are its Services that have no ready endpoint.
	Unready []Ref `json:"unready"`
	// Answers is false if it leads nowhere, and the dropped claim led somewhere.
	Answers bool `json:"answers"`

	served bool
}

// RouteStepFacts returns the facts about a step of a route's move. The index supplies only the Gateways.
func (x *Index) RouteStepFacts(settings Settings, step RouteStep) Facts {
	x.mu.RLock()
	dropped, held := x.claimsBeyond(step.Before, step.After, step.Namespace), map[string][]claimGroup{}
	for _, successor := range step.Successors {
		for _, group := range x.routeClaims(successor, step.Target) {
			held[group.Host] = append(held[group.Host], group)
		}
	}
	planes := newComparison(x, settings, writer{}, dropped).planes
	x.mu.RUnlock()

	facts := &routeStepFacts{Object: step.Before.Ref, Target: step.Target.Name, Dropped: []droppedClaim{}}
	for _, group := range dropped {
		for _, match := range group.matches {
			successors := step.successors(group, match, held[group.Host], planes[group.Parent])
			// A wide route would swamp the rules with claims that are plainly safe to give up.
			if len(facts.Dropped) < mostDropped && !slices.ContainsFunc(successors, func(s successorClaim) bool { return s.served }) {
				facts.Dropped = append(facts.Dropped, droppedClaim{group.claim(match), successors})
			}
		}
	}
	return Facts{review: review{Kind: "RouteMove", RouteStep: facts}}
}

func (s RouteStep) successors(dropped claimGroup, match *requestMatch, groups []claimGroup, plane []string) []successorClaim {
	successors := []successorClaim{}
	for _, group := range groups {
		if !dropped.sharesListener(group.site) || !slices.Contains(plane, group.Parent) && !slices.Contains(plane, group.Class) {
			continue
		}
		for _, held := range matchesWhere(group, match.mayEqual) {
			unready := slices.DeleteFunc(append([]Ref{}, held.backends...), func(service Ref) bool {
				return s.Ready(service) || s.StandsIn != nil && slices.ContainsFunc(match.backends, func(replaced Ref) bool {
					return (replaced.Name == service.Name || len(match.backends) == 1) && s.StandsIn(service, replaced)
				})
			})
			answers := held.answers || !match.answers
			same := group.site == dropped.site && held.Match == match.Match && held.Path == match.Path
			successors = append(successors, successorClaim{group.claim(held), unready, answers, same && answers && len(unready) == 0})
		}
	}
	return successors
}

package policy

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// namespacesShown is how many namespaces in the way of one route are named, beyond the exception's peers.
	namespacesShown = 16
	// searchSteps bounds the nearby routes that one write may meet, and so its time and memory.
	searchSteps = 10 * MaxRoutes
	// maxRouteText bounds the text of an Ingress's routes, in which one long path counts again for each alias.
	maxRouteText = 4 << 20
)

// claim is a route that a write adds or repoints, with the routes near it.
type claim struct {
	Route      Route       `json:"route"`
	Previous   []Route     `json:"previous,omitempty"`
	Repointed  bool        `json:"repointed"`
	Neighbours []neighbour `json:"neighbours"`
	// deniable is whether another namespace has a route where an enforced rule looks.
	deniable bool
}

type neighbour struct {
	holderFact
	Route Route `json:"route"`
}

// IngressFacts returns the facts about writing an Ingress in a Namespace. For a new one, previous is nil.
func (x *Index) IngressFacts(settings Settings, namespace Namespace, ingress, previous *Ingress) Facts {
	if err := ingress.withinLimits(); err != nil {
		return Facts{err: err}
	}
	w := writer{objectID{kindIngress, ingress.Ref}, namespace, ingress.consent}
	earlier, repointed := map[Place][]Route{}, ingress.repointed(previous)
	// One namespace more than the exception lists is enough to find any that it does not cover.
	search := x.routes.newSearch(ingress.Ref)
	search.namespaces += namespace.mostPeers()
	onHost := map[string][]Route{}
	if previous != nil {
		for _, route := range previous.Routes {
			earlier[route.Place()], onHost[route.Host] = append(earlier[route.Place()], route), append(onHost[route.Host], route)
		}
	}

	places := map[Place]bool{}
	for _, route := range ingress.Routes {
		places[route.Place()] = true
	}

	added := ingress.AddedRoutes(previous)
	kept := routesWhere(ingress.Routes, repointed, added)
	claims, harmless := []claim{}, []claim{}
	for i, route := range slices.Concat(added, kept) {
		found := claim{Route: route, Previous: earlier[route.Place()], Repointed: repointed(route)}
		if found.Neighbours, found.deniable = x.neighbours(route, settings, search, w, found.Previous == nil, places); found.Neighbours != nil {
			found.Neighbours = append(found.Neighbours, earlierAround(route, ingress.Ref, onHost[route.Host])...)
		}
		if found.deniable {
			claims = append(claims, found)
		} else if found.Neighbours != nil {
			harmless = append(harmless, found)
		}
		if search.steps < 0 && i < len(added) {
			return Facts{err: fmt.Errorf("%w: those of Ingress %s meet more than %d others; split it, or name its class",
				ErrTooManyRoutes, ingress.Ref, searchSteps)}
		}
	}
	claims = append(claims, harmless...)
	facts := Facts{review: review{Kind: kindIngress, Claims: claims}}
	facts.routes = x.ingressAmongRoutes(settings, w, ingress, previous, kept)
	if len(claims) > 0 {
		facts.review.Namespace = namespace.fact()
	}
	return facts
}

// earlierAround returns those of an Ingress's earlier routes on a host that may get a route's requests already,
// and for a challenge a few others. The index may hold another version of the Ingress.
func earlierAround(route Route, ingress Ref, earlier []Route) (around []neighbour) {
	for _, held := range earlier {
		if strings.HasPrefix(route.Path, held.Place().Path) || strings.HasPrefix(route.Path, challengeRoot) && len(around) < namespacesShown {
			around = append(around, neighbour{holderFact{Ref: ingress}, held})
		}
	}
	return around
}

// routesWhere returns the routes that pass the test, apart from some, which are in the same order.
func routesWhere(routes []Route, test func(Route) bool, apartFrom []Route) (passed []Route) {
	for _, route := range routes {
		if len(apartFrom) > 0 && route == apartFrom[0] {
			apartFrom = apartFrom[1:]
		} else if test(route) {
			passed = append(passed, route)
		}
	}
	return passed
}

func (i *Ingress) withinLimits() error {
	if len(i.Routes) > MaxRoutes {
		return fmt.Errorf("%w: Ingress %s claims more than %d (paths, times classes, times server aliases); split it",
			ErrTooManyRoutes, i.Ref, MaxRoutes)
	}
	text := 0
	for _, route := range i.Routes {
		text += route.textSize()
	}
	if text > maxRouteText {
		return fmt.Errorf("%w: the classes, hosts and paths of those of Ingress %s come to more than %d MiB; split it",
			ErrTooManyRoutes, i.Ref, maxRouteText>>20)
	}
	return nil
}

// neighbours returns the routes near this one, or none if no other namespace has any.
// It locks the index for one route at a time, so that a wide write holds up no other.
func (x *Index) neighbours(route Route, settings Settings, search *search, w writer, isNew bool, claimed map[Place]bool) (found []neighbour, deniable bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	keep := func(held holding) {
		near := neighbour{x.holderFact(objectID{kindIngress, held.owner.Ref}, held.owner.consent, w), *held.route}
		near.Route.Host = held.place.Host // a grid's paths have none
		found = append(found, near)
	}
	if x.allUnsettled {
		search.namespaces, search.ingresses = searchSteps, searchSteps
	}
	var sorts []holding
	classes := classesNear(route.Class, settings)
	// The surroundings for a takeover include those for a duplicate.
	for place := range route.Surroundings(RuleIngressTakeover, settings.IngressScope) {
		sorts = slices.AppendSeq(sorts, search.sorts(place, classes))
	}
	if x.byCharacter > 0 {
		sorts = append(sorts, search.sortsByCharacter(route, classes)...)
	}
	// However many groups there are, a route on a load balancer of its own meets only its own group's.
	apart := route.Host == "" && slices.Contains(settings.DedicatedLoadBalancerClasses, route.Class)
	for _, first := range sorts {
		if before := len(found); search.steps >= 0 && (!apart || first.route.Group == route.Group) {
			search.visitOthers(first, keep)
			deniable = deniable || len(found) > before && enforcedAt(first.place, route, settings)
		}
	}
	if isNew && settings.Rules[RuleIngressTakeover] != ModeOff {
		search.visitInside(route, func(held holding) {
			// A route that the writer claims too is more than surrounded, and has a finding of its own.
			if !claimed[Route{Host: held.place.Host, Path: held.route.Path}.Place()] && !x.isUnsettled(objectID{kindIngress, held.owner.Ref}) {
				keep(held)
			}
		})
	}
	if len(found) == 0 {
		return nil, false
	}
	for _, first := range sorts {
		search.visitOwn(first, keep)
	}
	return found, deniable
}

func (s *search) sortsByCharacter(route Route, classes []string) (sorts []holding) {
	for place := range route.stems() {
		for first := range s.sorts(place, classes) {
			if first.route.ByCharacter {
				sorts = append(sorts, first)
			}
		}
	}
	return sorts
}

// enforcedAt reports whether a route at a place in this one's surroundings could get it denied.
func enforcedAt(place Place, route Route, settings Settings) bool {
	if settings.Rules[RuleIngressTakeover] == ModeEnforce {
		return true
	}
	return settings.Rules[RuleDuplicateIngress] == ModeEnforce &&
		slices.Contains(slices.Collect(route.Surroundings(RuleDuplicateIngress, settings.IngressScope)), place)
}

// classesNear returns the prefixes of the sorts whose class could meet this one.
func classesNear(class string, settings Settings) []string {
	if class == "" {
		return []string{""}
	}
	prefixes := []string{classEnd, class + classEnd}
	for _, group := range settings.SameControllerClasses {
		if slices.Contains(group, class) {
			for _, other := range group {
				prefixes = append(prefixes, other+classEnd)
			}
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

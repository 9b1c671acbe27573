package policy

import (
	"fmt"
	"slices"
)

const (
	// namespacesShown is how many namespaces in the way of one route are named, beyond the exception's peers.
	namespacesShown = 16
	// searchSteps bounds the nearby routes that one write may meet, and so its time and memory.
	searchSteps = 10 * MaxRoutes
	// maxRouteText bounds the text of an Ingress's routes, in which one long path counts again for each alias.
	maxRouteText = 4 << 20
)

// claim is a route that a write adds, with the routes near it.
type claim struct {
	Route      Route       `json:"route"`
	Previous   []Route     `json:"previous,omitempty"`
	Neighbours []neighbour `json:"neighbours"`
	// deniable is whether another namespace has a route where an enforced rule looks.
	deniable bool
}

type neighbour struct {
	Ref
	Contact string `json:"contact"`
	Route   Route  `json:"route"`
}

// IngressFacts returns the facts about writing an Ingress in a Namespace. For a new one, previous is nil.
func (x *Index) IngressFacts(settings Settings, namespace Namespace, ingress, previous *Ingress) Facts {
	if err := ingress.withinLimits(); err != nil {
		return Facts{err: err}
	}
	added := ingress.AddedRoutes(previous)
	earlier := map[Place][]Route{}
	if previous != nil && len(added) > 0 {
		for _, route := range previous.Routes {
			earlier[route.Place()] = append(earlier[route.Place()], route)
		}
	}
	// One namespace more than the exception lists is enough to find any that it does not cover.
	search := x.routes.newSearch(ingress.Namespace)
	search.namespaces += namespace.mostPeers()
	if previous == nil {
		search.skip = ingress.Ref
	}

	claims, harmless := []claim{}, []claim{}
	for _, route := range added {
		switch neighbours, deniable := x.neighbours(route, settings, search); {
		case deniable:
			claims = append(claims, claim{route, earlier[route.Place()], neighbours, true})
		case len(neighbours) > 0:
			harmless = append(harmless, claim{route, earlier[route.Place()], neighbours, false})
		}
		if search.steps < 0 {
			return Facts{err: fmt.Errorf("%w: those of Ingress %s meet more than %d others; split it, or name its class",
				ErrTooManyRoutes, ingress.Ref, searchSteps)}
		}
	}
	claims = append(claims, harmless...)
	facts := Facts{review: review{Kind: "Ingress", Claims: claims}}
	facts.routes = x.ingressAmongRoutes(settings, namespace, ingress.Ref, added, previous)
	if len(claims) > 0 {
		facts.review.Namespace = namespace.fact()
	}
	return facts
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
func (x *Index) neighbours(route Route, settings Settings, search *search) (found []neighbour, deniable bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	keep := func(held holding) {
		near := neighbour{held.owner.Ref, x.namespaces[held.owner.Namespace].Contact, *held.route}
		near.Route.Host = held.place.Host // a grid's paths have none
		found = append(found, near)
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

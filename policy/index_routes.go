package policy

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	"github.com/tidwall/btree"
)

const classEnd = "\x00"

// holding says that part of an Ingress has a route at a place.
type holding struct {
	place Place
	// sort starts with the class, and is equal for routes that the rules cannot tell apart at this place.
	sort  string
	owner *part
	route *Route
}

// holdings are ordered by place, sort, namespace and name, so that a sample of any place
// takes a few seeks however many Ingresses crowd there.
type holdings struct{ *btree.BTreeG[holding] }

// routeTree holds every route. A grid has a route wherever it has both the host and the path.
type routeTree struct {
	single holdings
	// gridHosts have only a host and an owner, and gridPaths have no host.
	gridHosts, gridPaths holdings
}

func newRouteTree() routeTree {
	empty := func() holdings { return holdings{btree.NewBTreeGOptions(holdingLess, btree.Options{NoLocks: true})} }
	return routeTree{empty(), empty(), empty()}
}

func holdingLess(a, b holding) bool {
	if a.place.Host != b.place.Host {
		return hostLess(a.place.Host, b.place.Host)
	}
	if a.place.WholeHost != b.place.WholeHost {
		return a.place.WholeHost
	}
	if order := strings.Compare(a.place.Path, b.place.Path); order != 0 {
		return order < 0
	}
	if order := strings.Compare(a.sort, b.sort); order != 0 {
		return order < 0
	}
	return cmp.Or(a.owner.Compare(b.owner.Ref), a.owner.number-b.owner.number) < 0
}

// hostLess keeps the hosts under one wildcard together.
func hostLess(a, b string) bool {
	if order := strings.Compare(domainOf(a), domainOf(b)); order != 0 {
		return order < 0
	}
	return a < b
}

// domainOf returns a host from its first dot on.
func domainOf(host string) string { return host[max(strings.IndexByte(host, '.'), 0):] }

// traits spells what a controller's profile has added to the route. It is empty for most.
func (r *Route) traits() (traits string) {
	if r.ByCharacter {
		traits += " by character"
	}
	if r.Master {
		traits += " master"
	}
	if r.Minion {
		traits += " minion"
	}
	if r.Group != "" {
		traits += " in " + r.Group
	}
	return traits
}

func (t routeTree) add(ingress *packed)    { t.eachHolding(ingress, holdings.Set) }
func (t routeTree) remove(ingress *packed) { t.eachHolding(ingress, holdings.Delete) }

// eachHolding goes backwards, so that the first route written is the one that stands for its sort.
func (t routeTree) eachHolding(ingress *packed, apply func(holdings, holding) (holding, bool)) {
	hold := func(tree holdings, owner *part, route *Route) {
		place, role := route.Place(), "serves"
		if strings.HasPrefix(route.Path+"/", challengeRoot+"/") {
			role = "solves"
		}
		spelling, traits := string(route.Match)+route.Path[len(place.Path):], route.traits()
		// A sample of one sort stands for all of it, so holders that consent differently are of different sorts.
		if owner.consent != nil {
			traits += " sharing " + owner.consent.digest
		}
		apply(tree, holding{place, unique.Make(route.Class + classEnd + spelling + traits).Value(), owner, route})
		apply(tree, holding{Place{Host: route.Host, WholeHost: true}, unique.Make(route.Class + classEnd + role + traits).Value(), owner, route})
	}
	for i := range slices.Backward(ingress.single) {
		hold(t.single, &ingress.part, &ingress.single[i])
	}
	if ingress.factors == nil {
		return
	}
	for _, grid := range ingress.grids {
		for _, host := range grid.hosts {
			apply(t.gridHosts, holding{place: Place{Host: host, WholeHost: true}, owner: &grid.part})
		}
		for _, path := range slices.Backward(grid.paths) {
			hold(t.gridPaths, &grid.part, path)
		}
	}
}

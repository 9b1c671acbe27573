package policy

import (
	"fmt"
	"slices"
)

// routeChange compares a route's claims with those of its previous version, which may be nil.
// On Traefik a claim that rises in rank counts as added, since it can win requests that it did not.
func (x *Index) routeChange(route, previous *GatewayObject, namespace Namespace) change {
	if previous == nil {
		return change{added: x.routeClaims(route, namespace)}
	}
	c := change{earlier: x.routeClaims(previous, namespace)}
	// A redirect that starts to answer over plain HTTP is a new claim.
	type listening struct {
		site
		plain bool
	}
	hostRanks, matchRanks, targets := map[listening]int{}, map[string]int{}, map[[2]string]bool{}
	for _, group := range c.earlier {
		hostRanks[listening{group.site, group.Plain}] = group.rank
	}
	for _, match := range previous.spec.matches {
		identity := match.identity()
		matchRanks[identity], targets[[2]string{identity, match.target}] = max(matchRanks[identity], match.rank), true
	}
	identities := map[*requestMatch]string{}
	for _, group := range x.routeClaims(route, namespace) {
		added, repointed := group, group
		added.matches, repointed.matches = nil, nil
		hostRank, wasThere := hostRanks[listening{group.site, group.Plain}]
		for _, match := range group.matches {
			if identities[match] == "" {
				identities[match] = match.identity()
			}
			switch rank, had := matchRanks[identities[match]]; {
			case !wasThere || !had || group.Traefik && group.rank+match.rank > hostRank+rank:
				added.matches = append(added.matches, match)
			case !targets[[2]string{identities[match], match.target}]:
				repointed.matches = append(repointed.matches, match)
			}
		}
		c.added, c.repointed = append(c.added, added), append(c.repointed, repointed)
	}
	c.added, c.repointed = slices.DeleteFunc(c.added, claimGroup.isEmpty), slices.DeleteFunc(c.repointed, claimGroup.isEmpty)
	return c
}

// claimsBeyond returns the claims of one version of a route that another, which may be nil, lacks. Backends and ranks make no difference.
func (x *Index) claimsBeyond(route, other *GatewayObject, namespace Namespace) []claimGroup {
	groups := x.routeClaims(route, namespace)
	if other == nil {
		return groups
	}
	held, heldAt := map[string]bool{}, map[site]bool{}
	for _, match := range other.spec.matches {
		held[match.identity()] = true
	}
	for _, group := range x.routeClaims(other, namespace) {
		heldAt[group.site] = true
	}
	beyond := slices.DeleteFunc(slices.Clone(route.spec.matches), func(match *requestMatch) bool { return held[match.identity()] })
	for i := range groups {
		if heldAt[groups[i].site] {
			groups[i].matches = beyond
		}
	}
	return slices.DeleteFunc(groups, claimGroup.isEmpty)
}

func (g claimGroup) isEmpty() bool { return len(g.matches) == 0 }

func (m *requestMatch) identity() string {
	return fmt.Sprintf("%s %q %q", m.Match, m.Path, m.Conditions)
}

package policy

import (
	"slices"
	"strings"
)

// Each of these says whether a pass looks at one kind's objects for a group of claims.

func anyKind(claimGroup, string) bool { return true }

// notBothIngresses leaves two Ingresses to their own rules.
func notBothIngresses(claimed claimGroup, kind string) bool {
	return claimed.Kind != kindIngress || kind != kindIngress
}

func bothTraefiksIngresses(claimed claimGroup, kind string) bool {
	return claimed.Traefik && !notBothIngresses(claimed, kind)
}

func challengesRoutes(claimed claimGroup, kind string) bool {
	return claimed.Kind != kindIngress && kind != kindIngress && slices.ContainsFunc(claimed.matches, (*requestMatch).isChallenge)
}

func maySurround(claimed claimGroup, kind string) bool {
	return !claimed.Fallback && claimed.Kind != kindListenerSet && notBothIngresses(claimed, kind)
}

// Each of these returns the matches of a held group that bear on one claimed match. The two share
// some host. Where a whole host is at stake, one match stands for all.

func (c *comparison) duplicated(claimed claimGroup, match *requestMatch, held claimGroup) []*requestMatch {
	exclusive := excludeEachOther(claimed.Kind, held.Kind)
	if !claimed.sharesListener(held.site) || claimed.Host != held.Host && !exclusive {
		return nil
	}
	equal := matchesWhere(held, match.mayEqual)
	if len(equal) == 0 && (pathsAside(claimed.Kind, held.Kind) || c.settings.IngressScope == ScopeHost) {
		return held.matches[:1]
	}
	return equal
}

func (c *comparison) takenFrom(claimed claimGroup, match *requestMatch, held claimGroup) []*requestMatch {
	var kept []*requestMatch
	switch {
	case !claimed.sharesListener(held.site) && !claimed.downgrades(held):
	case held.yieldsTo(claimed):
		return nil
	case pathsAside(claimed.Kind, held.Kind) && claimed.sharesListener(held.site):
		return held.matches[:1]
	case c.settings.sharesPath(c.writer.Namespace, match) && !match.isChallenge():
		// Otherwise a path on every host would meet too many.
		return nil
	default:
		kept = matchesWhere(held, func(rival *requestMatch) bool {
			if !claimed.sharesListener(held.site) {
				return match.mayIntersect(rival)
			}
			foundAsDuplicate := claimed.Host == held.Host && match.mayEqual(rival)
			return !foundAsDuplicate && (claimed.mayWin(match, held, rival) || held.mayCover(rival, claimed.site, match))
		})
		if !claimed.Traefik && claimed.Host != held.Host && hostCovers(held.Host, claimed.Host) {
			c.underWildcard = true
			// A host that is named is cut off from the wildcard's other paths too.
			if other := slices.IndexFunc(held.matches, func(rival *requestMatch) bool { return !slices.Contains(kept, rival) }); other >= 0 {
				kept = append(kept, held.matches[other])
			}
		}
	}
	if len(kept) == 0 && match.isChallenge() && claimed.Host == held.Host {
		other := max(0, slices.IndexFunc(held.matches, func(rival *requestMatch) bool { return !match.mayEqual(rival) }))
		return append(matchesWhere(held, (*requestMatch).leadsToChallenges), held.matches[other])
	}
	return kept
}

func (g claimGroup) yieldsTo(claimed claimGroup) bool {
	return g.Fallback && claimed.Host != g.Host && hostCovers(g.Host, claimed.Host)
}

// fallbackAhead returns what is no rival, but may get the claim's requests already.
func (c *comparison) fallbackAhead(claimed claimGroup, match *requestMatch, held claimGroup) []*requestMatch {
	if !held.yieldsTo(claimed) {
		return nil
	}
	return c.alreadyHeld(claimed, match, held)
}

// outranked returns the routes of an Ingress over which Traefik may prefer a route that is not inside them.
func outranked(claimed claimGroup, match *requestMatch, held claimGroup) []*requestMatch {
	return matchesWhere(held, func(rival *requestMatch) bool {
		inside := claimed.Host == held.Host && match.Match != matchRegex && match.mayEqual(rival)
		return !inside && (held.Host == "" || hostCovers(claimed.Host, held.Host)) && match.mayIntersect(rival) && match.rank+traefikRuleSlack >= rival.rank
	})
}

func surrounded(claimed claimGroup, match *requestMatch, held claimGroup) []*requestMatch {
	return matchesWhere(held, func(inner *requestMatch) bool {
		return claimed.sharesListener(held.site) && claimed.mayCover(match, held.site, inner)
	})
}

// alreadyHeld returns what may get the claim's requests already, and what entitles a certificate solver.
func (c *comparison) alreadyHeld(claimed claimGroup, match *requestMatch, held claimGroup) []*requestMatch {
	kept := matchesWhere(held, func(own *requestMatch) bool {
		return claimed.sharesListener(held.site) && held.mayCover(own, claimed.site, match)
	})
	if len(kept) == 0 && c.underWildcard && claimed.sharesListener(held.site) && hostCovers(held.Host, claimed.Host) {
		kept = held.matches[:1:1]
	}
	return append(kept, standing(claimed, match, held)...)
}

// servingElsewhere returns the matches that get a host's challenges, on whichever listener, and one by which it is served.
func servingElsewhere(claimed claimGroup, match *requestMatch, held claimGroup) []*requestMatch {
	return serving(claimed, match, held, 1)
}

// standing is servingElsewhere for the writer's own routes, of which the first may be frozen and the next not.
func standing(claimed claimGroup, match *requestMatch, held claimGroup) []*requestMatch {
	return serving(claimed, match, held, ingressesShown)
}

func serving(claimed claimGroup, match *requestMatch, held claimGroup, shown int) []*requestMatch {
	if !match.isChallenge() || claimed.Host != held.Host {
		return nil
	}
	return matchesWhere(held, func(own *requestMatch) bool {
		if own.isChallenge() {
			return false
		}
		shown--
		return shown >= 0 || own.leadsToChallenges()
	})
}

func onSameHost(claimed claimGroup, _ *requestMatch, held claimGroup) []*requestMatch {
	if claimed.Host != held.Host || !claimed.sharesListener(held.site) {
		return nil
	}
	return held.matches[:1]
}

func matchesWhere(group claimGroup, keep func(*requestMatch) bool) (kept []*requestMatch) {
	for _, match := range group.matches {
		if keep(match) {
			kept = append(kept, match)
		}
	}
	return kept
}

// sharesPath is true only where rego/lib/consent.rego would say so too.
func (s Settings) sharesPath(namespace string, match *requestMatch) bool {
	return !strings.Contains(match.Stem, "|") && slices.ContainsFunc(s.SharedPaths, func(entry SharedPath) bool {
		return entry.Namespace == namespace && strings.HasPrefix(match.Stem+"/", strings.TrimRight(entry.Path, "/*")+"/")
	})
}

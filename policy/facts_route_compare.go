package policy

import (
	"cmp"
	"maps"
	"slices"
)

// The bounds of comparing one write under one rule. Past one, the rule says that it could not finish.
const (
	compareSteps = 400_000
	// objectSteps is what it costs to work out an object's claims, beside their number.
	objectSteps = 10
	// A write may meet baseRivals claims of others, and rivalsPerClaim for each of its own, up to mostRivals.
	baseRivals, rivalsPerClaim, mostRivals = 64, 32, 8192
)

// comparison gathers the claims near those that one write adds. The index must stay locked meanwhile.
type comparison struct {
	index    *Index
	settings Settings
	writer   writer
	added    []claimGroup
	planes   map[string][]string
	// near is keyed by the positions of a group and of its match.
	near map[[2]int][]routeNeighbour
	// underWildcard is set once a claim is found on a host that another namespace has by a wildcard.
	underWildcard bool

	// steps and room are what is left for the present pass.
	steps, room int
}

// pass is one search of the index.
type pass struct {
	search func(shelfSearch) bool
	// looksAt chooses the kinds, and holders chooses among their objects.
	looksAt func(claimed claimGroup, kind string) bool
	holders func(objectID) bool
	// keeps returns the held matches that the rules must see beside a claimed one.
	keeps func(claimed claimGroup, match *requestMatch, held claimGroup) []*requestMatch
	// excuses adds only to claims that have a neighbour already.
	excuses bool
	// sample stops after a few. anyPlane leaves the claim's data plane.
	sample, anyPlane bool
}

func newComparison(index *Index, settings Settings, w writer, added []claimGroup) *comparison {
	c := &comparison{index: index, settings: settings, writer: w, added: added, planes: map[string][]string{}, near: map[[2]int][]routeNeighbour{}}
	for _, group := range added {
		if c.planes[group.Parent] == nil {
			c.planes[group.Parent] = index.dataPlane(group.site, settings)
		}
	}
	return c
}

// run gives duplicates a pass of their own, so that no crowd of lesser overlaps can hide one.
func (c *comparison) run(earlier []claimGroup) *routeFacts {
	facts := &routeFacts{Claims: []contestedClaim{}, Unfinished: []Rule{}}
	judge := func(rule Rule, p pass) {
		if c.settings.Rules[rule] != ModeOff && !c.finish(p) && !p.sample && !slices.Contains(facts.Unfinished, rule) {
			facts.Unfinished = append(facts.Unfinished, rule)
		}
	}
	if !c.finish(pass{search: shelfSearch.duplicates, looksAt: notBothIngresses, holders: c.isRival, keeps: c.duplicated}) {
		facts.Unfinished = append(facts.Unfinished, RuleDuplicateRoute)
	}
	judge(RuleRouteTakeover, pass{search: shelfSearch.takeovers, looksAt: notBothIngresses, holders: c.isRival, keeps: c.takenFrom})
	judge(RuleRouteTakeover, pass{search: shelfSearch.ownHost, looksAt: challengesRoutes, holders: c.isRival, keeps: servingElsewhere, anyPlane: true})
	judge(RuleRouteTakeover, pass{search: shelfSearch.inside, looksAt: maySurround, holders: c.isSettledRival, keeps: surrounded, sample: true})
	judge(RuleIngressTakeover, pass{search: shelfSearch.outranked, looksAt: bothTraefiksIngresses, holders: c.isRival, keeps: outranked})
	if len(c.near) == 0 {
		return facts
	}
	c.findExcuses(earlier)
	for _, at := range slices.SortedFunc(maps.Keys(c.near), func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) }) {
		group := c.added[at[0]]
		facts.Claims = append(facts.Claims, contestedClaim{Claim: group.claim(group.matches[at[1]]), Neighbours: c.near[at]})
	}
	return facts
}

// findExcuses adds what can only excuse a claim, so a part of it will do.
func (c *comparison) findExcuses(earlier []claimGroup) {
	noRival := func(holder objectID) bool {
		return !c.isRival(holder) || holder.kind == kindIngress && c.writer.kind == kindIngress
	}
	for _, own := range []pass{
		{search: shelfSearch.takeovers, looksAt: anyKind, holders: noRival, keeps: c.alreadyHeld, excuses: true},
		{search: shelfSearch.ownHost, looksAt: challengesRoutes, holders: noRival, keeps: standing, excuses: true, anyPlane: true},
	} {
		c.begin(own)
		c.compare(own, holderFact{Ref: c.writer.Ref}, earlier)
		c.finish(own)
	}
	c.finish(pass{search: shelfSearch.above, looksAt: anyKind, holders: c.isRival, keeps: c.fallbackAhead, excuses: true})
	if c.underWildcard {
		c.finish(pass{search: shelfSearch.ownHost, looksAt: anyKind, holders: c.isSettledRival, keeps: onSameHost, excuses: true, sample: true})
	}
}

func (c *comparison) begin(p pass) {
	claims := 0
	for _, group := range c.added {
		claims += len(group.matches)
	}
	if c.steps, c.room = compareSteps, min(baseRivals+rivalsPerClaim*claims, mostRivals); p.sample {
		c.steps, c.room = objectSteps*inwardSteps, namespacesShown
	}
}

func (c *comparison) withinBounds() bool { return c.steps >= 0 && c.room >= 0 }

// finish makes a pass, and reports whether it came to its end.
func (c *comparison) finish(p pass) bool {
	c.begin(p)
	seen := map[*Ref]bool{}
	for i, group := range c.added {
		if (i == 0 || !group.searchesAs(c.added[i-1])) && !c.search(p, group, seen) {
			return false
		}
	}
	return true
}

func (c *comparison) search(p pass, group claimGroup, seen map[*Ref]bool) bool {
	for _, kind := range kindsMeeting(group.Kind) {
		if !p.looksAt(group, kind) {
			continue
		}
		members := c.planes[group.Parent]
		if p.anyPlane {
			members = c.index.gateways.members(kind)
		}
		for _, member := range members {
			shelf := c.index.gateways.shelves[shelfID{member, kind}]
			if shelf != nil && !p.search(shelfSearch{shelf, kind, group, c.anyPath(group, kind), c.visitor(p, kind, seen)}) {
				return false
			}
		}
	}
	return true
}

// searchesAs reports whether the two differ only in their port, as a route on both HTTP and HTTPS does.
func (g claimGroup) searchesAs(other claimGroup) bool {
	return g.Parent == other.Parent && g.filedHost() == other.filedHost() && g.rank == other.rank && slices.Equal(g.matches, other.matches)
}

func (c *comparison) anyPath(group claimGroup, kind string) bool {
	return pathsAside(group.Kind, kind) || c.settings.IngressScope == ScopeHost || slices.ContainsFunc(group.matches, (*requestMatch).isChallenge)
}

func (c *comparison) visitor(p pass, kind string, seen map[*Ref]bool) func(*Ref) bool {
	return func(holder *Ref) bool {
		if c.steps--; holder == nil || seen[holder] {
			return c.withinBounds()
		}
		if id := (objectID{kind, *holder}); id != c.writer.objectID && p.holders(id) {
			seen[holder] = true
			groups, given := c.claimsOf(id)
			c.compare(p, c.index.holderFact(id, given, c.writer), groups)
		}
		return c.withinBounds()
	}
}

// isRival is false of a route that names the written ListenerSet as a parent, and so asks to be served by it.
func (c *comparison) isRival(holder objectID) bool {
	if holder.Namespace == c.writer.Namespace {
		return false
	}
	return c.writer.kind != kindListenerSet || holder.kind == kindIngress ||
		!slices.ContainsFunc(c.index.gateways.object(holder).spec.parents, func(parent parentRef) bool { return parent.objectID == c.writer.objectID })
}

func (c *comparison) isSettledRival(holder objectID) bool {
	return c.isRival(holder) && !c.index.isUnsettled(holder)
}

func (c *comparison) claimsOf(holder objectID) ([]claimGroup, *consent) {
	x := c.index
	if c.steps -= objectSteps; holder.kind != kindIngress {
		route := x.gateways.object(holder)
		return x.routeClaims(route, x.namespaceNamed(holder.Namespace)), route.consent
	}
	ingress := x.ingresses[holder.Ref].unpack()
	c.steps -= len(ingress.Routes)
	return x.ingressClaims(c.settings, ingress.Routes, ingress.router), ingress.consent
}

func (c *comparison) compare(p pass, holder holderFact, groups []claimGroup) {
	for i, claimed := range c.added {
		plane := c.planes[claimed.Parent]
		for _, held := range groups {
			if c.steps--; !c.withinBounds() {
				return
			}
			if claimed.sharesHost(held.site) && p.anyPlane != (slices.Contains(plane, held.Parent) || slices.Contains(plane, held.Class)) {
				c.compareMatches(p, i, holder, held)
			}
		}
	}
}

func (c *comparison) compareMatches(p pass, group int, holder holderFact, held claimGroup) {
	for i, match := range c.added[group].matches {
		at := [2]int{group, i}
		if c.steps -= 1 + len(held.matches)/8; p.excuses && c.near[at] == nil {
			continue
		}
		for _, kept := range p.keeps(c.added[group], match, held) {
			if c.room--; !c.withinBounds() {
				return
			}
			c.near[at] = append(c.near[at], routeNeighbour{holder, held.claim(kept)})
		}
	}
}

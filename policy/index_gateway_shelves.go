package policy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/btree"
)

// An object with more filings than these is filed by host alone, or under no host at all. It is then
// looked at by more searches, but memory follows its size and not the product of its hosts and paths.
const (
	mostFilingsByPath = 256
	mostFilingsByHost = 1024
)

const (
	// filingBytes is about what one filing takes in a tree that is half full, with its host.
	filingBytes = 112
	// textCopies is how often the index may hold a match's text.
	textCopies = 2
)

// Size returns what the object adds to its namespace's usage, which for nil is nothing. It takes each parent to have one hostname.
func (o *GatewayObject) Size() int {
	if o == nil {
		return 0
	}
	size := 2*objectBytes + o.consent.size() + routeBytes*(len(o.spec.listeners)+len(o.spec.parents))
	for _, match := range o.spec.matches {
		size += routeBytes + textCopies*len(match.Path)
		for key, value := range match.Conditions {
			size += filingBytes + textCopies*(len(key)+len(value))
		}
	}
	places := 2 * len(o.spec.parents) * max(len(o.spec.hostnames), 1)
	return size + filingBytes*max(places, min(places*len(o.spec.matches), mostFilingsByPath))
}

// shelfID names the filings of one kind under one parent or class. A route is filed under both,
// because only the settings of a search say whether a class is one data plane.
type shelfID struct{ member, kind string }

// filing says that an object may have a claim on a host, at paths that start with stem.
type filing struct {
	// host is spelt backwards, so that the hosts under a wildcard lie together.
	host, stem string
	holder     *Ref
}

func filingLess(a, b filing) bool {
	if order := strings.Compare(a.host, b.host); order != 0 {
		return order < 0
	}
	if order := strings.Compare(a.stem, b.stem); order != 0 {
		return order < 0
	}
	return b.holder != nil && (a.holder == nil || a.holder.Compare(*b.holder) < 0)
}

func backwards(host string) string {
	spelt := []byte(host)
	slices.Reverse(spelt)
	return string(spelt)
}

// filedHost stands the port in for the host where a route takes a whole listener.
func (s site) filedHost() string {
	switch {
	case s.Kind != kindTCPRoute && s.Kind != kindUDPRoute:
		return s.Host
	case s.Port == 0:
		return ""
	}
	return strconv.Itoa(int(s.Port))
}

// filedStem puts a pattern where every search of its host looks, since a shorter prefix can win over it.
func (m *requestMatch) filedStem() string {
	if m.Match == matchRegex {
		return ""
	}
	return m.Stem
}

func (x *Index) fileRoute(route *GatewayObject, present bool) {
	x.gateways.file(&route.Ref, x.routeClaims(route, x.namespaceNamed(route.Namespace)), present)
}

// fileIngress needs no settings: they say which shelves are searched, not where a claim is filed.
func (x *Index) fileIngress(ingress *packed, present bool) {
	if x.gateways.hasIngresses {
		routes := ingress.unpack().Routes
		groups := x.ingressClaims(Settings{}, routes, traefikRouter{})
		// Whether its class is Traefik's can change, so it is filed as Traefik would read it, which is the wider.
		for i, group := range groups {
			for _, match := range group.matches {
				groups[i].Host = ingress.router.apply(group.Host, match)
			}
		}
		x.gateways.file(&ingress.Ref, groups, present)
	}
}

func (g *gatewayIndex) file(holder *Ref, groups []claimGroup, present bool) {
	type place struct {
		shelfID
		host string
	}
	places, filings := map[place][]*requestMatch{}, 0
	for _, group := range groups {
		host := backwards(group.filedHost())
		for _, member := range []string{group.Parent, group.Class} {
			if at := (place{shelfID{member, group.Kind}, host}); member != "" && places[at] == nil {
				places[at] = group.matches
				filings += len(group.matches)
			}
		}
	}
	for at, matches := range places {
		switch {
		case len(places) > mostFilingsByHost:
			g.shelve(at.shelfID, filing{holder: holder}, present)
		case filings > mostFilingsByPath:
			g.shelve(at.shelfID, filing{host: at.host, holder: holder}, present)
		default:
			for _, match := range matches {
				g.shelve(at.shelfID, filing{at.host, match.filedStem(), holder}, present)
			}
		}
	}
}

// members returns the parents and classes that have filings of a kind, sorted.
func (g *gatewayIndex) members(kind string) (members []string) {
	for id := range g.shelves {
		if id.kind == kind {
			members = append(members, id.member)
		}
	}
	slices.Sort(members)
	return members
}

func (g *gatewayIndex) shelve(id shelfID, filed filing, present bool) {
	shelf := g.shelves[id]
	switch {
	case present && shelf == nil:
		shelf = btree.NewBTreeGOptions(filingLess, btree.Options{NoLocks: true})
		g.shelves[id] = shelf
		shelf.Set(filed)
	case present:
		shelf.Set(filed)
	case shelf != nil:
		if shelf.Delete(filed); shelf.Len() == 0 {
			delete(g.shelves, id)
		}
	}
}

package policy

import (
	"iter"
	"strings"

	"github.com/tidwall/btree"
)

const (
	// ingressesShown is how many Ingresses of one namespace are named for one place.
	ingressesShown = 4
	// missesPerStep is how many grids that have only the host or only the path count as one step.
	missesPerStep = 4
	// inwardSteps bounds the search for routes that one write surrounds, which only leads to warnings.
	inwardSteps = 1024
)

// anyOwner is before every owner.
var anyOwner = &part{}

// search samples the holdings near the routes of one write.
type search struct {
	single, gridHosts, gridPaths cursor
	own                          string
	// namespaces is how many others are visited for each sort, and ingresses how many in each.
	namespaces, ingresses int
	skip                  Ref
	// steps is what is left of the work allowed. Below zero the sample is incomplete.
	steps  int
	inward int
	misses int
	hosts  map[string]hostUse
}

// cursor remembers where it last was, because one write's seeks lie close together.
type cursor struct {
	holdings
	last btree.PathHint
}

// seek returns the first holding at the place that is not before the sort and owner.
func (c *cursor) seek(place Place, sort string, owner *part) (first holding, ok bool) {
	c.AscendHint(holding{place: place, sort: sort, owner: owner}, func(held holding) bool {
		first, ok = held, held.place == place
		return false
	}, &c.last)
	return first, ok
}

func (t routeTree) newSearch(writer Ref) *search {
	return &search{
		single: cursor{holdings: t.single}, gridHosts: cursor{holdings: t.gridHosts}, gridPaths: cursor{holdings: t.gridPaths},
		own: writer.Namespace, skip: writer, namespaces: namespacesShown, ingresses: ingressesShown, steps: searchSteps, inward: inwardSteps, hosts: map[string]hostUse{},
	}
}

// hostUse says which trees have anything on a host.
type hostUse struct{ single, grid bool }

// sorts yields the first holding of each sort at the place whose name starts with one of the prefixes.
func (s *search) sorts(place Place, prefixes []string) iter.Seq[holding] {
	return func(yield func(holding) bool) {
		for _, prefix := range prefixes {
			first, ok := s.seek(place, prefix, prefix, anyOwner)
			for ; ok; first, ok = s.seek(place, prefix, first.sort+"\x00", anyOwner) {
				if s.steps--; s.steps < 0 || !yield(first) {
					return
				}
			}
		}
	}
}

// visitInside samples the routes of other namespaces that start with this one's path, or have a host under its wildcard.
func (s *search) visitInside(route Route, found func(holding)) {
	own, left := route.Place(), namespacesShown
	visit := func(from Place, within, wanted func(Place) bool) {
		s.single.Ascend(holding{place: from, owner: anyOwner}, func(held holding) bool {
			if s.inward--; s.inward < 0 || left == 0 || !within(held.place) {
				return false
			}
			if held.owner.Namespace != s.own && wanted(held.place) {
				found(held)
				left--
			}
			return true
		})
	}
	if route.Match != MatchExact && s.useOf(own.Host).single {
		visit(Place{Host: own.Host, Path: own.Path + "\x00"},
			func(at Place) bool { return at.Host == own.Host && strings.HasPrefix(at.Path, own.Path) }, func(Place) bool { return true })
	}
	if domain, wildcard := strings.CutPrefix(own.Host, "*"); wildcard {
		visit(Place{Host: domain, WholeHost: true},
			func(at Place) bool { return domainOf(at.Host) == domain }, func(at Place) bool { return at.WholeHost && at.Host != own.Host })
	}
}

func (s *search) visitOwn(first holding, found func(holding)) {
	if own, ok := s.next(first, Ref{Namespace: s.own}); ok && own.owner.Namespace == s.own {
		s.visitNamespace(own, found)
	}
}

func (s *search) visitOthers(first holding, found func(holding)) {
	held, ok := first, true
	for left := s.namespaces; ok && left > 0; {
		namespace := held.owner.Namespace
		if namespace != s.own {
			held, ok = s.visitNamespace(held, found)
			left--
		}
		if ok && held.owner.Namespace == namespace {
			held, ok = s.next(held, Ref{Namespace: namespace + "\x00"})
		}
	}
}

// visitNamespace samples the namespace of a holding from there on, and returns the first holding that it left out.
func (s *search) visitNamespace(held holding, found func(holding)) (holding, bool) {
	namespace, ok := held.owner.Namespace, true
	for left := s.ingresses; ok && left > 0 && held.owner.Namespace == namespace; {
		if held.owner.Ref != s.skip {
			found(held)
			s.steps--
			left--
		}
		held, ok = s.next(held, Ref{namespace, held.owner.Name + "\x00"})
	}
	return held, ok
}

// next returns the first holding of the same place and sort whose Ingress is not before from.
func (s *search) next(like holding, from Ref) (holding, bool) {
	held, ok := s.seek(like.place, like.sort, like.sort, &part{Ref: from})
	return held, ok && held.sort == like.sort
}

// seek returns the first holding at the place that is not before the sort and owner, if its sort has the prefix.
func (s *search) seek(place Place, prefix, sort string, owner *part) (first holding, ok bool) {
	use := s.useOf(place.Host)
	if use.single {
		first, ok = s.single.seek(place, sort, owner)
		ok = ok && strings.HasPrefix(first.sort, prefix)
	}
	if use.grid {
		if held, found := s.seekGrid(place, prefix, sort, owner); found && (!ok || holdingLess(held, first)) {
			return held, true
		}
	}
	return first, ok
}

// seekGrid joins the grids that have the path with those that have the host. Both are in
// the order of their owners, so each side skips to where the other has got.
func (s *search) seekGrid(place Place, prefix, sort string, owner *part) (holding, bool) {
	host, path := Place{Host: place.Host, WholeHost: true}, Place{Path: place.Path, WholeHost: place.WholeHost}
	for s.steps >= 0 {
		withPath, ok := s.gridPaths.seek(path, sort, owner)
		if !ok || !strings.HasPrefix(withPath.sort, prefix) {
			break
		}
		withHost, ok := s.gridHosts.seek(host, "", withPath.owner)
		switch {
		case !ok:
			sort, owner = withPath.sort+"\x00", anyOwner
		case withHost.owner != withPath.owner:
			sort, owner = withPath.sort, withHost.owner
		default:
			withPath.place = place
			return withPath, true
		}
		if s.misses++; s.misses%missesPerStep == 0 {
			s.steps--
		}
	}
	return holding{}, false
}

func (s *search) useOf(host string) hostUse {
	use, known := s.hosts[host]
	if !known {
		whole := Place{Host: host, WholeHost: true}
		_, use.single = s.single.seek(whole, "", anyOwner)
		_, use.grid = s.gridHosts.seek(whole, "", anyOwner)
		s.hosts[host] = use
	}
	return use
}

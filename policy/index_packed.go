package policy

import (
	"encoding/binary"
	"slices"
)

// gridRoutes is how many routes hosts with the same paths must have together to be indexed as a grid.
const gridRoutes = 64

// packed is an Ingress as the index keeps it. Server aliases claim hosts times paths, so the
// routes of a wide Ingress are kept as their two factors. Packing reads only [Ingress.Routes],
// and so serves any source of claims.
type packed struct {
	part
	Revision
	router traefikRouter
	// single are the routes that are in no grid, in the order written.
	single []Route
	// factors is nil when there is no grid.
	*factors
}

// part owns holdings: an Ingress's single routes (number 0), or one of its grids.
type part struct {
	Ref
	number  int
	consent *consent
}

// grid is hosts that all have the same paths.
type grid struct {
	part
	hosts []string
	paths []*Route
}

type factors struct {
	grids []*grid
	hosts []string
	// paths are routes without their host.
	paths []Route
	// runs give the order in which the routes were written.
	runs []run
}

// run is one path on consecutive hosts.
type run struct{ path, firstHost, hosts int32 }

func pack(ingress *Ingress) *packed {
	p := &packed{part: part{Ref: ingress.Ref, consent: ingress.consent}, Revision: ingress.Revision, router: ingress.router, single: ingress.Routes}
	if len(ingress.Routes) <= gridRoutes {
		return p
	}
	f, pathsByHost := factorise(ingress.Routes)
	inGrid := map[string]bool{}
	for _, candidate := range f.groupHosts(pathsByHost) {
		if len(candidate.hosts) > 1 && len(candidate.hosts)*len(candidate.paths) > gridRoutes {
			candidate.part = part{ingress.Ref, len(f.grids) + 1, ingress.consent}
			f.grids = append(f.grids, candidate)
			for _, host := range candidate.hosts {
				inGrid[host] = true
			}
		}
	}
	if len(f.grids) == 0 {
		return p
	}
	p.factors, p.single = f, nil
	for _, route := range ingress.Routes {
		if !inGrid[route.Host] {
			p.single = append(p.single, route)
		}
	}
	return p
}

// factorise numbers the hosts and the paths, and also returns the numbers of each host's paths.
func factorise(routes []Route) (f *factors, pathsByHost [][]int32) {
	f = &factors{}
	hostNumbers, pathNumbers := map[string]int32{}, map[Route]int32{}
	for _, route := range routes {
		host := numberOf(route.Host, hostNumbers, &f.hosts)
		route.Host = ""
		path := numberOf(route, pathNumbers, &f.paths)
		if int(host) == len(pathsByHost) {
			pathsByHost = append(pathsByHost, nil)
		}
		pathsByHost[host] = append(pathsByHost[host], path)
		if last := len(f.runs) - 1; last >= 0 && f.runs[last].path == path && f.runs[last].firstHost+f.runs[last].hosts == host {
			f.runs[last].hosts++
		} else {
			f.runs = append(f.runs, run{path, host, 1})
		}
	}
	return f, pathsByHost
}

func numberOf[T comparable](value T, numbers map[T]int32, values *[]T) int32 {
	number, known := numbers[value]
	if !known {
		number = int32(len(*values))
		numbers[value], *values = number, append(*values, value)
	}
	return number
}

// groupHosts returns a grid for each set of paths that some host has.
func (f *factors) groupHosts(pathsByHost [][]int32) []*grid {
	var grids []*grid
	var key []byte
	byPaths := map[string]*grid{}
	for host, paths := range pathsByHost {
		slices.Sort(paths)
		key, _ = binary.Append(key[:0], binary.NativeEndian, paths) // Only a type of no fixed size fails.
		same := byPaths[string(key)]
		if same == nil {
			same = &grid{}
			for _, path := range paths {
				same.paths = append(same.paths, &f.paths[path])
			}
			byPaths[string(key)], grids = same, append(grids, same)
		}
		same.hosts = append(same.hosts, f.hosts[host])
	}
	return grids
}

// unpack returns the Ingress that was packed, or nil for nil.
func (p *packed) unpack() *Ingress {
	if p == nil {
		return nil
	}
	ingress := &Ingress{Ref: p.Ref, Revision: p.Revision, consent: p.consent, router: p.router}
	if p.factors == nil {
		ingress.Routes = p.single
		return ingress
	}
	for _, run := range p.runs {
		route := p.paths[run.path]
		for _, route.Host = range p.hosts[run.firstHost:][:run.hosts] {
			ingress.Routes = append(ingress.Routes, route)
		}
	}
	return ingress
}

package policy

import (
	"slices"
	"strings"
)

// site is where claims are served: one host, on one port of one Gateway or in one ingress class.
type site struct {
	// Kind is that of the route or Ingress.
	Kind string `json:"kind"`
	// Parent is the root Gateway, the IngressClass, or a ListenerSet that is unknown.
	// Class is the Gateway's, if that is known. Both are spelt as in Settings.SameDataPlane.
	Parent  string `json:"parent"`
	Class   string `json:"class"`
	Traefik bool   `json:"traefik"`
	// Port is zero for any. Section is set only if the parent is unknown.
	Port    int32  `json:"port"`
	Section string `json:"section"`
	Host    string `json:"host"`
}

// claimGroup is one object's claims at a site. Keeping hosts and matches apart spares listing their product.
type claimGroup struct {
	site
	// rank is the host's part of the priority that Traefik gives to each match.
	rank    int
	matches []*requestMatch
	traits
}

// traits are what the rules read of a group, and do not tell one site from another.
type traits struct {
	// Fallback marks what a Gateway's own namespace does with hosts that it does not name.
	Fallback bool `json:"fallback"`
	// Plain marks a tenant's route on an HTTP listener, unless it only redirects to its own host and path.
	Plain bool `json:"plain"`
	// TLSOnly marks a host that the route has on no HTTP listener.
	TLSOnly bool `json:"tlsOnly"`
	// Presumed marks an Ingress without a class in a cluster that has no class of Traefik's.
	Presumed bool `json:"presumed"`
}

// gatewayClaim is a claim as rego/lib/gateway.rego reads it.
type gatewayClaim struct {
	site
	requestMatch
	traits
	Rank int `json:"rank"`
}

func (g claimGroup) claim(match *requestMatch) gatewayClaim {
	claim := gatewayClaim{g.site, *match, g.traits, g.rank + match.rank}
	if claim.Conditions == nil {
		claim.Conditions = map[string]string{}
	}
	return claim
}

// routeClaims returns what a route holds on the listeners that admit it.
func (x *Index) routeClaims(route *GatewayObject, namespace Namespace) (groups []claimGroup) {
	if route.Kind == kindListenerSet {
		return x.listenerClaims(route, namespace)
	}
	seen, onHTTP := map[site]int{}, map[string]bool{}
	answers := slices.ContainsFunc(route.spec.matches, func(match *requestMatch) bool { return !match.upgrades })
	for _, parent := range route.spec.parents {
		at, listeners := x.listenersFor(route.Kind, parent, namespace)
		for _, listener := range listeners {
			hosts, longest := listener.hosts(route.spec.hostnames), 0
			for _, host := range hosts {
				longest = max(longest, len(host))
			}
			for _, at.Host = range hosts {
				at.Port, onHTTP[at.Host] = listener.port, onHTTP[at.Host] || listener.isPlain()
				if i, repeated := seen[at]; repeated {
					groups[i].rank = max(groups[i].rank, longest)
					continue
				}
				seen[at] = len(groups)
				groups = append(groups, claimGroup{at, longest, route.spec.matches, traits{
					Fallback: route.isFallback(at), Plain: listener.isPlain() && answers && !route.ownsGateway(at), TLSOnly: listener.isTLS(),
				}})
			}
		}
	}
	for i, group := range groups {
		groups[i].TLSOnly = group.TLSOnly && !onHTTP[group.Host]
	}
	return groups
}

func (o *GatewayObject) ownsGateway(at site) bool {
	return strings.HasPrefix(at.Parent, kindGateway+"/"+o.Namespace+"/")
}

// isFallback is false where a listener gives a host to a route that serves it: that host is not free.
func (o *GatewayObject) isFallback(at site) bool {
	if !o.ownsGateway(at) {
		return false
	}
	return at.Host == "" || strings.HasPrefix(at.Host, "*.") ||
		len(o.spec.hostnames) == 0 && !slices.ContainsFunc(o.spec.matches, func(match *requestMatch) bool { return len(match.backends) > 0 })
}

// listenerClaims returns the hosts that a ListenerSet takes from the Gateway's other listeners, each with all of its paths.
// One in the Gateway's own namespace takes none: its owner could as well edit the Gateway.
func (x *Index) listenerClaims(set *GatewayObject, namespace Namespace) (groups []claimGroup) {
	at, admitted := x.rootOf(set, namespace)
	if !admitted || set.spec.parents[0].Namespace == set.Namespace {
		return nil
	}
	at.Kind = kindListenerSet
	for _, listener := range set.spec.listeners {
		at.Port, at.Host = listener.port, listener.hostname
		if listener.tellsHostsApart() && !slices.ContainsFunc(groups, func(group claimGroup) bool { return group.site == at }) {
			groups = append(groups, claimGroup{site: at, matches: set.spec.matches})
		}
	}
	return groups
}

// rootOf returns the site of a Gateway or ListenerSet, and false for a ListenerSet that its Gateway rejects.
func (x *Index) rootOf(parent *GatewayObject, namespace Namespace) (site, bool) {
	root := parent.id()
	if parent.Kind == kindListenerSet {
		root = parent.spec.parents[0].objectID
	}
	at, gateway := site{Parent: root.String()}, x.gateways.object(root)
	if gateway == nil {
		return at, true
	}
	at.Class, at.Traefik = kindGatewayClass+"/"+gateway.spec.class, x.traefikServesGateways(gateway.spec.class)
	return at, gateway == parent || gateway.spec.listenerSets.admits(namespace, gateway.Namespace)
}

// listenersFor follows a parentRef to its Gateway. An unknown parent counts as one listener that is just as the reference says.
func (x *Index) listenersFor(kind string, parent parentRef, namespace Namespace) (site, []listener) {
	known := x.gateways.object(parent.objectID)
	if known == nil {
		return site{Kind: kind, Parent: parent.String(), Section: parent.section}, []listener{{port: parent.port}}
	}
	at, admitted := x.rootOf(known, x.namespaceNamed(known.Namespace))
	if at.Kind = kind; !admitted {
		return at, nil
	}
	var attached []listener
	for _, listener := range known.spec.listeners {
		if listener.attaches(kind, parent, namespace) {
			attached = append(attached, listener)
		}
	}
	return at, attached
}

// namespaceNamed is Namespace for a caller that holds the lock.
func (x *Index) namespaceNamed(name string) Namespace {
	namespace := x.namespaces[name]
	namespace.Name = name
	return namespace
}

func (x *Index) ingressClaims(settings Settings, routes []Route, router traefikRouter) (groups []claimGroup) {
	seen := map[[2]string]int{}
	for _, route := range routes {
		traefik, match := x.traefikServesIngresses(settings, route.Class), newMatch(route.Path, route.Match)
		if match.Backend, match.rank = route.Backend, traefikIngressRank(route); traefik {
			route.Host = router.apply(route.Host, match)
		}
		i, repeated := seen[[2]string{route.Class, route.Host}]
		if !repeated {
			i, seen[[2]string{route.Class, route.Host}] = len(groups), len(groups)
			groups = append(groups, claimGroup{
				site:   site{Kind: kindIngress, Parent: classlessIngresses + route.Class, Host: route.Host, Traefik: traefik},
				traits: traits{Presumed: route.Class == "" && !x.hasTraefik(settings)},
			})
		}
		groups[i].matches = append(groups[i].matches, match)
	}
	return groups
}

// hostCovers reports whether wide names every host that narrow does. The empty host is any, and a wildcard spans any depth.
func hostCovers(wide, narrow string) bool {
	return wide == "" || wide == narrow || strings.HasPrefix(wide, "*.") && strings.HasSuffix(narrow, wide[1:])
}

# METADATA
# description: Facts about an Ingress, as policy/facts_ingress.go builds them, from one scan of the inventory.
package lib.inventory.ingress

import data.lib.alias
import data.lib.exception
import data.lib.inventory.consent
import data.lib.inventory.namespace
import data.lib.inventory.review
import data.lib.inventory.routes
import data.lib.inventory.traefik
import data.lib.inventory.written
import data.lib.route

# These are MaxRoutes and longestPrefix in Go.
_most_routes := 5000

_longest_prefix := 1024

# METADATA
# description: The facts about writing an Ingress. Undefined when it has too many routes.
facts := {"namespace": namespace.named(review.ref.namespace), "claims": _claims} if not too_many_routes

# METADATA
# description: Why the Ingress cannot be judged, if it cannot.
too_many_routes := sprintf(
	"The Ingress claims more than %d routes (paths, times classes, times server aliases); split it.",
	[_most_routes],
) if {
	routes.size(review.written) > _most_routes
}

_claims := [{"route": changed, "previous": earlier, "repointed": changed in repointed, "neighbours": neighbours} |
	some changed in _changed
	earlier := [held.route | some held in _held[_place(changed)]; _self(held.namespace, held.name)]
	outer := [neighbour |
		some place in _surroundings(changed)
		some neighbour in _held[place]
		not _standing_by_exception(changed, neighbour)
	]
	neighbours := array.concat(outer, [neighbour |
		count(earlier) == 0
		some neighbour in _inside(changed)
		not _place(neighbour.route) in _claimed_places
	])
	count({neighbour.namespace | some neighbour in neighbours} - {review.ref.namespace}) > 0
]

_before := routes.claimed(review.previous)

_after := routes.claimed(review.written)

_claimed_places contains _place(claimed) if some claimed in _after

_changed := repointed | {claimed |
	held := {object.remove(earlier, ["backend"]) | some earlier in _before}
	some claimed in _after
	not object.remove(claimed, ["backend"]) in held
}

# METADATA
# description: The routes that the Ingress had with another backend, a narrower match or another rank on Traefik.
repointed contains claimed if {
	places := {_place(earlier) | some earlier in _before}
	targets := {[_place(earlier), earlier.backend, exact] |
		some earlier in _before
		some exact in {true, earlier.match == "exact"}
	}
	ports := [_ports(review.previous), _ports(review.written)]
	some claimed in _after
	place := _place(claimed)
	place in places
	true in {
		count({[place, claimed.backend, claimed.match == "exact"]} - targets) > 0,
		count([1 | ports[0][place] != object.get(ports[1], [place], null)]) > 0,
		traefik.router(review.previous) != traefik.router(review.written),
	}
}

_ports(ingress) := {place: {port | some [same, port] in pairs; same == place} |
	pairs := {[[alias.canonical(object.get(rule, "host", "")), bare], path.backend.service.port] |
		some rule in ingress.spec.rules
		some path in rule.http.paths
		typed := written.without_any_rest(object.get(path, "path", ""), object.get(path, "pathType", ""))
		bare := regex.replace(typed, `/+\*?$`, "")
	}
	some [place, _] in pairs
}

_inside(outer) := {neighbour |
	some neighbour in _held[[outer.host]]
	route.under(neighbour.route, outer)
} | {neighbour |
	startswith(outer.host, "*.")
	some neighbour in _neighbours
	route.under_wildcard(neighbour.route, outer)
}

_hosts contains host if {
	some changed in _changed
	some host in ({changed.host} | _wildcard_over(changed.host))
}

_machines contains host if {
	some host in _hosts
	regex.match(`^[^.]+$`, host)
}

_wildcard_over(host) := {regex.replace(host, `^[^.]*\.`, "*.") | contains(host, "."); not startswith(host, "*.")}

# A place is [host, path without its last slash], or [host] for a whole host.
_place(held) := [held.host, trim_right(held.path, "/")]

_surroundings(added) := union({
	{_place(added)},
	{[added.host] | _looks_at_whole_host(added)},
	{[added.host, substring(added.path, 0, end)] | some end in indexof_n(substring(added.path, 0, _longest_prefix), "/")},
	{[wildcard] | some wildcard in _wildcard_over(added.host)},
	{_place(stem) | some stem in _by_character; stem.host == added.host; startswith(added.path, stem.path)},
})

_by_character contains neighbour.route if {
	some neighbour in _neighbours
	neighbour.route.byCharacter
	count(neighbour.route.path) < _longest_prefix
}

_looks_at_whole_host(added) if route.challenge(added)

_looks_at_whole_host(_) if review.settings.ingressScope == "host"

# Naming the whole of _by_place has it built once, rather than searched at each look-up.
_held := _by_place # regal ignore:pointless-reassignment

_by_place[place] contains neighbour if {
	some neighbour in _neighbours
	some place in {_place(neighbour.route), [neighbour.route.host]}
}

_neighbours contains object.union(review.ref, {"contact": "", "route": earlier}) if some earlier in _before

_neighbours contains object.union(holder, {"route": held}) if {
	count(_hosts) > 0
	some owner, name
	stored := data.inventory.namespace[owner]["networking.k8s.io/v1"].Ingress[name]
	_near(stored)
	not _self(owner, name)
	holder := consent.holder(owner, name, stored)
	some held in routes.claimed(stored)
}

_near(stored) if {
	routes.on_any(stored, _hosts, _machines)
} else if {
	some domain in _wildcard_domains
	some held in routes.claimed(stored)
	endswith(held.host, domain)
}

_wildcard_domains contains trim_prefix(changed.host, "*") if {
	some changed in _changed
	startswith(changed.host, "*.")
}

_self(owner, name) if [owner, name] == [review.ref.namespace, review.ref.name]

# An audit judges both sides of an overlap as if each were new. The side with the exception speaks for both.
_standing_by_exception(added, neighbour) if {
	not review.admission
	neighbour.namespace != review.ref.namespace
	exception.covers(_exception_of(neighbour.namespace), neighbour.route, review.ref.namespace)
	not exception.covers(_exception_of(review.ref.namespace), added, neighbour.namespace)
	review.stored
}

_exception_of(name) := exception.state(namespace.named(name), review.now, review.settings)

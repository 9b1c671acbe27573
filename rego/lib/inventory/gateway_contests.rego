# METADATA
# description: The facts for the rules on routes, as policy/facts_route.go builds them, from one scan of the inventory.
package lib.inventory.gateway_contests

import data.lib.exception
import data.lib.gateway
import data.lib.inventory.consent
import data.lib.inventory.gateway_matches
import data.lib.inventory.gateway_objects
import data.lib.inventory.gateway_sites
import data.lib.inventory.ingress
import data.lib.inventory.namespace
import data.lib.inventory.review
import data.lib.inventory.routes
import data.lib.inventory.traefik
import data.lib.route

# METADATA
# description: The facts about writing a route, or an Ingress among routes.
facts := {"namespace": namespace.named(review.ref.namespace), "routes": {"claims": _contests, "unfinished": []}}

_contests := [{"claim": changed, "repointed": kept, "neighbours": neighbours} |
	true in {count(gateway_objects.routes) > 0, review.kind != "Ingress", _on_traefik}
	some [changed, kept] in _changed
	neighbours := [neighbour |
		some neighbour in _near
		gateway.share_host(changed, neighbour.claim)
		_reaches(changed, neighbour.claim)
		not _standing_by_exception(changed, neighbour)
	]
	count({neighbour.namespace | some neighbour in neighbours} - {review.ref.namespace}) > 0
]

_reaches(changed, held) if {
	gateway.same_plane(changed, held, review.settings)
} else if {
	route.challenge(changed)
}

default _on_traefik := false

_on_traefik if {
	some [claim, _] in _changed
	claim.traefik
}

_before := _claims(review.kind, review.ref.namespace, review.previous)

_ranks[_identity(earlier)] contains earlier.rank if some earlier in _before

_targets contains [_identity(earlier), earlier.target] if some earlier in _before

# Each is [claim, whether it is only repointed].
_changed contains [claim, kept] if {
	some claim in _claims(review.kind, review.ref.namespace, review.written)
	kept := count([1 |
		some rank in _ranks[_identity(claim)]
		false in {claim.traefik, claim.rank > rank}
	]) > 0
	false in {kept, _leads_as_before(claim)}
}

default _leads_as_before(_) := false

_leads_as_before(claim) if {
	claim.kind == "Ingress"
	every moved in ingress.repointed {
		[moved.host, moved.path] != [claim.host, claim.path]
	}
}

_leads_as_before(claim) if {
	claim.kind != "Ingress"
	[_identity(claim), claim.target] in _targets
}

_identity(claim) := object.remove(claim, ["backend", "target", "rank", "fallback", "tlsOnly"])

_hosts contains {"kind": "Gateway", "host": claim.host} if some [claim, _] in _changed

# Naming the whole of _neighbours has it built once.
_near := _neighbours # regal ignore:pointless-reassignment

_neighbours contains object.union(review.ref, {"contact": "", "claim": earlier}) if some earlier in _before

_neighbours contains object.union(holder, {"claim": claim}) if {
	some held in _stored
	[held.kind, held.namespace, held.name] != [review.kind, review.ref.namespace, review.ref.name]
	not _asks_for_the_listeners(held)
	holder := consent.holder(held.namespace, held.name, held.object)
	some claim in _claims(held.kind, held.namespace, held.object)
}

_asks_for_the_listeners(held) if {
	review.kind == "ListenerSet"
	some parent in held.object.spec.parentRefs
	[parent.kind, object.get(parent, "namespace", held.namespace)] == ["ListenerSet", review.ref.namespace]
	parent.name == review.ref.name
}

_stored contains held if {
	some held in gateway_objects.routes
	_layer(held.kind) == _layer(review.kind)
	_may_share_host(object.get(held.object, ["spec", "hostnames"], []))
}

_stored contains {"kind": "Ingress", "namespace": owner, "name": name, "object": found} if {
	_layer(review.kind) == "host"
	_joined_to_ingresses
	some owner, name
	found := data.inventory.namespace[owner]["networking.k8s.io/v1"].Ingress[name]
	_may_share_host(_ingress_hosts(found))
}

_joined_to_ingresses if count(review.settings.sameDataPlane) > 0

_joined_to_ingresses if _on_traefik

_layer(kind) := kind if {
	kind in {"TCPRoute", "UDPRoute"}
} else := "host"

_may_share_host(hosts) if {
	count(hosts) == 0
} else if {
	some host in hosts
	some added in _hosts
	gateway.share_host(added, {"kind": "Gateway", "host": host})
}

_ingress_hosts(found) := {claimed.host | some claimed in routes.claimed(found)}

_claims(kind, owner, holder) := {object.union_n([site, match, {"rank": site.rank + match.rank}]) |
	some site in gateway_sites.of(kind, owner, holder)
	some match in gateway_matches.of(kind, owner, holder)
} if {
	kind != "Ingress"
}

_claims("Ingress", _, holder) := {traefik.claim(claimed, holder) | some claimed in routes.claimed(holder)}

# An audit judges both sides of an overlap as if each were new. The side with the exception speaks for both.
_standing_by_exception(added, neighbour) if {
	not review.admission
	neighbour.namespace != review.ref.namespace
	exception.covers(_exception_of(neighbour.namespace), neighbour.claim, review.ref.namespace)
	not exception.covers(_exception_of(review.ref.namespace), added, neighbour.namespace)
	review.stored
}

_exception_of(name) := exception.state(namespace.named(name), review.now, review.settings)

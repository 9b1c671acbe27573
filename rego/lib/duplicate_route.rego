# METADATA
# description: "The rule duplicate-route: two namespaces may not hold one claim on a data plane."
package lib.duplicate_route

import data.lib.consent
import data.lib.gateway
import data.lib.gateway_overlap
import data.lib.gateway_text
import data.lib.overlap

# METADATA
# description: One finding for each claim and each route or Ingress that is in its way.
findings(contests, writer, settings) := {gateway_overlap.outcome(clash, contest, rival, writer, settings) |
	some contest in contests
	claim := contest.claim
	some rival in gateway_overlap.rivals(contest, writer, settings)
	duplicates(claim, rival.claim, settings)
	not _only_surrounds(claim, rival, settings)
	clash := {
		"rule": "duplicate-route",
		"problem": sprintf("%s %s is already served by %s.", [
			_subject(claim, rival.claim, settings),
			gateway_text.served(claim),
			gateway_text.holder(rival, claim),
		]),
		"remedy": array.concat(
			[_alternative(claim, rival, settings)],
			overlap.move_hint(rival, rival.claim.backend, writer),
		),
		"equal": count([1 | _equal(claim, rival.claim)]) > 0,
	}
}

# METADATA
# description: Whether two claims are the same under the scope in force. Two Ingresses have a rule of their own.
duplicates(a, b, settings) if {
	{a.kind, b.kind} != {"Ingress"}
	count([1 | some claim in [a, b]; claim.kind == "ListenerSet"]) != 1
	_same(a, b, settings)
	gateway.meet(a, b, settings)
}

_same(a, b, settings) if {
	gateway.exclusive(a, b)
} else if {
	a.host == b.host
	_whole_host(a, b, settings)
} else if {
	a.host == b.host
	gateway.same_match(a, b)
}

# No consent covers these.
_equal(a, b) if {
	"TLSRoute" in {a.kind, b.kind}
} else if {
	not gateway.exclusive(a, b)
	gateway.same_match(a, b)
}

# The platform's redirect may come after the route for a listener's host. The holder of a host may come after
# the GRPCRoute that it lets in, or after a path that one namespace has on every host. A writer's own consent
# counts only where it cannot win a request: on Traefik a GRPCRoute's rank is the length of a rule that names the host.
_only_surrounds(claim, rival, settings) if {
	claim.fallback
	claim.parent == rival.claim.parent
	regex.match(`^[^*]`, claim.host)
	[claim.path, claim.match, claim.conditions] == ["/", "prefix", {}]
} else if {
	[claim.kind, rival.claim.kind] == ["HTTPRoute", "GRPCRoute"]
	consent.includes(rival.welcome, rival.claim)
	[claim.path, claim.match, claim.conditions] == ["/", "prefix", {}]
	rival.claim.stem != "/"
	gateway.host_covers(claim, rival.claim)
	false in {claim.traefik, claim.rank > (count(rival.claim.host) + 20)}
} else if {
	not _equal(claim, rival.claim)
	consent.shared_path(rival.namespace, rival.claim, settings)
	not consent.within(claim, rival.claim.stem)
	claim.match != "regex"
	not claim.traefik
}

_whole_host(a, b, settings) if {
	gateway.exclusive(a, b)
} else if {
	count({a.kind, b.kind} & {"TLSRoute", "ListenerSet"}) > 0
} else if {
	settings.ingressScope == "host"
	not a.kind in {"TCPRoute", "UDPRoute"}
}

_subject(claim, rival, settings) := gateway_text.host(claim) if {
	_whole_host(claim, rival, settings)
} else := gateway_text.subject(claim)

_alternative(claim, rival, settings) := sprintf("Use another listener, or ask %s.", [overlap.owner(rival)]) if {
	claim.kind in {"TCPRoute", "UDPRoute"}
} else := sprintf("A host takes HTTPRoutes or GRPCRoutes, not both. Use another, or ask %s.", [owner]) if {
	owner := overlap.owner(rival)
	gateway.exclusive(claim, rival.claim)
} else := sprintf("Use another host, or ask %s.", [overlap.owner(rival)]) if {
	_whole_host(claim, rival.claim, settings)
} else := sprintf("Use another host or path, or ask %s.", [overlap.owner(rival)])

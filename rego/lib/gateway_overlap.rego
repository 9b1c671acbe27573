# METADATA
# description: |
#   What duplicate-route and route-takeover share. A contest is {claim, repointed, neighbours}: a claim that the
#   write adds or only repoints, and nearby claims of any namespace.
package lib.gateway_overlap

import data.lib.consent
import data.lib.finding
import data.lib.gateway
import data.lib.overlap
import data.lib.route

# METADATA
# description: The neighbours in other namespaces whose traffic or certificate the claim could get.
rivals(contest, writer, settings) := [neighbour |
	some neighbour in contest.neighbours
	neighbour.namespace != writer.namespace
	_compete(contest.claim, neighbour.claim, settings)
	not _fallback(neighbour.claim, contest.claim)
	not _entitled_solver(contest, neighbour, writer, settings)
]

# METADATA
# description: The finding for a clash {rule, problem, remedy, equal} with a rival, if there is one.
outcome(clash, contest, rival, writer, settings) := object.union(found, {"otherKind": rival.claim.kind}) if {
	found := overlap.outcome(
		object.union(clash, {
			"route": as_route(contest.claim),
			"claimed": contest.claim,
			"kept": contest.repointed,
			"repointed": contest.repointed,
			"rival": rival,
			"kind": rival.claim.kind,
			"shareable": count([1 | not clash.equal; consent.can_cover(contest.claim, rival.claim)]) > 0,
		}),
		writer,
		settings,
	)
}

# METADATA
# description: A claim as exceptions and their records know it.
as_route(claim) := {
	"class": trim_prefix(claim.parent, "IngressClass/"),
	"host": claim.host,
	"path": claim.path,
	"match": claim.match,
	"backend": claim.backend,
}

# METADATA
# description: A rule that could not look at everything must not pass the write.
unfinished(rules) := {finding.violation(rule, problem, remedy) |
	some rule in rules
	problem := "this write meets too many routes of other namespaces for all to be compared."
	remedy := ["Name its hosts and paths more narrowly, or split it."]
}

# A listener is in the way only of another listener. One certificate serves a host on every Gateway.
_compete(claim, held, settings) if {
	held.kind == "ListenerSet"
	claim.kind == "ListenerSet"
	gateway.same_plane(claim, held, settings)
} else if {
	held.kind != "ListenerSet"
	gateway.same_plane(claim, held, settings)
} else if {
	route.challenge(claim)
	not route.challenge(held)
	claim.host == held.host
	not regex.match(`^(\*|$)`, claim.host)
	count({claim.kind, held.kind} & {"Ingress", "ListenerSet"}) == 0
}

# The platform's fallback yields any host that a claim names more narrowly.
_fallback(held, claim) if {
	held.fallback
	gateway.host_covers(held, claim)
	true in {claim.host != held.host, regex.match(`^[^*]`, held.host)}
}

# cert-manager puts its solver beside the Certificate, which is usually in the Gateway's namespace.
_entitled_solver(contest, rival, writer, settings) if {
	route.solver(contest.claim)
	contest.claim.match != "regex"
	_has_standing(contest, rival, writer, settings)
}

_has_standing(contest, rival, writer, settings) if {
	startswith(rival.claim.parent, concat("", ["Gateway/", writer.namespace, "/"]))
} else if {
	gateway.host_covers(rival.claim, contest.claim)
	routes := [near | some near in contest.neighbours; _bears_on(near.claim, contest.claim, settings)]
	some own in routes
	own.namespace == writer.namespace
	own.claim.host == contest.claim.host
	_beside(own.claim, rival.claim, contest.claim, settings)
	others := [near.claim |
		some near in routes
		near.namespace != writer.namespace
		gateway.same_plane(near.claim, own.claim, settings)
	]
	not _on_a_spare_port(own.claim, others, settings)
	overlap.serves_host(own.claim, others, writer, settings)
	every rule in ["duplicate-route", "route-takeover"] {
		overlap.excuses(own, own.claim, writer, rule, rival.namespace)
	}
}

_bears_on(held, solver, settings) if {
	held.kind != "ListenerSet"
	gateway.same_plane(held, solver, settings)
} else if {
	count({held.kind, solver.kind} & {"Ingress", "ListenerSet"}) == 0
}

# Against a rival on the solver's own data plane, a route on some unused Gateway gives no standing.
_beside(own, rival, solver, settings) if {
	gateway.same_plane(own, rival, settings)
} else if {
	not gateway.same_plane(solver, rival, settings)
}

_on_a_spare_port(own, others, settings) if {
	some held in others
	true in {held.plain, held.tlsOnly}
	held.host == own.host
	not route.solver(held)
	consent.answers_challenges(held)
	not gateway.meet(own, held, settings)
}

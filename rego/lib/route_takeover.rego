# METADATA
# description: "The rule route-takeover: a claim may not get requests that another namespace's gets now."
package lib.route_takeover

import data.lib.duplicate_route
import data.lib.gateway
import data.lib.gateway_order
import data.lib.gateway_overlap
import data.lib.gateway_text
import data.lib.overlap
import data.lib.route

# METADATA
# description: One finding for each claim and each claim that it could take traffic from, or that it surrounds.
findings(contests, writer, settings) := {found |
	some contest in contests
	claim := contest.claim
	ahead := [neighbour | some neighbour in contest.neighbours; _gets_all_of(neighbour.claim, claim, settings)]
	some rival in gateway_overlap.rivals(contest, writer, settings)
	not duplicate_route.duplicates(claim, rival.claim, settings)
	found := _finding(object.union(contest, {"ahead": ahead}), rival, writer, settings)
	not _surrounds_a_duplicate(found, rival, contests, settings)
}

# A route that the write also duplicates may not keep its traffic, and has a finding already.
_surrounds_a_duplicate(found, rival, contests, settings) if {
	found.surrounds
	some contest in contests
	duplicate_route.duplicates(contest.claim, rival.claim, settings)
}

_finding(contest, rival, writer, settings) := gateway_overlap.outcome(clash, contest, rival, writer, settings) if {
	problem := _problem(contest, rival, writer, settings)
	clash := {
		"rule": _rule(contest.claim, rival.claim),
		"problem": problem,
		"remedy": array.concat(
			[sprintf("Use a host or path outside it, or ask %s.", [overlap.owner(rival)])],
			_pattern_hint(contest.claim),
		),
		"equal": false,
	}
} else := object.union(overlap.surrounding(around, settings), {"otherKind": rival.claim.kind}) if {
	claim := contest.claim
	not contest.repointed
	_surrounds(claim, rival.claim, settings)
	around := {
		"rule": "route-takeover",
		"problem": sprintf("%s %s surrounds %s of %s, which keeps its traffic.", [
			gateway_text.subject(claim), gateway_text.served(claim),
			gateway_text.subject(rival.claim), gateway_text.holder(rival, claim),
		]),
		"route": gateway_overlap.as_route(claim),
		"claimed": claim,
		"rival": rival,
		"held": rival.claim,
	}
}

_rule(claim, held) := "ingress-takeover" if {
	{claim.kind, held.kind} == {"Ingress"}
} else := "route-takeover"

_problem(contest, rival, writer, settings) := problem if {
	problem := _tls_problem(contest.claim, rival, settings)
} else := sprintf(
	"%s %s could take traffic from %s of %s.",
	[
		gateway_text.subject(claim), gateway_text.served(claim),
		_taken(claim, rival.claim), gateway_text.holder(rival, claim),
	],
) if {
	claim := contest.claim
	claim.kind != "ListenerSet"
	_reaches(claim, rival.claim, settings)
	gateway_order.intersect(claim, rival.claim)
	_could_win(claim, rival.claim)
	not _already_diverted(contest, rival, writer, settings)
} else := sprintf(
	"%s %s would be cut off from the paths that %s has on %s: Envoy tries only the narrowest host.",
	[
		gateway_text.host(claim), gateway_text.served(claim),
		gateway_text.holder(rival, claim), gateway_text.host(rival.claim),
	],
) if {
	claim := contest.claim
	_names_more_narrowly(claim, rival.claim, settings)
	not _already_cut_off(contest, rival, writer, settings)
}

_tls_problem(claim, rival, settings) := sprintf(
	"a listener for %s on port %d %s would take the traffic and the TLS of %s, which serves %s.",
	[
		gateway_text.host(claim), claim.port, gateway_text.served(claim),
		gateway_text.holder(rival, claim), gateway_text.host(rival.claim),
	],
) if {
	claim.kind == "ListenerSet"
	rival.claim.kind != "ListenerSet"
	gateway.meet(claim, rival.claim, settings)
} else := sprintf(
	"%s %s could obtain the certificate of a host that is served by %s.",
	[gateway_text.subject(claim), gateway_text.served(claim), _server(rival, claim, settings)],
) if {
	route.challenge(claim)
	claim.host == rival.claim.host
	{claim.kind, rival.claim.kind} != {"Ingress"}
}

_server(rival, claim, settings) := gateway_text.holder(rival, claim) if {
	gateway.same_plane(claim, rival.claim, settings)
} else := sprintf("%s %s/%s %s", [rival.claim.kind, rival.namespace, rival.name, gateway_text.served(rival.claim)])

_taken(claim, rival) := gateway_text.host(rival) if {
	gateway.across_layers(claim, rival)
} else := gateway_text.subject(rival)

_reaches(claim, held, settings) if {
	gateway.meet(claim, held, settings)
} else if {
	gateway.downgrades(claim, held, settings)
}

# The holder has nothing on that listener to win a tie with.
_could_win(claim, held) if {
	claim.plain
	held.tlsOnly
	count(claim.stem) >= count(held.stem)
}

_could_win(claim, held) if {
	{claim.kind, held.kind} == {"Ingress"}
	gateway_order.outranks_from_outside(claim, held)
}

_could_win(claim, held) if {
	{claim.kind, held.kind} != {"Ingress"}
	gateway_order.could_win(claim, held)
}

_gets_all_of(held, claim, settings) if {
	gateway_order.no_stronger(claim, held)
	gateway.meet(held, claim, settings)
} else if {
	held.kind != "ListenerSet"
	gateway_order.covers(held, claim)
	gateway.meet(held, claim, settings)
}

# The claim takes nothing from a rival that loses those requests to another claim as it is.
_already_diverted(contest, rival, writer, settings) if {
	some between in contest.ahead
	between.claim != rival.claim
	_reaches(between.claim, rival.claim, settings)
	_keeps_out(between.claim, rival.claim, contest.claim)
	overlap.excuses(between, between.claim, writer, _rule(contest.claim, rival.claim), rival.namespace)
}

_keeps_out(between, rival, claim) if {
	gateway_order.no_stronger(claim, between)
} else if {
	not gateway.across_layers(between, rival)
	not gateway_order.could_win(rival, between)
	gateway_order.could_win(between, rival)
}

_names_more_narrowly(claim, held, settings) if {
	not claim.traefik
	{claim.kind, held.kind} - {"HTTPRoute", "GRPCRoute", "Ingress"} == set()
	{claim.kind, held.kind} != {"Ingress"}
	claim.host != held.host
	gateway.host_covers(held, claim)
	gateway.meet(claim, held, settings)
}

_already_cut_off(contest, rival, writer, settings) if {
	some between in contest.neighbours
	_names_more_narrowly(between.claim, rival.claim, settings)
	gateway.host_covers(between.claim, contest.claim)
	gateway.meet(between.claim, contest.claim, settings)
	overlap.excuses(between, between.claim, writer, "route-takeover", rival.namespace)
}

_surrounds(claim, held, settings) if {
	not claim.fallback
	claim.kind != "ListenerSet"
	{claim.kind, held.kind} != {"Ingress"}
	not route.solver(held)
	gateway_order.covers(claim, held)
	gateway.meet(claim, held, settings)
	not gateway_order.could_win(claim, held)
}

_pattern_hint(claim) := ["A pattern may match anywhere in a path, unless it starts with ^ and a plain path."] if {
	claim.kind == "HTTPRoute"
	claim.stem == ""
} else := []

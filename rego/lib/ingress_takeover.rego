# METADATA
# description: "The rule ingress-takeover: a route may not take part of another namespace's traffic."
package lib.ingress_takeover

import data.lib.duplicate_ingress
import data.lib.ingress_overlap
import data.lib.overlap
import data.lib.route
import data.lib.text

_rule := "ingress-takeover"

# METADATA
# description: One finding for each claim and each Ingress whose traffic it takes, or that it surrounds.
findings(claims, writer, settings) := {found |
	some claim in claims
	some rival in ingress_overlap.rivals(claim, writer, settings)
	found := _finding(claim, rival, writer, settings)
}

_finding(claim, rival, writer, settings) := ingress_overlap.outcome(clash, claim, rival, writer, settings) if {
	problem := _problem(claim, rival, writer, settings)
	before := [earlier |
		some earlier in ingress_overlap.predecessors(claim, rival, settings)
		_as_wide(earlier, claim.route)
	]
	clash := {
		"rule": _rule,
		"problem": problem,
		"remedy": [sprintf("Use a host or path outside it, or ask %s.", [overlap.owner(rival)])],
		"kept": count(before) > 0,
		"equal": false,
	}
} else := overlap.surrounding(around, settings) if {
	_inside(rival.route, claim.route)
	not claim.previous[0]
	not duplicate_ingress.duplicates(claim.route, rival.route, settings)
	not route.solver(rival.route)
	around := {
		"rule": _rule,
		"problem": sprintf(
			"%s surrounds %s of Ingress %s, which keeps its traffic.",
			[route.shown(claim.route), route.shown(rival.route), text.id(rival)],
		),
		"route": claim.route,
		"claimed": claim.route,
		"rival": rival,
		"held": rival.route,
	}
}

_problem(claim, rival, writer, settings) := sprintf(
	"%s could obtain the certificate of a host that Ingress %s serves.",
	[route.shown(claim.route), text.id(rival)],
) if {
	route.challenge(claim.route)
	claim.route.host == rival.route.host
} else := sprintf(
	"%s takes traffic from %s of Ingress %s.",
	[route.shown(claim.route), route.shown(rival.route), text.id(rival)],
) if {
	_inside(claim.route, rival.route)
	not duplicate_ingress.duplicates(claim.route, rival.route, settings)
	not _already_diverted(claim, rival, writer, settings)
}

_inside(inner, outer) if route.under(inner, outer)

_inside(inner, outer) if route.under_wildcard(inner, outer)

# Only the most specific route gets a request, so the claim takes nothing from a rival
# when another route already lies between them.
_already_diverted(claim, rival, writer, settings) if {
	some between in claim.neighbours
	_receives(between.route, claim.route)
	_inside(between.route, rival.route)
	route.one_address(between.route, claim.route, settings)
	some class in {claim.route.class, rival.route.class}
	route.class_includes(between.route.class, class, settings)
	overlap.excuses(between, between.route, writer, _rule, rival.namespace)
}

_receives(outer, inner) if {
	route.under(inner, outer)
	not route.escapes(inner.path)
}

_receives(outer, inner) if {
	outer.host == inner.host
	route.same_path(outer, inner)
	_as_wide(outer, inner)
}

_as_wide(a, b) if {
	a.match != "exact"
} else if {
	b.match == "exact"
}

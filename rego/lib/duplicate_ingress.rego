# METADATA
# description: "The rule duplicate-ingress: two namespaces may not hold one route, or in host scope one host."
package lib.duplicate_ingress

import data.lib.consent
import data.lib.ingress_overlap
import data.lib.overlap
import data.lib.route
import data.lib.text

# METADATA
# description: One finding for each claim and each Ingress that is in its way.
findings(claims, writer, settings) := {ingress_overlap.outcome(clash, claim, rival, writer, settings) |
	some claim in claims
	some rival in ingress_overlap.rivals(claim, writer, settings)
	duplicates(claim.route, rival.route, settings)
	not _only_a_shared_path(claim.route, rival, settings)
	clash := _clash(claim, rival, writer, settings)
}

# METADATA
# description: Whether two routes that meet are the same under the scope in force.
duplicates(a, b, settings) if {
	a.host == b.host
	_same_in_scope(a, b, settings.ingressScope)
}

_same_in_scope(_, _, "host") := true

_same_in_scope(a, b, "route") if route.same_path(a, b)

# A path that one namespace has on every host makes none of them its own.
_only_a_shared_path(claimed, rival, settings) if {
	not route.same_path(claimed, rival.route)
	consent.shared_path(rival.namespace, rival.route, settings)
	not route.under(claimed, rival.route)
}

_clash(claim, rival, writer, settings) := {
	"rule": "duplicate-ingress",
	"problem": sprintf("%s is already served by Ingress %s.", [subject, text.id(rival)]),
	"remedy": array.concat(
		[_alternative(rival, settings.ingressScope)],
		overlap.move_hint(rival, rival.route.backend, writer),
	),
	"kept": count(before) > 0,
	"equal": count([1 | route.same_path(claim.route, rival.route)]) > 0,
} if {
	subject := _subject(claim.route, settings.ingressScope)
	before := [earlier |
		some earlier in ingress_overlap.predecessors(claim, rival, settings)
		duplicates(earlier, rival.route, settings)
	]
}

_subject(claimed, "route") := route.shown(claimed)

_subject(claimed, "host") := sprintf("traffic with no host (%s)", [route.shown_class(claimed)]) if claimed.host == ""

_subject(claimed, "host") := sprintf("%s (%s)", [claimed.host, route.shown_class(claimed)]) if claimed.host != ""

_alternative(rival, "route") := sprintf("Use another host or path, or ask %s.", [overlap.owner(rival)])

_alternative(rival, "host") := sprintf(
	"A host belongs to one namespace here. Use another host, or ask %s.",
	[overlap.owner(rival)],
)

# METADATA
# description: |
#   The entry point under Gatekeeper. It builds the facts that Go builds for the webhook, from the review,
#   data.inventory and the clock. A Constraint has one action, so each reports only the effects that it lists.
package entry.gatekeeper

import data.lib.inventory.closed
import data.lib.inventory.gateway_contests
import data.lib.inventory.gateway_objects
import data.lib.inventory.ingress
import data.lib.inventory.namespace
import data.lib.inventory.review
import data.lib.inventory.service
import data.lib.verdict

# METADATA
# description: One result for each finding.
# entrypoint: true
violation contains {"msg": _message(found), "details": {"rule": found.rule, "effect": found.effect}} if {
	some verdict_on in _verdicts
	some found in verdict_on.findings
	found.effect in input.parameters.effects
	not _told_from_inside(found)
}

# No verdict is not a pass.
violation contains {"msg": concat(" ", ["Handover's rules gave no verdict.", _why_no_verdict])} if {
	"deny" in input.parameters.effects
	review.kind in {"Ingress", "Namespace", "Service"}
	not _verdict
}

violation contains {"msg": concat(" ", ["Handover's rules gave no verdict.", _why_no_verdict])} if {
	"deny" in input.parameters.effects
	review.kind in gateway_objects.claiming_kinds
	"enforce" in {mode | some rule in {"duplicate-route", "route-takeover"}; mode := review.settings.rules[rule]}
	not _route_verdict
}

# An audit reports the route that lies inside, so the one around it need not be warned.
_told_from_inside(found) if {
	found.surrounds
	not review.admission
	review.stored
}

_verdicts contains _verdict

_verdicts contains _route_verdict

_verdicts contains verdict.on(object.union(closed.facts, {"now": review.now}), review.settings)

_route_verdict := verdict.on(facts, review.settings) if {
	review.kind in (gateway_objects.claiming_kinds | {"Ingress"})
	not ingress.too_many_routes
	facts := object.union(gateway_contests.facts, {"kind": "Route", "now": review.now})
}

_verdict := verdict.on(object.union(_facts, {"kind": review.kind, "now": review.now}), review.settings)

_facts := ingress.facts if review.kind == "Ingress"

_facts := namespace.facts if review.kind == "Namespace"

_facts := service.facts if review.kind == "Service"

default _why_no_verdict := "Compare the Constraint's parameters with the output of: handover gatekeeper export"

_why_no_verdict := ingress.too_many_routes if review.kind == "Ingress"

_message(found) := concat(_separator(found), array.concat([concat(": ", [found.rule, found.problem])], _remedy(found)))

# The API server drops a warning that has a line break.
_separator(found) := "\n" if found.effect == "deny"

_separator(found) := " " if found.effect != "deny"

_remedy(found) := [_in_terms_of_groups(line) | some line in found.remedy]

# A template cannot ask RBAC.
_in_terms_of_groups(line) := sprintf("That takes membership of one of these groups: %s.", [groups]) if {
	startswith(line, "That takes the verb grant")
	groups := concat(", ", input.parameters.granterGroups)
} else := line

# METADATA
# description: Lists the rules that apply to each kind of facts.
package lib.verdict

import data.lib.consent
import data.lib.duplicate_ingress
import data.lib.duplicate_route
import data.lib.exception
import data.lib.exception_forbidden
import data.lib.exception_invalid
import data.lib.externalname_chain
import data.lib.externalname_loop
import data.lib.externalname_target
import data.lib.finding
import data.lib.gateway_overlap
import data.lib.ingress_takeover
import data.lib.move_order
import data.lib.move_order_route
import data.lib.move_order_volume
import data.lib.namespace_closed
import data.lib.route_takeover

# METADATA
# description: |
#   The verdict on one write. facts.kind selects the rules, and facts.now is an RFC 3339 instant:
#   as a number it would lose its nanoseconds in JSON.
on(facts, settings) := _of_kind(facts.kind, facts, settings)

_of_kind("Ingress", facts, _) := {"findings": []} if count(facts.claims) == 0

_of_kind("Ingress", facts, settings) := {"findings": finding.under_modes(found, settings), "exception": state} if {
	count(facts.claims) > 0
	state := exception.state(facts.namespace, facts.now, settings)
	writer := _writer(facts, state)
	clashes := union({
		duplicate_ingress.findings(facts.claims, writer, settings),
		ingress_takeover.findings(facts.claims, writer, settings),
	})
	found := consent.with_requests(clashes, writer.namespace)
}

_of_kind("Route", facts, settings) := {"findings": finding.under_modes(found, settings), "exception": state} if {
	state := exception.state(facts.namespace, facts.now, settings)
	writer := _writer(facts, state)
	clashes := union({
		duplicate_route.findings(facts.routes.claims, writer, settings),
		route_takeover.findings(facts.routes.claims, writer, settings),
		gateway_overlap.unfinished(facts.routes.unfinished),
	})
	found := consent.with_requests(clashes, writer.namespace)
}

_of_kind("RouteMove", facts, settings) := {"findings": finding.under_modes(found, settings)} if {
	found := move_order_route.findings(facts.routeStep, settings)
}

_of_kind("VolumeMove", facts, settings) := {"findings": finding.under_modes(found, settings)} if {
	found := move_order_volume.findings(facts.volumeStep)
}

_of_kind("Service", facts, settings) := {"findings": finding.under_modes(found, settings)} if {
	found := union({
		externalname_loop.findings(facts),
		externalname_chain.findings(facts),
		externalname_target.findings(facts, settings),
	})
}

_of_kind("Namespace", facts, settings) := {"findings": finding.under_modes(found, settings), "exception": after} if {
	before := exception.state(facts.previous, facts.now, settings)
	after := exception.state(facts.namespace, facts.now, settings)
	write := {
		"namespace": facts.namespace.name,
		"before": before,
		"after": after,
		"typed": {"before": facts.previous.exception, "after": facts.namespace.exception},
	}
	found := exception_invalid.findings(write, settings) | exception_forbidden.findings(write, facts.requester)
}

_of_kind("Move", facts, settings) := {"findings": finding.under_modes(move_order.findings(facts, settings), settings)}

_of_kind("Creation", facts, settings) := {"findings": finding.under_modes(found, settings), "exception": state} if {
	state := exception.state(facts.namespace, facts.now, settings)
	found := namespace_closed.creation(facts.created, facts.namespace.name, state, settings)
}

_of_kind("Reopening", facts, settings) := {"findings": finding.under_modes(found, settings)} if {
	found := namespace_closed.reopening(facts.namespace.name, facts.requester)
}

_writer(facts, state) := {
	"namespace": facts.namespace.name,
	"exception": state,
	"letIn": object.get(facts, "letIn", null),
}

# METADATA
# description: |
#   What duplicate-ingress and ingress-takeover share. A claim is {route, previous, neighbours}: a route
#   that the write adds, the Ingress's own earlier routes at that host and path, and nearby routes of any
#   namespace, each {namespace, name, contact, route}. A writer is {namespace, exception}.
package lib.overlap

import data.lib.exception
import data.lib.exception_paths
import data.lib.finding
import data.lib.route
import data.lib.text

# METADATA
# description: The neighbours in other namespaces that the claim could take traffic from.
rivals(claim, writer, settings) := [neighbour |
	some neighbour in claim.neighbours
	neighbour.namespace != writer.namespace
	route.meet(claim.route, neighbour.route, settings)
	not route.merged(claim.route, neighbour.route, settings)
	not _entitled_solver(claim, neighbour, writer, settings)
]

# METADATA
# description: The Ingress's earlier routes that were already judged against the rival, wherever the claim would be.
predecessors(claim, rival, settings) := [earlier |
	some earlier in claim.previous
	route.class_includes(earlier.class, claim.route.class, settings)
	route.one_address(earlier, rival.route, settings)
	not route.merged(earlier, rival.route, settings)
]

# METADATA
# description: |
#   The finding for one clash, {rule, problem, remedy, route, rival}: a violation, or a notice when
#   the writer's exception covers it.
outcome(clash, writer) := object.union(_verdict(clash, writer), {
	"route": clash.route,
	"others": [{"namespace": clash.rival.namespace, "name": clash.rival.name}],
})

# METADATA
# description: Whom to ask about the rival.
owner(rival) := "its owner" if {
	trim_space(rival.contact) == ""
} else := sprintf("its owner (%s)", [text.brief(trim_space(rival.contact))])

_verdict(clash, writer) := finding.excepted(clash.rule, clash.problem, [notice]) if {
	grant := exception.covering(writer.exception, clash.route, clash.rival.namespace)
	notice := sprintf(
		"Admitted by the exception on namespace %s, which ends in %s (%s).",
		[writer.namespace, text.duration(grant.left), grant.expires],
	)
} else := finding.violation(clash.rule, clash.problem, array.concat(_why_not(clash, writer), clash.remedy))

_why_not(clash, writer) := [sprintf("The exception on namespace %s %s.", [writer.namespace, shortfall])] if {
	shortfall := _shortfall(writer.exception, clash)
} else := []

_shortfall(state, clash) := concat(" ", ["expired at", state.expires]) if {
	state.status == "expired"
} else := concat(" ", ["is not honoured:", state.problem]) if {
	state.status == "invalid"
} else := sprintf("covers only these hosts: %s", [text.brief(concat(", ", state.hosts))]) if {
	state.status == "active"
	not exception.lists(state.hosts, clash.route.host)
} else := sprintf("covers only these paths: %s", [text.brief(concat(", ", state.paths))]) if {
	state.status == "active"
	not exception_paths.names(state.paths, clash.route)
} else := sprintf("covers only overlaps with: %s", [text.brief(concat(", ", state.peers))]) if {
	state.status == "active"
}

# A namespace may prove control of a host that it already serves beside the rival. A route in
# some unused class gives no such standing.
_entitled_solver(claim, rival, writer, settings) if {
	route.solver(claim.route)
	some own in claim.neighbours
	own.namespace == writer.namespace
	own.route.host == claim.route.host
	not route.challenge(own.route)
	route.meet(own.route, rival.route, settings)
}

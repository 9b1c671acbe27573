# METADATA
# description: |
#   What duplicate-ingress and ingress-takeover share. A claim is {route, previous, repointed, neighbours}: a route
#   that the write adds or repoints, the Ingress's own earlier routes at that host and path, and nearby routes of
#   any namespace.
package lib.ingress_overlap

import data.lib.consent
import data.lib.overlap
import data.lib.route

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
# description: The finding for a clash {rule, problem, remedy, kept, equal} with a rival, if there is one.
outcome(clash, claim, rival, writer, settings) := overlap.outcome(
	object.union(clash, {
		"route": claim.route,
		"claimed": claim.route,
		"repointed": claim.repointed,
		"rival": rival,
		"kind": "Ingress",
		"shareable": count([1 | not clash.equal; consent.can_cover(claim.route, rival.route)]) > 0,
	}),
	writer,
	settings,
)

# A namespace may prove control of a host that it already serves beside the rival. A route in
# some unused class gives no such standing.
_entitled_solver(claim, rival, writer, settings) if {
	route.solver(claim.route)
	some own in claim.neighbours
	own.namespace == writer.namespace
	own.route.host == claim.route.host
	route.meet(own.route, claim.route, settings)
	route.meet(own.route, rival.route, settings)
	others := [near.route |
		some near in claim.neighbours
		near.namespace != writer.namespace
		route.meet(near.route, own.route, settings)
	]
	overlap.serves_host(own.route, others, writer, settings)
	every rule in ["duplicate-ingress", "ingress-takeover"] {
		overlap.excuses(own, own.route, writer, rule, rival.namespace)
	}
}

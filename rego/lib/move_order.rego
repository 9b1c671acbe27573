# METADATA
# description: |
#   The rule move-order: no step of a move may come before the one that makes it safe. facts.step is a
#   policy.MoveStep. The marks are the object's own, as they were before the write.
package lib.move_order

import data.lib.alias
import data.lib.finding
import data.lib.move_bridge
import data.lib.route
import data.lib.text

# METADATA
# description: Every way in which the write is out of order.
findings(facts, settings) := union({
	_out_of_order(facts.step, settings),
	{finding.violation("move-order", fault.problem, array.concat(fault.remedy, [_end(facts.step, fault.mark)])) |
		some fault in move_bridge.faults(facts.step)
	},
	{finding.warning("move-order", fault.problem, fault.remedy) | some fault in move_bridge.warnings(facts.step)},
})

_out_of_order(step, settings) := {finding.violation("move-order", fault.problem, remedy) |
	some fault in union({
		_early_forwarding(step, settings),
		_early_route_removal(step, settings),
		_stale_selector(step),
		_deleted_forwarder(step),
		_deleted_destination(step),
	})
	remedy := array.concat(fault.remedy, [_unmark(step, fault.mark)])
}

_early_forwarding(step, settings) := {{
	"problem": sprintf("Service %s cannot forward to %s yet: %s.", [text.id(step.object), text.brief(step.movingTo), why]),
	"remedy": [_continue(step.object.name, step)],
	"mark": "moving-to",
} |
	step.movingTo != ""
	_starts_forwarding(step.before, step.after)
	some why in _obstacles(step, settings)
}

_starts_forwarding(before, after) if {
	after.externalName != ""
	alias.canonical(after.externalName) != alias.canonical(before.externalName)
}

_starts_forwarding(before, after) if {
	not _forwards(before)
	_forwards(after)
}

_forwards(service) if service.externalName != ""

_forwards(service) if service.hasSelector == false

_depends(service) if _forwards(service)

_depends(service) if service.bridged

_obstacles(step, settings) := {sprintf("externalName %s is not that Service's full name", [name])} if {
	name := step.after.externalName
	name != ""
	not _names(name, step.movingTo, settings)
} else := {"that Service does not exist"} if {
	step.counterpart == null
} else := union({
	{"that Service has no ready endpoint" |
		not step.counterpart.ready
		not step.idle
	},
	{sprintf("that Service lacks port %s", [port]) |
		some port in step.before.ports
		not _answers(step, port)
	},
	{"that Service's moved-from mark does not name this one" |
		step.after.asksForBridge
		step.counterpart.movedFrom != text.id(step.object)
	},
	{sprintf("Ingress %s still routes to it, and many controllers refuse an ExternalName backend", [text.id(ingress)]) |
		step.after.externalName != ""
		some ingress in step.routedBy
	},
})

_answers(step, port) if port in step.counterpart.ports

_answers(step, port) if {
	step.after.asksForBridge
	step.before.bridged
	move_bridge.answers(step.counterpart, step.before, port)
}

_names(name, id, settings) if alias.service(name, settings) == id

_early_route_removal(step, settings) := {{
	"problem": sprintf(
		"Ingress %s cannot give up %s yet: %s.",
		[text.id(step.object), route.shown(dropped.route), _unserved(dropped, _destination(step), settings)],
	),
	"remedy": [_continue(dropped.route.backend, step)],
	"mark": "moving-to",
} |
	some dropped in step.dropped
}

_unserved(dropped, namespace, settings) := why if {
	holders := [successor |
		some successor in dropped.successors
		route.same_path(successor.route, dropped.route)
		_same_controller(successor.route.class, dropped.route.class, settings)
	]
	every holder in holders {
		not holder.ready
	}
	why := _without_ready(holders, namespace)
}

_same_controller(_, "", _) := true

_same_controller(successor, dropped, settings) if route.class_includes(successor, dropped, settings)

_without_ready([], namespace) := sprintf("no Ingress in namespace %s holds it", [namespace])

_without_ready(holders, namespace) := sprintf(
	"its new backend, Service %s/%s, has no ready endpoint",
	[namespace, holders[0].route.backend],
)

_stale_selector(step) := {{
	"problem": sprintf(
		"Service %s forwards to %s, and this write would turn it into a Service that selects no ready pod.",
		[text.id(step.object), text.brief(step.movingTo)],
	),
	"remedy": [
		sprintf("If a pipeline sent this, point it at namespace %s.", [_destination(step)]),
		sprintf("To move the service back: handover rollback %s --from %s", [step.object.name, step.object.namespace]),
	],
	"mark": "moving-to",
} |
	step.movingTo != ""
	_stops_forwarding(step.before, step.after)
	not step.after.ready
	not step.idle
	not step.after.bothWays
}

_stops_forwarding(before, after) if {
	before.externalName != ""
	after.externalName == ""
}

_stops_forwarding(before, after) if {
	_forwards(before)
	after != null
	not _forwards(after)
}

_deleted_forwarder(step) := {{
	"problem": sprintf(
		"Service %s forwards to %s, and callers of the old name would fail without it.",
		[text.id(step.object), text.brief(step.movingTo)],
	),
	"remedy": [_retire(step.object)],
	"mark": "moving-to",
} |
	step.movingTo != ""
	step.after == null
	_depends(step.before)
}

# Both sides must name each other, so that nobody is held by a stranger's mark.
_deleted_destination(step) := {{
	"problem": sprintf(
		"Service %s answers for the old name or address of Service %s.",
		[text.id(step.object), text.id(source)],
	),
	"remedy": [
		_retire(source),
		sprintf("To move the service back: handover rollback %s --from %s", [source.name, source.namespace]),
	],
	"mark": "moved-from",
} |
	step.after == null
	source := step.source
	_depends(source)
	split(source.movingTo, "/")[0] == step.object.namespace
}

_destination(step) := text.brief(split(step.movingTo, "/")[0])

_continue(service, step) := sprintf(
	"Let the move take the steps in order, or undo it: handover rollback %s --from %s",
	[service, step.object.namespace],
) if {
	service != ""
} else := "Let the move take the steps in order."

_retire(source) := sprintf(
	"Once nobody uses the old name: handover cleanup %s --from %s --remove-alias",
	[source.name, source.namespace],
)

_unmark(step, mark) := concat(" ", ["To go on unguarded, remove the mark first:", _removal(step, mark)])

_end(step, mark) := concat(" ", ["To end the bridge, and with it the old name:", _removal(step, mark)])

_removal(step, mark) := sprintf(
	"kubectl annotate %s %s -n %s policy.example.com/%s-",
	[lower(step.kind), step.object.name, step.object.namespace, mark],
)

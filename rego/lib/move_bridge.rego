# METADATA
# description: |
#   The part of move-order that keeps a bridge answering. It refuses only the writes that the controller
#   cannot follow. A fault is {problem, remedy, mark}, with the mark whose removal ends the bridge.
package lib.move_bridge

import data.lib.text

# METADATA
# description: Every way in which a write to either Service would leave the old name without endpoints.
faults(step) := union({_lost_port(step), _dead_end(step), _unanswered_port(step)})

# METADATA
# description: A selector that comes back beside a bridge is how a rollback starts, and so only warns.
warnings(step) := {{
	"problem": sprintf(
		"Service %s selects its own pods again, so its name leads both to them and to %s.",
		[text.id(step.object), text.brief(step.movingTo)],
	),
	"remedy": [sprintf(
		"Unless this is a rollback, stop whatever applies the old manifests, and run: handover move %s --from %s --to %s",
		[step.object.name, step.object.namespace, text.brief(split(step.movingTo, "/")[0])],
	)],
} |
	step.before.bridged
	not step.before.hasSelector
	step.after.hasSelector
	step.after.asksForBridge
	true in {step.after.ready, step.idle}
	not step.after.bothWays
}

# METADATA
# description: Whether the target has a port with the number of one of the source's, or else with its name.
answers(target, source, port) if {
	port in target.ports
} else if {
	some other, name in target.portNames
	name == source.portNames[port]
	split(other, "/")[1] == split(port, "/")[1]
}

# Both sides must name each other, so that nobody is held by a stranger's mark.
_mirrored(step) if {
	step.source.movingTo == text.id(step.object)
	true in {step.source.bridged, step.before.mirrored}
}

_lost_port(step) := {{
	"problem": sprintf(
		"Service %s answers for Service %s, which this write would leave with no endpoint for port %s.",
		[text.id(step.object), text.id(step.source), port],
	),
	"remedy": ["Keep that port's number or its name, or add the new port beside it.", _retire(step.source)],
	"mark": "moved-from",
} |
	_mirrored(step)
	step.after.externalName == ""
	some port in step.source.ports
	answers(step.before, step.source, port)
	not answers(step.after, step.source, port)
}

_dead_end(step) := {{
	"problem": sprintf(
		"Service %s answers for Service %s, and as an ExternalName would have no endpoints to give it.",
		[text.id(step.object), text.id(step.source)],
	),
	"remedy": [
		sprintf(
			"Make the old name an alias first: handover cleanup %s --from %s --to-alias",
			[step.source.name, step.source.namespace],
		),
		_retire(step.source),
	],
	"mark": "moved-from",
} |
	_mirrored(step)
	step.after.externalName != ""
	step.before.externalName == ""
	not _moves_on(step)
}

# The controller follows an alias that a move makes.
_moves_on(step) if step.counterpart.movedFrom == text.id(step.object)

_unanswered_port(step) := {{
	"problem": sprintf(
		"Service %s forwards to %s, which lacks port %s.",
		[text.id(step.object), text.brief(step.movingTo), port],
	),
	"remedy": [sprintf("Add the port to Service %s first.", [text.brief(step.movingTo)])],
	"mark": "moving-to",
} |
	step.before.bridged
	step.after.asksForBridge
	step.after.hasSelector == false
	step.counterpart.externalName == ""
	some port in step.after.ports
	not answers(step.counterpart, step.after, port)
	not _unanswered_before(step, port)
}

_unanswered_before(step, port) if {
	port in step.before.ports
	not answers(step.counterpart, step.before, port)
}

_retire(source) := sprintf(
	"Once nobody uses the old name: handover cleanup %s --from %s --remove-alias",
	[source.name, source.namespace],
)

# METADATA
# description: |
#   What the rules on Ingresses and on routes share. A neighbour is {namespace, name, contact} with its route, and
#   may have consent (towards the writer), welcome (the writer's towards it) and unsettled (it may not be there
#   yet). A writer is {namespace, exception, letIn}. A clash is {rule, problem, remedy, route, rival, kind} and:
#   claimed, the route as consent reads it; shareable, whether consent can cover it; kept, whether the object
#   had it before; and repointed, whether it now leads elsewhere.
package lib.overlap

import data.lib.consent
import data.lib.exception
import data.lib.exception_grants
import data.lib.exception_paths
import data.lib.finding
import data.lib.route
import data.lib.text

# METADATA
# description: |
#   The finding for one clash: a violation, or a notice when the writer's exception covers it. Undefined if
#   it is agreed, or stood before and is not frozen.
outcome(clash, writer, settings) := object.union_n([_verdict(clash, writer), _about(clash), _sharing(clash)]) if {
	not _agreed(clash, writer, settings)
	_judged(clash, writer)
}

# METADATA
# description: |
#   The warning for a new route that lies around a rival's: {rule, problem, route, rival, claimed, held}.
#   Undefined if either has agreed.
surrounding(around, settings) := object.union_n([warning, _about(around), {"surrounds": true}]) if {
	not around.rival.unsettled
	not consent.includes(object.get(around.rival, "welcome", {}), around.held)
	not consent.includes(object.get(around.rival, "consent", {}), around.claimed)
	not consent.shared_path(around.rival.namespace, around.held, settings)
	warning := finding.warning(around.rule, around.problem, [sprintf(
		"That route cannot be created again unless this one lists %s in the annotation policy.example.com/share-with.",
		[around.rival.namespace],
	)])
}

# METADATA
# description: Whether an exception once let the writer's route in beside the peer under the rule, and has ended.
frozen(writer, rule, own, peer) if {
	_let_in(writer, rule, own, peer)
	not exception.covers(writer.exception, own, peer)
}

# METADATA
# description: Whether a neighbour's route, own, can excuse a claim beside the peer under the rule.
excuses(neighbour, own, writer, rule, peer) if {
	not neighbour.unsettled
	not _own_and_frozen(neighbour, own, writer, rule, peer)
}

# METADATA
# description: |
#   Whether the writer's route, own, makes it more than a guest on its host, so that it may prove control of it.
#   others are the routes of other namespaces near the challenge.
serves_host(own, others, writer, settings) if {
	not route.challenge(own)
	consent.answers_challenges(own)
} else if {
	not route.challenge(own)
	not consent.shared_path(writer.namespace, own, settings)
	not _guest(own, others)
}

# METADATA
# description: Whom to ask about the rival.
owner(rival) := "its owner" if {
	trim_space(rival.contact) == ""
} else := sprintf("its owner (%s)", [text.brief(trim_space(rival.contact))])

# METADATA
# description: How to move what the rival leads to, if it leads to a Service.
move_hint(rival, backend, writer) := [sprintf(
	"If it is yours and is moving here: handover plan %s --from %s --to %s",
	[backend, rival.namespace, writer.namespace],
) |
	backend != ""
]

_about(clash) := {"route": clash.route, "others": [{"namespace": clash.rival.namespace, "name": clash.rival.name}]}

_sharing(clash) := {"sharing": consent.wanted(clash.claimed)} if {
	clash.shareable
} else := {}

_agreed(clash, writer, settings) if {
	clash.shareable
	consent.includes(clash.rival.consent, clash.claimed)
} else if {
	not clash.equal
	consent.shared_path(writer.namespace, clash.claimed, settings)
}

_judged(clash, writer) if {
	not clash.kept
} else if {
	clash.repointed
	frozen(writer, clash.rule, clash.route, clash.rival.namespace)
}

# Without records, an expired label is all that tells.
_let_in(writer, rule, own, peer) if {
	writer.letIn == null
	some grant in exception_grants.each(writer.exception)
	grant.status == "expired"
	exception.covers(object.union(grant, {"status": "active"}), own, peer)
} else if {
	some use in writer.letIn
	[use.rule, use.peer] == [rule, peer]
	_at(use, own)
}

_at(use, own) if {
	use.anywhere
} else if {
	use.host == own.host
	startswith(own.path, use.path)
}

_own_and_frozen(neighbour, own, writer, rule, peer) if {
	neighbour.namespace == writer.namespace
	frozen(writer, rule, own, peer)
}

_guest(own, others) if {
	some held in others
	held.host == own.host
	not held.fallback
	not route.solver(held)
	consent.answers_challenges(held)
}

_verdict(clash, writer) := finding.excepted(clash.rule, clash.problem, [notice]) if {
	grant := exception.covering(writer.exception, clash.route, clash.rival.namespace)
	notice := sprintf(
		"Admitted by the exception on namespace %s, which ends in %s (%s).",
		[writer.namespace, text.duration(grant.left), grant.expires],
	)
} else := object.union(
	finding.violation(clash.rule, clash.problem, text.flat([
		_why_not(clash, writer),
		["An exception let this route in, and has ended. It can be removed, but not changed." | clash.kept],
		clash.remedy,
	])),
	{"ask": consent.holder(clash.kind, clash.rival) | clash.shareable},
)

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

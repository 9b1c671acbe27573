# METADATA
# description: "The rule exception-forbidden: only a granter may make an exception cover more."
package lib.exception_forbidden

import data.lib.exception_grants
import data.lib.exception_paths
import data.lib.finding

# METADATA
# description: requester is the authenticated user's name, and whether they may grant on this namespace.
findings(write, requester) := {finding.violation("exception-forbidden", problem, remedy)} if {
	not requester.mayGrant
	problem := sprintf(
		"%s may not %s the exception on namespace %s.",
		[requester.name, _change(write.before, write.after), write.namespace],
	)
	remedy := [
		"That takes the verb grant on exceptions.policy.example.com, bound cluster-wide.",
		sprintf(
			`Send an approver the output of: handover exception grant %s --for 1h --reason "TICKET" --dry-run`,
			[write.namespace],
		),
	]
} else := set()

_may_come_into_force(state) if state.status == "active"

_may_come_into_force(state) if state.dormant

# Undefined where each grant stays, or lies within one that was active.
_change(before, after) := "open" if {
	before.status != "active"
	count(_incoming(before, after)) > 0
} else := "add a grant to" if {
	before.status == "active"
	count(exception_grants.each(after)) > count(exception_grants.each(before))
} else := min({widenings[0] |
	held := exception_grants.active(exception_grants.each(before))
	some grant in _incoming(before, after)
	widenings := [_widening(earlier, grant) | some earlier in held]
	count(widenings) == count(held)
})

_incoming(before, after) := [grant |
	some grant in exception_grants.each(after)
	_may_come_into_force(grant)
	not grant in exception_grants.each(before)
]

_widening(before, after) := "extend" if {
	after.left > before.left
} else := "add hosts to" if {
	_wider(before.hosts, after.hosts)
} else := "add paths to" if {
	before.paths != null
	_more_paths(before.paths, after)
} else := "add peers to" if {
	_wider(before.peers, after.peers)
}

_more_paths(_, after) if [after.paths, after.hosts] == [null, null]

_more_paths(before, after) if {
	after.paths == null
	some host in after.hosts
	not host in before
}

_more_paths(before, after) if {
	some entry in after.paths
	not exception_paths.includes(before, entry)
}

_wider(before, null) if before != null

_wider(before, after) if {
	before != null
	some item in after
	not item in before
}

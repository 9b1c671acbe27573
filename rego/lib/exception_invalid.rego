# METADATA
# description: "The rule exception-invalid: an exception needs a readable, near expiry and a reason."
package lib.exception_invalid

import data.lib.exception
import data.lib.exception_demands
import data.lib.exception_grants
import data.lib.finding

_rule := "exception-invalid"

# METADATA
# description: A fault that this write did not bring in only warns, so that the Namespace can still be edited.
findings(write, settings) := {finding.violation(_rule, problem, remedy)} if {
	_revives_grants(write.typed.before, write.typed.after)
	problem := sprintf("namespace %s has further grants that were written without this exception.", [write.namespace])
	remedy := [sprintf(
		"Remove them first: kubectl annotate namespace %s %s-",
		[write.namespace, exception_grants.annotation],
	)]
} else := {finding.warning(_rule, problem, [sprintf("Remove the label %s.", [exception.label])])} if {
	write.after.status == "expired"
	problem := sprintf(
		"the exception on namespace %s expired at %s and grants nothing.",
		[write.namespace, write.after.expires],
	)
} else := {_fault(grant, write, settings) |
	some grant in exception_grants.each(write.after)
	grant.status == "invalid"
}

# Nothing judges the annotation while the label is off, so a tenant could leave grants there for a granter to open.
_revives_grants(before, after) if {
	before.label != "true"
	after.label == "true"
	before.further == after.further
}

_fault(grant, write, settings) := finding.warning(_rule, _problem(grant, write), _remedy(write, settings)) if {
	grant in exception_grants.each(write.before)
} else := finding.violation(_rule, _problem(grant, write), _remedy(write, settings))

_problem(grant, write) := sprintf("the exception on namespace %s is not valid: %s.", [write.namespace, grant.problem])

_remedy(write, settings) := [concat(" ", [
	"Drop the label, or grant a whole exception:",
	exception_demands.command(write.namespace, settings),
])]

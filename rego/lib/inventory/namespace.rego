# METADATA
# description: Facts about Namespaces, as policy/namespace.go and policy/facts.go build them.
package lib.inventory.namespace

import data.lib.exception
import data.lib.exception_grants
import data.lib.inventory.review

# METADATA
# description: The facts about writing a Namespace.
facts := {
	"namespace": _fact(review.ref.name, review.written),
	"previous": _fact(review.ref.name, review.previous),
	"requester": {"name": object.get(input.review, ["userInfo", "username"], ""), "mayGrant": _may_grant},
}

# METADATA
# description: A stored Namespace's name and exception. An unknown one has none.
named(name) := _fact(name, stored_as(name))

# METADATA
# description: Whom a stored Namespace says to ask.
contact(name) := _annotation(stored_as(name), "policy.example.com/contact", "")

default _may_grant := false

_may_grant if not review.admission

_may_grant if {
	some group in input.review.userInfo.groups
	group in input.parameters.granterGroups
}

# METADATA
# description: |
#   The Namespace of that name, or an empty object. Newer Gatekeepers pass the written object's,
#   which they read live if they have not seen it yet.
stored_as(name) := input.review.namespaceObject if {
	input.review.namespaceObject.metadata.name == name
} else := found if {
	found := data.inventory.cluster.v1.Namespace[name]
} else := {}

_fact(name, stored) := {"name": name, "exception": object.union(_typed(stored), _further(stored))}

_further(stored) := {"further": stored.metadata.annotations[exception_grants.annotation]} if {
	stored.metadata.annotations[exception_grants.annotation]
} else := {}

_terms := {"expires", "reason", "hosts", "paths", "peers"}

_typed(stored) := object.union({"label": label}, terms) if {
	label := stored.metadata.labels[exception.label]
	terms := {term: _annotation(stored, concat("-", [exception.label, term]), null) | some term in _terms}
} else := {key: null | some key in (_terms | {"label"})}

_annotation(stored, key, absent) := object.get(stored, ["metadata", "annotations", key], absent)

# METADATA
# description: An object's consent, as policy/consent.go reads it.
package lib.inventory.consent

import data.lib.inventory.gateway_objects
import data.lib.inventory.namespace
import data.lib.inventory.review

_prefix := "policy.example.com/"

# This is MaxConsentBytes in Go.
_longest := 4096

_name := `[A-Za-z0-9](?:[-\w./]*[A-Za-z0-9])?`

# METADATA
# description: What the rules read of a stored object beside the written one, apart from its route.
holder(owner, name, stored) := object.union_n([
	{"namespace": owner, "name": name, "contact": namespace.contact(owner)},
	{"consent": given | owner != review.ref.namespace; given := _towards(stored, review.ref.namespace)},
	{"welcome": given | owner != review.ref.namespace; given := _towards(review.written, owner)},
])

_towards(source, other) := {"admits": false, "with": [], "paths": null, "unreadable": key} if {
	key := [key |
		some suffix in ["share-with", "share-with-selector", "share-paths"]
		key := concat("", [_prefix, suffix])
		count(source.metadata.annotations[key]) > _longest
	][0]
} else := {
	"admits": true in {count({"*", other} & named) > 0, _selects(terms, other)},
	"with": sort(named),
	"paths": _paths(_typed(source, "share-paths", null)),
	"unreadable": concat("", [concat("", [_prefix, "share-with-selector"]) | null in terms]),
} if {
	[_typed(source, "share-with", ""), _typed(source, "share-with-selector", "")] != ["", ""]
	named := {item |
		some item in _listed(lower(_typed(source, "share-with", "")))
		regex.match(`^(\*|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)$`, item)
	}
	terms := _terms(trim_space(_typed(source, "share-with-selector", "")))
} else := {"admits": false, "with": [], "paths": _paths(typed), "unreadable": ""} if {
	typed := source.metadata.annotations[concat("", [_prefix, "share-paths"])]
}

_typed(source, suffix, absent) := object.get(source, ["metadata", "annotations", concat("", [_prefix, suffix])], absent)

_listed(typed) := {trim_space(part) | some part in split(typed, ",")} - {""}

_paths(null) := null

_paths(typed) := sort({path | some path in _listed(typed); startswith(path, "/")}) if is_string(typed)

# A comma inside brackets does not end a term. One that cannot be read is null.
_terms(typed) := [] if {
	typed == ""
} else := [_term(trim_space(trim_suffix(part, ","))) |
	some part in regex.find_n(`(?:[^,(]|\([^)]*\)?)*,`, concat("", [typed, ","]), -1)
]

_term(typed) := {"key": parts[2], "operator": {"": "Exists", "!": "DoesNotExist"}[parts[1]]} if {
	parts := _parts(`^(!?)\s*(NAME)$`, typed)
} else := {"key": parts[1], "operator": object.get({"!=": "NotIn"}, parts[2], "In"), "values": [parts[3]]} if {
	parts := _parts(`^(NAME)\s*(==?|!=)\s*(NAME|)$`, typed)
} else := {"key": parts[1], "operator": {"in": "In", "notin": "NotIn"}[parts[2]], "values": values} if {
	parts := _parts(`^(NAME)\s+(in|notin)\s*\(((?:\s*(?:NAME)?\s*,)*\s*(?:NAME)?\s*)\)$`, typed)
	values := [trim_space(value) | some value in split(parts[3], ",")]
} else := null

_parts(pattern, typed) := regex.find_all_string_submatch_n(replace(pattern, "NAME", _name), typed, 1)[0]

# Of a Namespace that is unknown, only the name can be told.
_selects(terms, other) if {
	count(terms) > 0
	every term in terms {
		true in {term.key == "kubernetes.io/metadata.name", namespace.stored_as(other) != {}}
		gateway_objects.meets(term, other)
	}
} else := false

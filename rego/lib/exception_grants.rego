# METADATA
# description: |
#   An exception is one grant or several, each with its own end and lists. The first is in the keys that people
#   write. The others are a JSON list in one annotation, which internal/shared/exception/grants.go writes.
package lib.exception_grants

# METADATA
# description: The annotation that holds all grants but the first.
annotation := "policy.example.com/allow-duplicate-ingress-further-grants"

# METADATA
# description: The most grants that the annotation may hold. Each is weighed for every overlap.
most := 64

# METADATA
# description: The annotation's grants, typed as the first one is. Undefined if any part of it cannot be read.
parse(text, label) := typed if {
	entries := json.unmarshal(text)
	is_array(entries)
	count(entries) <= most
	typed := [_typed(entry, label) | some entry in entries]
	count(typed) == count(entries)
}

# METADATA
# description: The state of each grant in an exception's state.
each(state) := object.get(state, "grants", [state])

# METADATA
# description: Those of the grants that hold now.
active(grants) := [grant | some grant in grants; grant.status == "active"]

# METADATA
# description: The grant that ends last. Undefined for none.
last(grants) := [grant | some grant in grants; grant.left == longest][0] if {
	longest := max({grant.left | some grant in grants})
}

# METADATA
# description: |
#   One state that stands for several grants in messages and reports. Its lists hold all that the active grants
#   name, so only the grants themselves say what is covered, and until when.
summary(grants) := _together(active(grants)) if {
	count(active(grants)) > 0
} else := dormant if {
	dormant := [grant | some grant in grants; grant.dormant][0]
} else := invalid if {
	invalid := [grant | some grant in grants; grant.status == "invalid"][0]
} else := last(grants)

# A misspelt list must not mean any.
_typed(entry, label) := typed if {
	object.keys(entry) - {"expires", "reason", "hosts", "paths", "peers"} == set()
	is_string(entry.expires)
	is_string(entry.reason)
	typed := {
		"label": label,
		"expires": entry.expires,
		"reason": entry.reason,
		"hosts": _joined(object.get(entry, "hosts", null)),
		"paths": _joined(object.get(entry, "paths", null)),
		"peers": _joined(object.get(entry, "peers", null)),
	}
}

_joined(null) := null

_joined(items) := concat(",", items) if {
	is_array(items)
	not contains(concat("", items), ",")
}

_together(grants) := object.union(last(grants), {
	"reason": concat("; ", [grant.reason | some grant in grants]),
	"hosts": _union([grant.hosts | some grant in grants]),
	"paths": _paths(grants),
	"peers": _union([grant.peers | some grant in grants]),
})

_paths(grants) := null if {
	{grant.paths | some grant in grants} == {null}
} else := _union([_entries(grant) | some grant in grants])

# As an entry of paths, a host stands for all of its paths.
_entries(grant) := grant.hosts if {
	grant.paths == null
} else := grant.paths

_union(lists) := null if {
	null in lists
} else := sort({item | some list in lists; some item in list})

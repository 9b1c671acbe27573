# METADATA
# description: Facts about a Service, as policy/facts_service.go builds them.
package lib.inventory.service

import data.lib.alias
import data.lib.inventory.review
import data.lib.text

# METADATA
# description: The facts about writing a Service. Only a new target costs a scan of the inventory.
facts := object.union(_write, {"chain": _chain, "target": _target}) if {
	alias.retargeted(_write)
} else := object.union(_write, {"chain": {}, "target": {}})

_write := {
	"object": review.ref,
	"externalName": _external_name(review.written),
	"previousExternalName": _external_name(review.previous),
}

_external_name(service) := alias.canonical(service.spec.externalName) if {
	service.spec.type == "ExternalName"
} else := ""

# Rego has no list of public suffixes, so a name of two labels means a Service only if that Service exists.
_target := {"serviceExists": _target_exists, "knownSuffix": true}

default _target_exists := false

_target_exists if {
	[namespace, name] := split(alias.service(regex.replace(_write.externalName, `^[^.]*\.`, ""), review.settings), "/")
	data.inventory.namespace[namespace].v1.Service[name]
}

_target_exists if {
	not alias.service(regex.replace(_write.externalName, `^[^.]*\.`, ""), review.settings)
	labels := split(_write.externalName, ".")
	data.inventory.namespace[labels[1]].v1.Service[labels[0]]
}

_self := text.id(review.ref)

# As aliasesNamed in policy/facts_service.go.
_aliases_named := 16

_chain := {
	"before": _side(_before, _aliases_named),
	"onward": _side(_onward, _onward_named),
	"end": _end,
	"endless": _end in array.concat([_self], _onward),
}

_side(aliases, most) := {"nearest": array.slice(aliases, 0, most), "count": count(aliases)}

_onward_named := count(_onward) if {
	_end == _self
} else := _aliases_named

# Where each other alias points.
_edges[id] := [_destination(_external_name(stored))] if {
	some namespace, name
	stored := data.inventory.namespace[namespace].v1.Service[name]
	stored.spec.type == "ExternalName"
	id := concat("/", [namespace, name])
	id != _self
}

_destination(name) := id if {
	id := alias.service(name, review.settings)
} else := replace(name, "/", "%2F")

_onward := _longest(graph.reachable_paths(_edges, {_destination(_write.externalName)}))

_end := _edges[_onward[count(_onward) - 1]][0] if {
	count(_onward) > 0
} else := _destination(_write.externalName)

_before := array.slice(deepest, 1, count(deepest)) if {
	leading_in := {id: object.get(_sources, id, set()) | some id in (object.keys(_edges) | {_self})}
	deepest := _longest(graph.reachable_paths(leading_in, {_self}))
}

_sources[destination] contains id if some id, [destination] in _edges

# The longest of a set of paths, the first in order among equals, or none.
_longest(paths) := min([[0 - count(path), path] | some path in (paths | {[]})])[1]

# METADATA
# description: What a route matches, as policy/gateway_match.go reads it.
package lib.inventory.gateway_matches

# METADATA
# scope: document
# description: Every match of a route.
of("HTTPRoute", namespace, route) := {object.union(_http_path(path), {
	"conditions": _conditions(written),
	"backend": _backend([rule], namespace),
	"target": object.filter(rule, ["backendRefs", "filters"]),
	"rank": sum([_path_rank(path), _conditions_rank(written), count(rules) - i]),
}) |
	rules := _or_default(route.spec, "rules")
	some i, rule in rules
	some written in _or_default(rule, "matches")
	path := object.union({"type": "PathPrefix", "value": "/"}, object.get(written, "path", {}))
}

of("GRPCRoute", namespace, route) := {object.union(_grpc_path(call), {
	"conditions": _conditions(written),
	"backend": _backend([rule], namespace),
	"target": object.filter(rule, ["backendRefs", "filters"]),
	"rank": 0,
}) |
	some rule in _or_default(route.spec, "rules")
	some written in _or_default(rule, "matches")
	call := object.union({"type": "Exact", "service": "", "method": ""}, object.get(written, "method", {}))
}

of(kind, namespace, route) := {object.union(_prefix("/"), {
	"conditions": {},
	"backend": _backend(rules, namespace),
	"target": rules,
	"rank": 0,
})} if {
	kind in {"TLSRoute", "TCPRoute", "UDPRoute", "ListenerSet"}
	rules := _or_default(route.spec, "rules")
}

_or_default(parent, key) := parent[key] if {
	parent[key][0]
} else := [{}]

_http_path(path) := _exact(path.value) if {
	path.type == "Exact"
} else := _pattern(path.value) if {
	path.type == "RegularExpression"
} else := _prefix(path.value)

_grpc_path(call) := _prefix("/") if {
	[call.service, call.method] == ["", ""]
} else := _pattern(concat("/", ["", _or_any(call.service), _or_any(call.method)])) if {
	true in {call.service == "", call.type == "RegularExpression"}
} else := _prefix(concat("/", ["", call.service])) if {
	call.method == ""
} else := _exact(concat("/", ["", call.service, call.method]))

_or_any(name) := "[^/]+" if {
	name == ""
} else := name

_exact(path) := {"path": path, "match": "exact", "stem": path}

_prefix(path) := {"path": bare, "match": "prefix", "stem": bare} if {
	bare := trim_right(path, "/")
	bare != ""
} else := {"path": "/", "match": "prefix", "stem": "/"}

_pattern(path) := {"path": path, "match": "regex", "stem": _literal_start(path)}

_literal_start(pattern) := start if {
	not contains(regex.replace(pattern, `\([\w|/-]*\)`, ""), "|")
	start := regex.find_all_string_submatch_n(`^\^([\w/-]*)(?:[^?*{]|$)`, pattern, 1)[0][1]
} else := ""

# Of two conditions on one name, only the first counts.
_conditions(written) := {key: [value | some [same, value] in pairs; same == key][0] |
	pairs := array.concat(
		[["method", concat("", ["=", written.method])] | is_string(written.method)],
		array.concat(
			[[concat(" ", ["header", lower(header.name)]), _value(header)] | some header in written.headers],
			[[concat(" ", ["query", query.name]), _value(query)] | some query in written.queryParams],
		),
	)
	some [key, _] in pairs
}

_value(condition) := concat("", ["~", condition.value]) if {
	condition.type == "RegularExpression"
} else := concat("", ["=", condition.value])

_path_rank(path) := 100000 if {
	path.type == "Exact"
} else := 1 if {
	[path.type, path.value] == ["PathPrefix", "/"]
} else := 10000 + (100 * count(path.value))

_conditions_rank(written) := sum([
	1000 * count([1 | written.method]),
	100 * count([1 | some _ in written.headers]),
	10 * count([1 | some _ in written.queryParams]),
])

_backend(rules, namespace) := array.concat(
	[ref.name |
		some rule in rules
		some written in rule.backendRefs
		ref := object.union({"group": "", "kind": "Service", "namespace": namespace, "weight": 1}, written)
		[ref.group, ref.kind, ref.namespace] == ["", "Service", namespace]
		ref.weight != 0
	],
	[""],
)[0]

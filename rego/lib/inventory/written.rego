# METADATA
# description: The routes that an Ingress's spec holds under one controller, as policy/ingress_spec.go reads them.
package lib.inventory.written

import data.lib.alias
import data.lib.inventory.listener

# METADATA
# description: The routes, without their class. claims is the controller's part of its profile.
routes(ingress, claims) := {_root(machine_name(ingress), _service(_first_backend(ingress), ingress, claims))} if {
	claims.namedByTLS
} else := {_default_route("", ingress, claims)} if {
	ingress.spec.defaultBackend
	not ingress.spec.rules[0]
} else := {route |
	some rule in ingress.spec.rules
	some route in _of_rule(rule, alias.canonical(object.get(rule, "host", "")), ingress, claims)
}

# METADATA
# description: The Ingress's name where each is a machine of its own.
machine_name(ingress) := lower(split(host, ".")[0]) if {
	host := ingress.spec.tls[0].hosts[0]
} else := concat("-", [
	object.get(ingress, ["metadata", "namespace"], "default"),
	object.get(ingress, ["metadata", "name"], ""),
	"ingress",
])

_first_backend(ingress) := backend if {
	backend := ingress.spec.defaultBackend
} else := object.get(ingress, ["spec", "rules", 0, "http", "paths", 0, "backend"], {})

_of_rule(rule, host, ingress, claims) := {_default_route(host, ingress, claims)} if {
	not rule.http.paths[0]
} else := {object.union(normal, {"host": on, "backend": backend}) |
	some path in rule.http.paths
	target := object.get(path, "backend", {})
	not _upgrades_to_https(target, ingress, claims)
	backend := _service(target, ingress, claims)
	own := _normal(object.get(path, "path", ""), object.get(path, "pathType", "ImplementationSpecific"), claims)
	added := {_normal(pattern, "ImplementationSpecific", claims) | some pattern in listener.paths(ingress, target)}
	some on in _hosts(host, listener.hosts(ingress, target), claims)
	some normal in ({own} | added)
}

_upgrades_to_https(backend, ingress, claims) if listener.upgrades_to_https(listener.action(ingress, backend, claims))

_hosts(own, added, claims) := {alias.canonical(host) | some host in added} if {
	own == ""
	claims.conditions
	listener.limit_hosts(added)
} else := {own} | {alias.canonical(host) | some host in added}

_default_route(host, ingress, claims) := _root(host, _service(backend, ingress, claims)) if {
	backend := object.get(ingress, ["spec", "defaultBackend"], {})
}

_root(host, backend) := {"host": host, "path": "/", "match": "prefix", "backend": backend}

_service(backend, ingress, claims) := listener.service(action) if {
	action := listener.action(ingress, backend, claims)
} else := "" if {
	backend.service.port.name == "use-annotation"
} else := object.get(backend, ["service", "name"], "")

# METADATA
# description: The path without the pattern for all that is under it, as /api/ for /api(/|$)(.*).
without_any_rest(path, type) := path if {
	type == "Exact"
} else := regex.replace(path, `(?:\((/)\|\$\)|/\?)?(?:\(\.\*\)|\.\*)\$?$`, "$1")

_normal(typed, type, claims) := object.union(_by_type(path, type), by_character) if {
	path := without_any_rest(typed, type)
	by_character := {"byCharacter": true | type in claims.byCharacter; not regex.match(`^$|/\*?$`, path)}
}

_by_type(path, type) := {"path": _one_slash(path), "match": "exact"} if {
	type == "Exact"
} else := {"path": _or_root(trim_right(path, "/")), "match": "prefix"} if {
	type == "Prefix"
} else := {"path": _or_root(trim_right(trim_suffix(path, "*"), "/")), "match": "prefix"} if {
	endswith(path, "/*")
} else := {"path": _one_slash(path), "match": "loose"}

_one_slash(path) := _or_root(regex.replace(path, `/+$`, "/"))

_or_root("") := "/"

_or_root(path) := path if path != ""

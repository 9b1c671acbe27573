# METADATA
# description: An Ingress's route as a claim among Gateway API's, as policy/gateway_traefik.go ranks it.
package lib.inventory.traefik

import data.lib.inventory.controller
import data.lib.inventory.profiles

# METADATA
# description: The claim of one of the Ingress's routes.
claim(claimed, ingress) := object.union_n([
	{
		"kind": "Ingress",
		"parent": concat("/", ["IngressClass", claimed.class]),
		"class": "",
		"traefik": served,
		"port": 0,
		"section": "",
		"host": claimed.host,
		"path": claimed.path,
		"match": claimed.match,
		"stem": claimed.path,
		"conditions": {},
		"backend": claimed.backend,
		"target": "",
		"rank": count(_rule(claimed)),
		"fallback": false,
	},
	{"rank": max(priorities) | served; priorities := _priorities(ingress)},
	{key: value | served; count(matchers) > 0; some key, value in {"match": "regex", "stem": ""}},
	{key: value | served; count(matchers - {"PathRegexp"}) > 0; some key, value in {"host": "", "rank": 2147483647}},
]) if {
	served := true in {claimed.class == "", startswith(controller.of(claimed.class), "traefik")}
	matchers := _option(ingress, "router.pathmatcher") - {"", "Path", "PathPrefix"}
}

_priorities(ingress) := {to_number(regex.replace(value, `^\+?(-?)0*`, "$1")) |
	some value in _option(ingress, "router.priority")
	regex.match(`^[+-]?0*[1-9]\d*$`, value)
}

_option(ingress, name) := {value |
	prefix := profiles.by_name.traefik.claims.router
	some key, value in ingress.metadata.annotations
	startswith(key, prefix)
	lower(trim_prefix(key, prefix)) == name
}

_rule(claimed) := concat("", [
	concat("", [sprintf(`Host("%s") && `, [claimed.host]) | claimed.host != ""]),
	sprintf(`%s("%s")`, [object.get({"exact": "Path"}, claimed.match, "PathPrefix"), claimed.path]),
])

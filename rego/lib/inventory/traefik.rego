# METADATA
# description: An Ingress's route as a claim among Gateway API's, as policy/gateway_traefik.go ranks it.
package lib.inventory.traefik

import data.lib.inventory.controller
import data.lib.inventory.profiles
import data.lib.inventory.review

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
		"rank": count(_rule(claimed)) - (count("Prefix") * count([1 | served; exact; claimed.match == "loose"])),
		"fallback": false,
		"presumed": count([1 | claimed.class == ""; not _installed]) > 0,
	},
	{"rank": options.priority | served; options.priority != 0},
	{key: value | served; options.pattern; some key, value in {"match": "regex", "stem": ""}},
	{key: value | served; options.anyRule; some key, value in {"host": "", "rank": 2147483647}},
]) if {
	served := true in {claimed.class == "", startswith(controller.of(claimed.class), "traefik")}
	options := router(ingress)
	exact := [options.exact, options.prefix, options.pattern] == [true, false, false]
}

# METADATA
# description: How the Ingress's annotations change what Traefik makes of its routes.
router(ingress) := {
	"priority": array.concat(array.reverse(sort(_priorities(ingress))), [0])[0],
	"pattern": count(matchers - {"", "Path", "PathPrefix"}) > 0,
	"anyRule": count(matchers - {"", "Path", "PathPrefix", "PathRegexp"}) > 0,
	"exact": "Path" in matchers,
	"prefix": count(matchers & {"", "PathPrefix"}) > 0,
} if {
	matchers := _option(ingress, "router.pathmatcher")
}

_installed if {
	some class, _ in data.inventory.cluster["networking.k8s.io/v1"].IngressClass
	startswith(controller.of(class), "traefik")
}

_installed if {
	some class, _ in review.settings.controllers
	startswith(controller.of(class), "traefik")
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

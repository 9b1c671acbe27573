# METADATA
# description: |
#   What a holder, or the platform, has agreed to. A consent is {admits, with, paths, unreadable}: whether it
#   includes the other namespace, the namespaces that it lists, its prefixes or null for any, and the annotation
#   that cannot be read, if any. A route here is an Ingress's or a Gateway API claim.
package lib.consent

import data.lib.route
import data.lib.text

_prefix := "policy.example.com/"

# A denial shows no more clashes than this.
_most_asked := 50

# A certificate authority, or a proxy in front of the gateway, may send these.
_ordinary_condition := concat("|", [
	`^method$`,
	`^header (host|user-agent|accept.*|connection|via|forwarded)$`,
	`^header x-(forwarded|real|request|envoy)-.*$`,
])

# METADATA
# description: Whether the consent lets the route in.
includes(given, claimed) if {
	given.admits
	_on_its_paths(given, claimed)
}

# METADATA
# description: Whether policy.sharedPaths gives the route's path to the namespace.
shared_path(namespace, claimed, settings) if {
	some entry in settings.sharedPaths
	entry.namespace == namespace
	within(claimed, entry.path)
}

# METADATA
# description: Whether the route stays under a prefix. Some controllers read any path as a pattern.
within(claimed, prefix) if {
	trim_right(prefix, "/*") == ""
} else if {
	not route.escapes(stem(claimed))
	startswith(concat("", [stem(claimed), "/"]), concat("", [trim_right(prefix, "/*"), "/"]))
}

# METADATA
# description: The start of every path that the route matches.
stem(claimed) := object.get(claimed, "stem", claimed.path)

# METADATA
# description: Whether the route could get HTTP-01 challenges, by their path or by a wider one.
answers_challenges(claimed) if {
	route.challenge(claimed)
} else if {
	claimed.match != "exact"
	startswith(route.challenge_root, stem(claimed))
	object.get(claimed, "kind", "Ingress") in {"Ingress", "HTTPRoute"}
	every key, _ in object.get(claimed, "conditions", {}) {
		regex.match(_ordinary_condition, key)
	}
}

# METADATA
# description: Whether consent can let the claimed route in beside the held one. It never gives the certificate.
can_cover(claimed, held) if {
	claimed.host != held.host
	regex.match(`^(\*|$)`, held.host)
	endswith(claimed.host, trim_prefix(held.host, "*"))
} else if {
	not answers_challenges(claimed)
	not _pattern_for_challenges(claimed)
} else if {
	not route.challenge(claimed)
	not answers_challenges(held)
}

# METADATA
# description: Whom a finding's "ask" names, which is a rival of some kind with the consent that it gives now.
holder(kind, rival) := {
	"object": concat(" ", [lower(kind), rival.name, "-n", rival.namespace]),
	"given": object.get(rival, "consent", {"admits": false, "with": [], "paths": null, "unreadable": ""}),
}

# METADATA
# description: |
#   The findings, each with the command by which its "ask" can let the namespace in. A holder's commands
#   are all the same, since one would write over another.
with_requests(findings, namespace) := {found | some found in findings; not found.ask} | {asking |
	some asked in {found.ask | some found in findings}
	about := [found | some found in findings; found.ask == asked]
	lines := _request(asked, namespace, {found.sharing | some found in about})
	some found in about
	asking := object.union(object.remove(found, ["ask"]), {"remedy": array.concat(found.remedy, lines)})
}

# METADATA
# description: The entry of share-paths that would include the route.
wanted(claimed) := stem(claimed) if {
	regex.match(`^/[^,|\s]*[^,|\s*]$`, stem(claimed))
} else := "/"

# A controller may read an Ingress's path as a pattern, in any case. Only the dot of /.well-known is taken as it stands.
_pattern_for_challenges(claimed) if {
	route.escapes(stem(claimed))
} else if {
	claimed.match != "exact"
	object.get(claimed, "kind", "Ingress") == "Ingress"
	start := regex.replace(regex.replace(lower(claimed.path), `^/\.`, "/_"), `(?s)(.[?*{]|[.+(\[\\^$]).*`, "")
	root := "/_well-known/acme-challenge/"
	true in {startswith(root, start), startswith(start, root)}
}

_on_its_paths(given, claimed) if {
	given.paths == null
} else if {
	some prefix in given.paths
	within(claimed, prefix)
}

_request(asked, namespace, prefixes) := array.concat(_unreadable(given), [concat(" ", words)]) if {
	given := asked.given
	lacking := [prefix | some prefix in prefixes; not _on_its_paths(given, {"path": prefix})]
	words := text.flat([
		["Its owner can agree with: kubectl annotate --overwrite", asked.object],
		[_set("share-with", array.concat(given["with"], [namespace])) | not given.admits],
		[_set("share-paths", array.concat(given.paths, array.slice(lacking, 0, _most_asked))) | lacking[0]],
	])
}

_unreadable(given) := [sprintf("Its annotation %s cannot be read, and lets nobody in.", [given.unreadable]) |
	given.unreadable != ""
]

_set(key, items) := text.shell_word(concat("", [_prefix, key, "=", concat(",", items)]))

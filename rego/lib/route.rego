# METADATA
# description: |
#   How two routes relate. A route is {class, host, path, match, backend}; match is "prefix", "exact"
#   or "loose" (ImplementationSpecific), and a prefix path has no trailing slash unless it is "/".
#   A controller's profile may add group, byCharacter, master and minion; policy/route.go explains them.
package lib.route

import data.lib.text

# METADATA
# description: Where HTTP-01 challenges are asked.
challenge_root := "/.well-known/acme-challenge"

# METADATA
# description: Whether one controller may serve both routes at one address.
meet(a, b, settings) if {
	_classes_meet(a.class, b.class, settings)
	one_address(a, b, settings)
}

# METADATA
# description: Whether neither route has a load balancer of its own, or both ask for the same one.
one_address(a, b, settings) if {
	not _own_load_balancer(a, settings)
	not _own_load_balancer(b, settings)
} else if {
	a.group == b.group
}

# METADATA
# description: |
#   Whether the claim and the other route are a host's master and its minion, which take nothing from each
#   other. That gives no right to the host's certificate, nor to a host that has one owner.
merged(claimed, other, settings) if {
	_master_and_minion(claimed, other)
	claimed.host == other.host
	settings.ingressScope == "route"
	not challenge(claimed)
}

# METADATA
# description: Whether holding class wide means already having been judged in class narrow.
class_includes(wide, narrow, settings) if {
	wide in {"", narrow}
} else if {
	some group in settings.sameControllerClasses
	wide in group
	narrow in group
}

# METADATA
# description: The same path collides whatever its type, and a prefix is the same with or without its last slash.
same_path(a, b) if {
	a.path == b.path
} else if {
	"prefix" in {a.match, b.match}
	trim_right(a.path, "/") == trim_right(b.path, "/")
}

# METADATA
# description: Whether inner is a longer path under outer, on the same host.
under(inner, outer) if {
	inner.host == outer.host
	outer.match != "exact"
	not same_path(inner, outer)
	startswith(inner.path, _stem(outer))
}

# METADATA
# description: Whether inner's host is one label under outer's wildcard.
under_wildcard(inner, outer) if {
	inner.host != outer.host
	dot := indexof(inner.host, ".")
	dot > 0
	outer.host == concat("", ["*", substring(inner.host, dot, -1)])
}

# METADATA
# description: Whether the path, read as a pattern, has an alternative that need not start as it does.
escapes(path) if contains(regex.replace(path, `\([\w|/$.*-]*\)`, ""), "|")

# METADATA
# description: Whether the route answers HTTP-01 challenges, one or all, and so could obtain the host's certificate.
challenge(candidate) if startswith(concat("", [candidate.path, "/"]), concat("", [challenge_root, "/"]))

# METADATA
# description: Whether the route answers one challenge, as cert-manager's solver does. Its labels prove nothing.
solver(candidate) if regex.match(`^/\.well-known/acme-challenge/[\w-]+$`, candidate.path)

# METADATA
# description: The route as messages show it, such as "auth.example.com/ (class nginx)".
shown(candidate) := sprintf("%s (%s)", [_place(candidate), shown_class(candidate)])

# METADATA
# description: The route's class as messages show it.
shown_class(candidate) := "no class" if {
	candidate.class == ""
} else := concat(" ", ["class", text.brief(candidate.class)])

_place(candidate) := concat("", [text.brief(candidate.path), " on no host"]) if {
	candidate.host == ""
} else := concat("", [candidate.host, text.brief(candidate.path)])

_stem(outer) := outer.path if {
	outer.byCharacter
} else := concat("", [trim_right(outer.path, "/"), "/"])

_master_and_minion(a, b) if {
	a.master
	b.minion
} else if {
	a.minion
	b.master
}

_classes_meet(a, b, settings) if {
	b == ""
} else if {
	class_includes(a, b, settings)
}

_own_load_balancer(candidate, settings) if {
	candidate.host == ""
	candidate.class in settings.dedicatedLoadBalancerClasses
}

# METADATA
# description: |
#   How two claims of routes or Ingresses relate. A claim is a policy.gatewayClaim: where it is served
#   {kind, parent, class, traefik, port, section, host}, what it matches {path, match, stem, conditions},
#   its rank on Traefik, and its traits {fallback, plain, tlsOnly, presumed}. A listener, and a route that takes
#   whole connections, have the prefix "/".
package lib.gateway

import data.lib.route

# METADATA
# description: Whether one proxy serves both.
same_plane(a, b, settings) if {
	a.parent == b.parent
} else if {
	a.traefik
	b.traefik
	not _both_listed(a, b, settings)
} else if {
	some group in settings.sameDataPlane
	_member(a, group)
	_member(b, group)
}

# METADATA
# description: Whether one listener could be asked for both.
meet(a, b, settings) if {
	_kinds_meet(a, b)
	_agree(a.port, b.port, 0)
	_sections_agree(a, b)
	same_plane(a, b, settings)
	share_host(a, b)
}

# METADATA
# description: Whether a answers over plain HTTP for a host that b serves only over TLS.
downgrades(a, b, settings) if {
	a.plain
	b.tlsOnly
	_kinds_meet(a, b)
	same_plane(a, b, settings)
	share_host(a, b)
}

# METADATA
# description: Whether some host is both claims'.
share_host(a, b) if {
	host_covers(a, b)
} else if {
	host_covers(b, a)
}

# METADATA
# description: Whether inner's host is outer's or under it. An Ingress's wildcard spans one label, a route's any.
host_covers(outer, inner) if {
	outer.host in {"", inner.host}
} else if {
	outer.kind == "Ingress"
	route.under_wildcard(inner, outer)
} else if {
	outer.kind != "Ingress"
	startswith(outer.host, "*.")
	endswith(inner.host, substring(outer.host, 1, -1))
}

# METADATA
# description: Whether a listener accepts only one of the two on a host.
exclusive(a, b) if {a.kind, b.kind} == {"HTTPRoute", "GRPCRoute"}

# METADATA
# description: Whether one takes TLS connections that the other would read requests from.
across_layers(a, b) if {
	"TLSRoute" in {a.kind, b.kind}
	a.kind != b.kind
}

# METADATA
# description: Whether both match the same requests of a host. Beside an Ingress the type of a path makes no difference.
same_match(a, b) if {
	a.conditions == b.conditions
	_same_path(a, b)
}

_same_path(a, b) if {
	[a.path, a.match] == [b.path, b.match]
} else if {
	"Ingress" in {a.kind, b.kind}
	not "regex" in {a.match, b.match}
	route.same_path(a, b)
}

# Listing the classes of two installations of Traefik in different groups keeps them apart.
_both_listed(a, b, settings) if {
	listed := {name | some group in settings.sameDataPlane; some name in group}
	_class(a) in listed
	_class(b) in listed
}

_class(claim) := claim.parent if claim.kind == "Ingress"

_class(claim) := claim.class if claim.kind != "Ingress"

_member(claim, group) if {
	some name in group
	_names(name, claim)
}

_names(name, claim) if {
	name in {claim.parent, claim.class}
} else if {
	startswith(name, claim.parent)
	claim.parent == "IngressClass/"
}

# A TLSRoute and an HTTPRoute on an unknown Gateway may well have ports of their own.
_kinds_meet(a, b) if {
	a.kind == b.kind
} else if {
	count({a.kind, b.kind} & {"TCPRoute", "UDPRoute"}) == 0
	not _layers_apart(a, b)
}

_layers_apart(a, b) if {
	across_layers(a, b)
	not "Ingress" in {a.kind, b.kind}
	0 in {a.port, b.port}
}

_sections_agree(a, b) if {
	a.parent != b.parent
} else if {
	_agree(a.section, b.section, "")
}

_agree(a, b, unset) if count({a, b} - {unset}) < 2

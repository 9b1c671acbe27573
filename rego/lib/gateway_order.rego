# METADATA
# description: Which of two claims that meet could get a request, on any implementation. Age never decides.
package lib.gateway_order

import data.lib.gateway
import data.lib.route

# METADATA
# description: Whether some request on a shared host matches both.
intersect(a, b) if {
	gateway.across_layers(a, b)
} else if {
	_paths_intersect(a, b)
	not _contradict(a.conditions, b.conditions)
}

# METADATA
# description: Whether a could get a request that b also matches.
could_win(a, b) if {
	a.host != b.host
	gateway.host_covers(b, a)
} else if {
	gateway.across_layers(a, b)
	a.traefik
} else if {
	not gateway.across_layers(a, b)
	_match_could_win(a, b)
}

# METADATA
# description: |
#   Whether Traefik could prefer one Ingress's route to another's that it does not lie inside, by the length of
#   its rule or by a priority. A route with no host gets requests for every host.
outranks_from_outside(a, b) if {
	[a.traefik, b.traefik] == [true, true]
	count({a.parent, b.parent} - {"IngressClass/"}) <= 1
	false in {a.presumed, b.presumed}
	true in {b.host == "", count([1 | gateway.host_covers(a, b)]) > 0}
	not _inside(a, b)
	a.rank + _dropped_end(a) >= b.rank - _dropped_path(b)
}

_inside(a, b) if {
	a.host == b.host
	not "regex" in {a.match, b.match}
	true in {count([1 | route.same_path(a, b)]) > 0, count([1 | route.under(a, _by_class(b))]) > 0}
}

_by_class(claim) := object.union(claim, {"byCharacter": claim.parent != "IngressClass/"})

# A claim does not tell /api from /api/ or /api(/|$)(.*), nor / from a path that was left out.
_dropped_end(claim) := count("(/|$)(.*)$") if {
	claim.match == "regex"
} else := count([1 | claim.match == "prefix"; claim.path != "/"])

_dropped_path(claim) := count(` && PathPrefix("/")`) * count([1 | [claim.path, claim.match] == ["/", "loose"]])

# METADATA
# description: Whether outer matches every request that inner does.
covers(outer, inner) if {
	not gateway.across_layers(outer, inner)
	gateway.host_covers(outer, inner)
	object.subset(inner.conditions, outer.conditions)
	_path_covers(outer, inner)
}

# METADATA
# description: Whether a has no better chance against any other claim than b has.
no_stronger(a, b) if {
	[a.kind, a.host] == [b.kind, b.host]
	[a.path, a.match, a.conditions] == [b.path, b.match, b.conditions]
	not _ranked_higher(a, b)
}

_ranked_higher(a, b) if {
	a.traefik
	a.rank > b.rank
}

# Implementations put patterns first, last, or by their length. Some weigh the path before the host.
_match_could_win(a, b) if {
	"regex" in {a.match, b.match}
} else if {
	_specificity(a) > _specificity(b)
} else if {
	_specificity(a) == _specificity(b)
	not object.subset(b.conditions, a.conditions)
} else if {
	_in_traefiks_order(a, b)
	_outranks(a, b)
}

_specificity(claim) := [claim.match == "exact", count(claim.stem)]

# No standard orders an Ingress and a route, so Traefik's order counts there too.
_in_traefiks_order(a, b) if {
	a.traefik
} else if {
	"Ingress" in {a.kind, b.kind}
}

# Traefik ranks a GRPCRoute by the length of its text, so either could win.
_outranks(a, b) if {
	"GRPCRoute" in {a.kind, b.kind}
} else if {
	a.rank >= b.rank
}

_contradict(a, b) if {
	some key, value in a
	b[key] != value
	startswith(value, "=")
	startswith(b[key], "=")
}

_paths_intersect(a, b) if {
	_accepts(a, b.stem)
} else if {
	_accepts(b, a.stem)
}

_accepts(claim, path) if {
	path == claim.stem
} else if {
	_by_character(claim)
	startswith(path, claim.stem)
} else if {
	claim.match == "prefix"
	startswith(path, concat("", [trim_right(claim.stem, "/"), "/"]))
}

# On Traefik an Ingress's /api also matches /apiv2.
_by_character(claim) if {
	claim.match in {"loose", "regex"}
} else if {
	claim.kind == "Ingress"
	claim.match == "prefix"
	claim.traefik
}

_path_covers(outer, inner) if {
	[outer.path, outer.match] == ["/", "prefix"]
} else if {
	outer.match == "exact"
	[inner.path, inner.match] == [outer.path, "exact"]
} else if {
	outer.match in {"prefix", "loose"}
	_accepts(outer, _hardest_path(inner))
}

# A prefix by character also matches paths that go on within its last segment.
_hardest_path(claim) := concat("", [claim.stem, "\u0000"]) if {
	_by_character(claim)
} else := claim.stem

# METADATA
# description: Reads a Namespace's exception. Everything that asks whether one holds asks here.
package lib.exception

import data.lib.exception_demands
import data.lib.exception_grants
import data.lib.exception_paths
import data.lib.text

# METADATA
# description: The label; each annotation's key is this plus a suffix.
label := "policy.example.com/allow-duplicate-ingress"

# METADATA
# description: |
#   What the exception amounts to at the instant now. namespace.exception holds label, expires, reason,
#   hosts, paths and peers as typed, each null when absent, and further if that annotation is present.
#   In the result, a null list means any.
state(namespace, now, settings) := {"status": "none"} if {
	namespace.exception.label in {null, "false"}
} else := object.union(exception_grants.summary(grants), {"grants": grants}) if {
	is_string(namespace.exception.further)
	grants := array.concat([_grant(namespace.exception, now, settings)], _further(namespace.exception, now, settings))
} else := _grant(namespace.exception, now, settings)

# METADATA
# description: Whether the exception lets its namespace overlap with peer on the route, {host, path}.
covers(current, route, peer) if {
	some grant in exception_grants.each(current)
	_grant_covers(grant, route, peer)
}

# METADATA
# description: Of the grants that cover the overlap, the one that ends last.
covering(current, route, peer) := exception_grants.last([grant |
	some grant in exception_grants.each(current)
	_grant_covers(grant, route, peer)
])

# METADATA
# scope: document
# description: Whether a list of hosts or peers includes the item.
lists(null, _) := true

lists(items, item) if item in items

_grant_covers(grant, route, peer) if {
	grant.status == "active"
	lists(grant.hosts, route.host)
	exception_paths.names(grant.paths, route)
	lists(grant.peers, peer)
}

_grant(typed, now, settings) := object.union(_terms(typed), _standing(typed, now, settings))

_further(typed, now, settings) := [_grant(entry, now, settings) | some entry in entries] if {
	entries := exception_grants.parse(typed.further, typed.label)
} else := [{"status": "invalid", "problem": sprintf(
	"its annotation %s is not a JSON list of at most %d grants",
	[exception_grants.annotation, exception_grants.most],
)}]

_terms(typed) := {
	"reason": _trimmed(typed.reason),
	"hosts": _list(typed.hosts),
	"paths": exception_paths.parse(typed.paths),
	"peers": _list(typed.peers),
}

_standing(typed, now, settings) := object.union(_dates(typed, now), {"status": "invalid", "problem": problem}) if {
	problem := _fault(typed)
} else := object.union(dates, {"status": "invalid", "problem": problem}) if {
	problem := exception_demands.unmet(_terms(typed), settings)

	# One that has run out stays expired, so that it can be pruned and a stale manifest blocks nothing.
	dates := _dates(typed, now)
	dates.left > 0
} else := _by_time(_dates(typed, now), time.parse_duration_ns(settings.maxExceptionDuration))

_dates(typed, now) := {"expires": expires, "left": _instant(expires) - time.parse_rfc3339_ns(now)} if {
	expires := upper(_trimmed(typed.expires))
} else := {}

# An exception that is too far off now comes into force by itself later, which "dormant" records.
_by_time(dates, longest) := object.union(dates, {"status": "expired"}) if {
	dates.left <= 0
} else := object.union(dates, {"status": "active"}) if {
	dates.left <= longest
} else := object.union(dates, {"status": "invalid", "dormant": true, "problem": sprintf(
	"its expiry %s is more than %s away",
	[dates.expires, text.duration(longest)],
)})

_fault(typed) := sprintf(`the label's value is %q, not "true"`, [text.brief(typed.label)]) if {
	typed.label != "true"
} else := sprintf("it has no expiry (annotation %s-expires)", [label]) if {
	_trimmed(typed.expires) == ""
} else := sprintf("its expiry %q is not an RFC 3339 instant such as 2030-01-02T15:04:05Z", [shown]) if {
	not _instant(upper(_trimmed(typed.expires)))
	shown := text.brief(typed.expires)
} else := sprintf("it has no reason (annotation %s-reason)", [label]) if {
	_trimmed(typed.reason) == ""
} else := sprintf("its list of hosts is empty (leave out %s-hosts to mean any)", [label]) if {
	_list(typed.hosts) == []
} else := sprintf("its list of peers is empty (leave out %s-peers to mean any)", [label]) if {
	_list(typed.peers) == []
} else := sprintf("its list of paths is empty (leave out %s-paths to mean any)", [label]) if {
	exception_paths.parse(typed.paths) == set()
} else := sprintf("its path %q is not HOST/PATH, /PATH or HOST", [text.brief(entry)]) if {
	entry := min(exception_paths.malformed(exception_paths.parse(typed.paths)))
}

# The pattern refuses what Go's parser lets through, such as a one-digit hour. Nanoseconds since 1970
# span too few years, so a far year is read as a nearer one on the same side of today.
_instant(expires) := time.parse_rfc3339_ns(concat("", [year, substring(expires, 4, -1)])) if {
	regex.match(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`, expires)
	year := _near(substring(expires, 0, 4))
}

_near(year) := _alike(year, "1904", "1905") if {
	year < "1904"
} else := _alike(year, "2196", "2197") if {
	year > "2196"
} else := year

_alike(year, leap, common) := leap if {
	regex.match(`(0[48]|[2468][048]|[13579][26])(00)?$|^0000$`, year)
} else := common

_trimmed(null) := ""

_trimmed(typed) := trim_space(typed) if is_string(typed)

_list(null) := null

_list(typed) := sort({item |
	some part in split(typed, ",")
	item := trim_suffix(lower(trim_space(part)), ".")
	item != ""
}) if {
	is_string(typed)
}

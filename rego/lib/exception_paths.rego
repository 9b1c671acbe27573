# METADATA
# description: |
#   The paths of an exception. An entry is host/path for one route, /path for that path on any host, or
#   a host alone for all of its paths. The host "_" stands for rules that have none.
#   internal/shared/exception/paths.go spells entries the same way.
package lib.exception_paths

# METADATA
# scope: document
# description: The set of entries in the annotation, or null when it is absent.
parse(null) := null

parse(typed) := {concat("", [trim_suffix(lower(host), "."), _path(substring(item, count(host), -1))]) |
	some part in split(typed, ",")
	item := trim_space(part)
	item != ""
	host := split(item, "/")[0]
} if {
	is_string(typed)
}

# METADATA
# description: The entries that do not start with a host or a slash, such as a URL.
malformed(entries) := {entry |
	some entry in entries
	not regex.match(`^(/|(_|(\*\.)?[a-z0-9]([-a-z0-9.]*[a-z0-9])?)(/|$))`, entry)
}

# METADATA
# scope: document
# description: Whether the entries name the route. /api does not name /api/v1, or / would name everything.
names(null, _) := true

names(entries, route) if {
	entries != null
	path := replace(trim_prefix(object.get(route, "path", ""), "/"), ",", "%2C")
	includes(entries, concat("", [_host(route.host), _path(concat("", ["/", path]))]))
}

# METADATA
# description: Whether the entries allow all that one entry does.
includes(entries, entry) if {
	entry in entries
} else if {
	host := split(entry, "/")[0]
	some wider in [host, substring(entry, count(host), -1)]
	wider in entries
}

_host("") := "_"

_host(host) := host if host != ""

# /api, /api/, /api/* and /api(/|$)(.*) are one path.
_path(path) := "" if {
	path == ""
} else := concat("", ["/", trim_prefix(regex.replace(path, _path_end, ""), "/")])

_path_end := `(/\*?|[\s\pZ]|(\(/\|\$\)|/\?)?(\(\.\*\)|\.\*)\$?)+$`

# METADATA
# description: Words for the claims of routes, and of Ingresses beside them.
package lib.gateway_text

import data.lib.text

# METADATA
# description: What a claim matches, such as "shop.example.com/api with method GET".
subject(claim) := listener(claim) if {
	claim.kind in {"TCPRoute", "UDPRoute"}
} else := host(claim) if {
	claim.kind == "TLSRoute"
} else := concat("", [_place(claim), _conditions(claim.conditions)])

# METADATA
# description: A claim's host, whatever the path.
host(claim) := "traffic for any host" if {
	claim.host == ""
} else := text.brief(claim.host)

# METADATA
# description: The listener that a TCPRoute or UDPRoute takes.
listener(claim) := sprintf("%s port %d", [trim_suffix(claim.kind, "Route"), claim.port]) if {
	claim.port != 0
} else := sprintf("listener %s", [text.brief(claim.section)]) if {
	claim.section != ""
} else := sprintf("every %s listener", [trim_suffix(claim.kind, "Route")])

# METADATA
# description: Where a claim is served, such as "on Gateway infra/public" or "(class traefik)".
served(claim) := "(no class)" if {
	claim.parent == "IngressClass/"
} else := sprintf("(class %s)", [text.brief(trim_prefix(claim.parent, "IngressClass/"))]) if {
	claim.kind == "Ingress"
} else := concat(" ", ["on", regex.replace(claim.parent, `^(\w+)/`, "$1 ")])

# METADATA
# description: The object that holds a rival claim, and where, if that is not where the new claim is.
holder(rival, claim) := sprintf("%s %s", [rival.claim.kind, text.id(rival)]) if {
	rival.claim.parent == claim.parent
} else := sprintf("%s %s %s, on the same data plane", [rival.claim.kind, text.id(rival), served(rival.claim)])

_place(claim) := concat("", [_path(claim), " on any host"]) if {
	claim.host == ""
} else := concat("", [_path(claim), " on ", text.brief(claim.host)]) if {
	claim.match == "regex"
} else := concat("", [text.brief(claim.host), _path(claim)])

_path(claim) := concat("", ["the pattern ", text.brief(claim.path)]) if {
	claim.match == "regex"
} else := concat("", [text.brief(claim.path), " (exact)"]) if {
	claim.match == "exact"
} else := text.brief(claim.path)

_conditions(conditions) := "" if {
	count(conditions) == 0
} else := concat("", [" with ", text.brief(concat(", ", sort(each)))]) if {
	each := [_condition(key, value) | some key, value in conditions]
}

_condition(key, value) := concat(" ", [key, trim_prefix(value, "=")]) if {
	key == "method"
} else := concat("", [key, substring(value, 0, 1), "(hidden)"]) if {
	_may_be_credential(key, value)
} else := concat("", [key, value])

# The webhook reads no Secret, and its words reach logs, Events and other tenants.
_may_be_credential(key, _) if regex.match(`(?i)auth|token|key|secret|pass|cookie|sig|verif|credential|session`, key)

_may_be_credential(_, value) if {
	some run in regex.find_n(`[\w+-]{16,}`, value, -1)
	regex.match(`\d`, run)
}

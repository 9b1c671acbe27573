# METADATA
# description: |
#   The rule externalname-target: an alias should name something that resolves. facts.target is
#   {serviceExists, knownSuffix}, as policy/facts_service.go reads the name.
package lib.externalname_target

import data.lib.alias
import data.lib.finding
import data.lib.text

_rule := "externalname-target"

# A Service, one of its pods, or a pod by its address.
_cluster_name := `^(([^.]+\.){2,3}svc|(\d+(-\d+){3}|[0-9a-f]*(-[0-9a-f]*){2,7})\.[^.]+\.pod)\.$`

# METADATA
# description: Outside names are not resolved, so only what is plainly wrong is reported.
findings(facts, settings) := {_finding(facts, alias.canonical(facts.externalName), settings)} if {
	alias.retargeted(facts)
} else := set()

_finding(facts, name, settings) := finding.violation(
	_rule,
	sprintf("Service %s points at the IP address %s, which DNS treats as a name and will not resolve.", [
		text.id(facts.object),
		name,
	]),
	["Use a Service without a selector and an EndpointSlice that holds the address."],
) if {
	regex.match(`^(\d{1,3}(\.\d{1,3}){3}|[0-9a-f.]*:[0-9a-f.]*:[0-9a-f:.]*)$`, name)
} else := finding.violation(
	_rule,
	sprintf("Service %s points at Service %s, which does not exist.", [text.id(facts.object), target]),
	["Create that Service, or correct externalName."],
) if {
	target := _service_behind(name, settings)
	target != text.id(facts.object)
	not facts.target.serviceExists
} else := _misshapen(facts, name, settings)

_misshapen(facts, name, settings) := finding.violation(
	_rule,
	sprintf("Service %s points at %s, a name of a kind that the cluster's DNS does not have.", [
		text.id(facts.object),
		name,
	]),
	[sprintf("Use SERVICE.NAMESPACE.svc.%s, or for one pod of a headless Service POD.SERVICE.NAMESPACE.svc.%s", [
		domain,
		domain,
	])],
) if {
	domain := alias.canonical(settings.clusterDomain)
	endswith(name, concat("", [".", domain]))
	not regex.match(_cluster_name, trim_suffix(name, domain))
} else := finding.violation(
	_rule,
	sprintf("Service %s points at the short name %s, which DNS will not resolve.", [text.id(facts.object), name]),
	[sprintf("Use the full name: %s.svc.%s", [qualified, alias.canonical(settings.clusterDomain)])],
) if {
	qualified := _short(split(name, "."), facts)
}

_service_behind(name, settings) := id if {
	id := alias.service(name, settings)
} else := alias.service(regex.replace(name, `^[^.]*\.`, ""), settings)

_short([name], facts) := concat(".", [name, facts.object.namespace])

_short([name, namespace, "svc"], _) := concat(".", [name, namespace])

_short([name, namespace], facts) := concat(".", [name, namespace]) if _means_a_service(facts.target)

# "auth.dev" may be a public name or a Service in the namespace dev.
_means_a_service(target) if target.serviceExists

_means_a_service(target) if not target.knownSuffix

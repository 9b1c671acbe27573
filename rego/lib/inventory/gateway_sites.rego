# METADATA
# description: Where a route is served, as policy/gateway_claim.go works it out.
package lib.inventory.gateway_sites

import data.lib.alias
import data.lib.gateway
import data.lib.inventory.gateway_objects

_group := "gateway.networking.k8s.io"

# METADATA
# scope: document
# description: Each site of a route or ListenerSet, with the host's part of its rank.
of(kind, namespace, route) := {object.union(site, {
	"rank": max([length | some [same, length, _] in found; same == site]),
	"fallback": _fallback(site, namespace, route),
	"plain": count([1 | protocol == "HTTP"; not _owns_gateway(namespace, site); not _only_upgrades(route)]) > 0,
	"tlsOnly": count([1 | protocol in {"HTTPS", "TLS"}; not site.host in on_http]) > 0,
}) |
	found := _on_listeners(kind, namespace, route)
	on_http := {plain.host | some [plain, _, "HTTP"] in found}
	some [site, _, protocol] in found
} if {
	kind != "ListenerSet"
}

of("ListenerSet", namespace, route) := {object.union(_at(root), {
	"kind": "ListenerSet",
	"port": listener.port,
	"host": alias.canonical(object.get(listener, "hostname", "")),
	"rank": 0,
	"fallback": false,
	"plain": false,
	"tlsOnly": false,
}) |
	root := _root({"kind": "ListenerSet", "namespace": namespace}, route)
	root.namespace != namespace
	some listener in route.spec.listeners
	not listener.protocol in {"TCP", "UDP"}
}

_owns_gateway(namespace, site) if startswith(site.parent, concat("", ["Gateway/", namespace, "/"]))

_only_upgrades(route) if {
	count(route.spec.rules) > 0
	every rule in route.spec.rules {
		count(rule.filters) == 1
		count({"hostname", "path"} & object.keys(rule.filters[0].requestRedirect)) == 0
	}
}

_fallback(site, namespace, route) if {
	_owns_gateway(namespace, site)
	true in {regex.match(`^(\*\.|$)`, site.host), _names_and_serves_nothing(route)}
} else := false

_names_and_serves_nothing(route) if {
	not route.spec.hostnames[0]
	count([1 |
		some rule in route.spec.rules
		some written in rule.backendRefs
		ref := object.union({"group": "", "kind": "Service", "weight": 1}, written)
		[ref.group, ref.kind] == ["", "Service"]
		ref.weight != 0
	]) == 0
} else := false

_on_listeners(kind, namespace, route) := {[site, max([count(other) | some other in hosts]), listener.protocol] |
	some parent in _parents(namespace, route)
	some [at, listener] in _listeners(kind, namespace, parent)
	hosts := _hosts(alias.canonical(object.get(listener, "hostname", "")), _hostnames(route))
	some host in hosts
	site := object.union(at, {"kind": kind, "port": listener.port, "host": host})
}

_parents(namespace, route) := {parent |
	some ref in route.spec.parentRefs
	parent := object.union({"group": _group, "kind": "Gateway", "namespace": namespace, "sectionName": "", "port": 0}, ref)
	parent.group == _group
	parent.kind in {"Gateway", "ListenerSet"}
}

_hostnames(route) := {alias.canonical(hostname) | some hostname in route.spec.hostnames} if {
	route.spec.hostnames[0]
} else := {""}

_hosts(own, hostnames) := {host | some hostname in hostnames; host := _narrower(own, hostname)}

_narrower(a, b) := b if {
	gateway.host_covers({"kind": "Gateway", "host": a}, {"host": b})
} else := a if {
	gateway.host_covers({"kind": "Gateway", "host": b}, {"host": a})
}

# An unknown parent counts as one listener that is just as the reference says.
_listeners(kind, namespace, parent) := attached if {
	known := gateway_objects.named(parent)
	attached := {[_at(root), listener] |
		root := _root(parent, known)
		some listener in known.spec.listeners
		parent.sectionName in {"", listener.name}
		parent.port in {0, listener.port}
		_carries(listener, kind)
		gateway_objects.admits(_allowed(listener), namespace, parent.namespace)
	}
} else := {[object.union(_at(parent), {"section": parent.sectionName}), {"port": parent.port, "protocol": ""}]}

_allowed(listener) := object.union({"from": "Same"}, object.get(listener, ["allowedRoutes", "namespaces"], {}))

# Undefined for a ListenerSet that its Gateway rejects.
_root(parent, known) := parent if {
	parent.kind == "Gateway"
} else := root if {
	root := object.union_n([{"namespace": parent.namespace}, known.spec.parentRef, {"kind": "Gateway"}])
	every found in [stored | stored := gateway_objects.named(root)] {
		gateway_objects.admits(found.spec.allowedListeners.namespaces, parent.namespace, root.namespace)
	}
}

_at(root) := object.union(_class(root), {"parent": concat("/", [root.kind, root.namespace, root.name]), "section": ""})

_class(root) := {
	"class": concat("/", ["GatewayClass", class]),
	"traefik": gateway_objects.is_traefik(class),
} if {
	class := gateway_objects.named(root).spec.gatewayClassName
} else := {"class": "", "traefik": false}

_carries(listener, kind) if {
	kind in _kinds_of_protocol(listener)
	_kind_allowed(object.get(listener, ["allowedRoutes", "kinds"], []), kind)
}

_kind_allowed(kinds, kind) if {
	count(kinds) == 0
} else if {
	some named in kinds
	[object.get(named, "group", _group), named.kind] == [_group, kind]
}

_kinds_of_protocol(listener) := {"TLSRoute"} if {
	listener.protocol == "TLS"
	listener.tls.mode == "Passthrough"
} else := object.get(_kinds_by_protocol, listener.protocol, gateway_objects.route_kinds)

_kinds_by_protocol := {
	"HTTP": {"HTTPRoute", "GRPCRoute"},
	"HTTPS": {"HTTPRoute", "GRPCRoute"},
	"TLS": {"TLSRoute", "TCPRoute"},
	"TCP": {"TCPRoute"},
	"UDP": {"UDPRoute"},
}

# METADATA
# description: Finds Gateway API's objects in the inventory, in whichever version they are synced.
package lib.inventory.gateway_objects

_versions := {
	"gateway.networking.k8s.io/v1",
	"gateway.networking.k8s.io/v1beta1",
	"gateway.networking.k8s.io/v1alpha3",
	"gateway.networking.k8s.io/v1alpha2",
}

# METADATA
# description: The kinds that claim traffic.
route_kinds := {"HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"}

# METADATA
# description: Those, and the kind that claims hosts.
claiming_kinds := route_kinds | {"ListenerSet"}

# METADATA
# description: Every stored route and ListenerSet, as {kind, namespace, name, object}.
routes contains {"kind": kind, "namespace": namespace, "name": name, "object": found} if {
	some namespace, name
	some version in _versions
	some kind in claiming_kinds
	found := data.inventory.namespace[namespace][version][kind][name]
}

# METADATA
# description: The Gateway or ListenerSet that a reference {kind, namespace, name} names. Undefined if it is unknown.
named(ref) := [found |
	some version in _versions
	found := data.inventory.namespace[ref.namespace][version][ref.kind][ref.name]
][0]

# METADATA
# description: Whether a GatewayClass is Traefik's, as policy/gateway_traefik.go tells.
is_traefik(class) := "traefik.io/gateway-controller" in controllers if {
	controllers := {stored.spec.controllerName |
		some version in _versions
		stored := data.inventory.cluster[version].GatewayClass[class]
	}
	count(controllers) > 0
} else := class == "traefik"

# METADATA
# description: Whether the namespaces of an allowedRoutes or allowedListeners in namespace owner include another.
admits(filter, namespace, owner) if {
	filter.from == "All"
} else if {
	filter.from == "Same"
	namespace == owner
} else if {
	filter.from == "Selector"
	every requirement in _requirements(filter.selector) {
		meets(requirement, namespace)
	}
}

_requirements(selector) := array.concat(
	[{"key": key, "operator": "In", "values": [value]} | some key, value in selector.matchLabels],
	[requirement | some requirement in selector.matchExpressions],
)

# METADATA
# scope: document
# description: Whether a Namespace has what a selector asks for. One that is unknown is assumed to.
meets(requirement, namespace) if {
	requirement.key == "kubernetes.io/metadata.name"
	_holds(requirement.operator, requirement, {requirement.key: namespace})
}

meets(requirement, namespace) if {
	requirement.key != "kubernetes.io/metadata.name"
	every stored in _namespace(namespace) {
		_holds(requirement.operator, requirement, object.get(stored, ["metadata", "labels"], {}))
	}
}

_namespace(name) := [input.review.namespaceObject] if {
	input.review.namespaceObject.metadata.name == name
} else := [found | found := data.inventory.cluster.v1.Namespace[name]]

_holds("In", requirement, labels) if labels[requirement.key] in requirement.values

_holds("NotIn", requirement, labels) if not object.get(labels, requirement.key, null) in requirement.values

_holds("Exists", requirement, labels) if requirement.key in object.keys(labels)

_holds("DoesNotExist", requirement, labels) if not requirement.key in object.keys(labels)

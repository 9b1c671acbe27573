package policy

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

type listener struct {
	name, hostname string
	port           int32
	protocol       gatewayv1.ProtocolType
	// kinds and namespaces are those of the routes that may attach.
	kinds      []string
	namespaces namespaceFilter
}

// namespaceFilter is an allowedRoutes.namespaces or allowedListeners.namespaces. The zero value admits none.
type namespaceFilter struct {
	from     gatewayv1.FromNamespaces
	selector labels.Requirements
}

func specOfGateway(gateway *gatewayv1.Gateway) gatewaySpec {
	spec := gatewaySpec{class: string(gateway.Spec.GatewayClassName)}
	for _, written := range gateway.Spec.Listeners {
		spec.listeners = append(spec.listeners, newListener(written))
	}
	if allowed := gateway.Spec.AllowedListeners; allowed != nil && allowed.Namespaces != nil {
		spec.listenerSets = newNamespaceFilter(ptr.Deref(allowed.Namespaces.From, ""), allowed.Namespaces.Selector)
	}
	return spec
}

func specOfListenerSet(set *gatewayv1.ListenerSet) gatewaySpec {
	gateway := refFrom(set.Namespace, set.Spec.ParentRef.Namespace, set.Spec.ParentRef.Name)
	spec := gatewaySpec{parents: []parentRef{{objectID: objectID{kindGateway, gateway}}}, matches: []*requestMatch{newMatch("/", MatchPrefix)}}
	for _, written := range set.Spec.Listeners {
		spec.listeners = append(spec.listeners, newListener(gatewayv1.Listener(written)))
	}
	return spec
}

func newListener(written gatewayv1.Listener) listener {
	allowed := ptr.Deref(written.AllowedRoutes, gatewayv1.AllowedRoutes{})
	namespaces := ptr.Deref(allowed.Namespaces, gatewayv1.RouteNamespaces{})
	kinds := slices.DeleteFunc(kindsCarriedBy(written), func(kind string) bool {
		return len(allowed.Kinds) > 0 && !slices.ContainsFunc(allowed.Kinds, func(named gatewayv1.RouteGroupKind) bool {
			return string(named.Kind) == kind && ptr.Deref(named.Group, gatewayv1.GroupName) == gatewayv1.GroupName
		})
	})
	return listener{
		name: string(written.Name), hostname: canonicalName(string(ptr.Deref(written.Hostname, ""))), port: written.Port,
		protocol: written.Protocol, kinds: kinds, namespaces: newNamespaceFilter(ptr.Deref(namespaces.From, gatewayv1.NamespacesFromSame), namespaces.Selector),
	}
}

// kindsCarriedBy assumes that an implementation's own protocol can carry any kind.
func kindsCarriedBy(written gatewayv1.Listener) []string {
	switch written.Protocol {
	case gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType:
		return []string{kindHTTPRoute, kindGRPCRoute}
	case gatewayv1.TLSProtocolType:
		if written.TLS != nil && ptr.Deref(written.TLS.Mode, "") == gatewayv1.TLSModePassthrough {
			return []string{kindTLSRoute}
		}
		return []string{kindTLSRoute, kindTCPRoute}
	case gatewayv1.TCPProtocolType:
		return []string{kindTCPRoute}
	case gatewayv1.UDPProtocolType:
		return []string{kindUDPRoute}
	}
	return []string{kindHTTPRoute, kindGRPCRoute, kindTLSRoute, kindTCPRoute, kindUDPRoute}
}

func newNamespaceFilter(from gatewayv1.FromNamespaces, written *metav1.LabelSelector) namespaceFilter {
	if from != gatewayv1.NamespacesFromSelector {
		return namespaceFilter{from: from}
	}
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil || written == nil {
		return namespaceFilter{}
	}
	requirements, _ := selector.Requirements()
	return namespaceFilter{from, requirements}
}

// admits assumes that a Namespace which is unknown has the labels that are asked for. owner is the filter's namespace.
func (f namespaceFilter) admits(namespace Namespace, owner string) bool {
	if f.from != gatewayv1.NamespacesFromSelector {
		return f.from == gatewayv1.NamespacesFromAll || f.from == gatewayv1.NamespacesFromSame && namespace.Name == owner
	}
	return namespace.meets(f.selector, true)
}

func (l listener) tellsHostsApart() bool {
	return l.protocol != gatewayv1.TCPProtocolType && l.protocol != gatewayv1.UDPProtocolType
}

func (l listener) isPlain() bool { return l.protocol == gatewayv1.HTTPProtocolType }

func (l listener) isTLS() bool {
	return l.protocol == gatewayv1.HTTPSProtocolType || l.protocol == gatewayv1.TLSProtocolType
}

func (l listener) attaches(kind string, parent parentRef, namespace Namespace) bool {
	return (parent.section == "" || parent.section == l.name) && (parent.port == 0 || parent.port == l.port) &&
		slices.Contains(l.kinds, kind) && l.namespaces.admits(namespace, parent.Namespace)
}

// hosts returns what is left of a route's hostnames on this listener.
func (l listener) hosts(hostnames []string) (hosts []string) {
	for _, hostname := range orDefault(hostnames) {
		if hostCovers(l.hostname, hostname) {
			hosts = append(hosts, hostname)
		} else if hostCovers(hostname, l.hostname) {
			hosts = append(hosts, l.hostname)
		}
	}
	return hosts
}

package policy

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	kindHTTPRoute    = "HTTPRoute"
	kindGRPCRoute    = "GRPCRoute"
	kindTLSRoute     = "TLSRoute"
	kindTCPRoute     = "TCPRoute"
	kindUDPRoute     = "UDPRoute"
	kindGateway      = "Gateway"
	kindListenerSet  = "ListenerSet"
	kindGatewayClass = "GatewayClass"
	kindIngressClass = "IngressClass"
	kindIngress      = "Ingress"
	kindNamespace    = "Namespace"
)

// GatewayObject is what the rules read of a Gateway API route, or of an object that says where routes
// are served: a Gateway, ListenerSet or GatewayClass. Do not change one after putting it in an [Index].
type GatewayObject struct {
	Kind string
	Ref
	Revision
	spec    gatewaySpec
	consent *consent
}

type gatewaySpec struct {
	// parents are a route's, or the Gateway of a ListenerSet.
	parents   []parentRef
	hostnames []string
	// matches has one for all paths in a ListenerSet, and in a route that takes whole connections.
	matches []*requestMatch

	listeners    []listener
	listenerSets namespaceFilter
	// class is a Gateway's GatewayClass, and controller that of a GatewayClass.
	class, controller string
}

// objectID names an object of any kind.
type objectID struct {
	kind string
	Ref
}

// String is how Settings.SameDataPlane spells it.
func (id objectID) String() string {
	if id.Namespace == "" {
		return id.kind + "/" + id.Name
	}
	return id.kind + "/" + id.Ref.String()
}

type parentRef struct {
	objectID
	section string
	port    int32
}

// NewGatewayObject returns what the rules read of one of Gateway API's v1 types.
// It returns nil for a kind that they do not read.
func NewGatewayObject(object metav1.Object) *GatewayObject {
	o := &GatewayObject{Ref: Ref{object.GetNamespace(), object.GetName()}, Revision: Revision{object.GetUID(), object.GetResourceVersion()}}
	o.consent = readConsent(object.GetAnnotations())
	switch object := object.(type) {
	case *gatewayv1.HTTPRoute:
		o.setRoute(kindHTTPRoute, object.Spec.ParentRefs, object.Spec.Hostnames, httpMatches(object))
	case *gatewayv1.GRPCRoute:
		o.setRoute(kindGRPCRoute, object.Spec.ParentRefs, object.Spec.Hostnames, grpcMatches(object))
	case *gatewayv1.TLSRoute:
		o.setRoute(kindTLSRoute, object.Spec.ParentRefs, object.Spec.Hostnames,
			connectionMatch(o.Namespace, object.Spec.Rules, func(rule gatewayv1.TLSRouteRule) []gatewayv1.BackendRef { return rule.BackendRefs }))
	case *gatewayv1.TCPRoute:
		o.setRoute(kindTCPRoute, object.Spec.ParentRefs, nil,
			connectionMatch(o.Namespace, object.Spec.Rules, func(rule gatewayv1.TCPRouteRule) []gatewayv1.BackendRef { return rule.BackendRefs }))
	case *gatewayv1.UDPRoute:
		o.setRoute(kindUDPRoute, object.Spec.ParentRefs, nil,
			connectionMatch(o.Namespace, object.Spec.Rules, func(rule gatewayv1.UDPRouteRule) []gatewayv1.BackendRef { return rule.BackendRefs }))
	case *gatewayv1.Gateway:
		o.Kind, o.spec = kindGateway, specOfGateway(object)
	case *gatewayv1.ListenerSet:
		o.Kind, o.spec = kindListenerSet, specOfListenerSet(object)
	case *gatewayv1.GatewayClass:
		o.Kind, o.spec.controller = kindGatewayClass, string(object.Spec.ControllerName)
	default:
		return nil
	}
	return o
}

// Claims reports whether a route or ListenerSet may claim something that previous, which may be nil, did not.
// A change of backends claims nothing.
func (o *GatewayObject) Claims(previous *GatewayObject) bool {
	if previous == nil {
		return len(o.spec.parents) > 0
	}
	sameMatch := func(a, b *requestMatch) bool { return a.identity() == b.identity() }
	sameHost := func(a, b listener) bool {
		return a.hostname == b.hostname && a.port == b.port && a.protocol == b.protocol
	}
	return !slices.Equal(o.spec.parents, previous.spec.parents) || !slices.Equal(o.spec.hostnames, previous.spec.hostnames) ||
		!slices.EqualFunc(o.spec.matches, previous.spec.matches, sameMatch) || !slices.EqualFunc(o.spec.listeners, previous.spec.listeners, sameHost)
}

func (o *GatewayObject) id() objectID { return objectID{o.Kind, o.Ref} }

// setRoute leaves out the parents that are no Gateway's, such as a mesh's Services.
func (o *GatewayObject) setRoute(kind string, parents []gatewayv1.ParentReference, hostnames []gatewayv1.Hostname, matches []*requestMatch) {
	o.Kind, o.spec.matches = kind, matches
	for _, parent := range parents {
		kind := string(ptr.Deref(parent.Kind, kindGateway))
		if ptr.Deref(parent.Group, gatewayv1.GroupName) == gatewayv1.GroupName && (kind == kindGateway || kind == kindListenerSet) {
			id := objectID{kind, refFrom(o.Namespace, parent.Namespace, parent.Name)}
			o.spec.parents = append(o.spec.parents, parentRef{id, string(ptr.Deref(parent.SectionName, "")), ptr.Deref(parent.Port, 0)})
		}
	}
	for _, hostname := range hostnames {
		o.spec.hostnames = append(o.spec.hostnames, canonicalName(string(hostname)))
	}
}

// refFrom resolves a reference that an object in the namespace own makes.
func refFrom(own string, namespace *gatewayv1.Namespace, name gatewayv1.ObjectName) Ref {
	return Ref{cmp.Or(string(ptr.Deref(namespace, "")), own), string(name)}
}

// Package gatewayapi names the kinds of Gateway API that Handover reads, in each version that a
// cluster may serve. The fields that it reads are alike in all of them, so v1's types hold any.
package gatewayapi

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Group is Gateway API's group.
const Group = gatewayv1.GroupName

// Kind is one kind of the group.
type Kind struct {
	Name, Resource string
	// Versions are those that some release of Gateway API serves, the newest first.
	Versions []string

	object client.Object
	list   client.ObjectList
}

// Routes returns the kinds that claim traffic.
func Routes() []Kind {
	return []Kind{
		{"HTTPRoute", "httproutes", []string{"v1", "v1beta1", "v1alpha2"}, &gatewayv1.HTTPRoute{}, &gatewayv1.HTTPRouteList{}},
		{"GRPCRoute", "grpcroutes", []string{"v1", "v1alpha2"}, &gatewayv1.GRPCRoute{}, &gatewayv1.GRPCRouteList{}},
		{"TLSRoute", "tlsroutes", []string{"v1", "v1alpha3", "v1alpha2"}, &gatewayv1.TLSRoute{}, &gatewayv1.TLSRouteList{}},
		{"TCPRoute", "tcproutes", []string{"v1", "v1alpha2"}, &gatewayv1.TCPRoute{}, &gatewayv1.TCPRouteList{}},
		{"UDPRoute", "udproutes", []string{"v1", "v1alpha2"}, &gatewayv1.UDPRoute{}, &gatewayv1.UDPRouteList{}},
	}
}

// Claimants returns the kinds that the rules judge: ListenerSets, which claim hosts, and the routes.
func Claimants() []Kind {
	return append([]Kind{{"ListenerSet", "listenersets", []string{"v1"}, &gatewayv1.ListenerSet{}, &gatewayv1.ListenerSetList{}}}, Routes()...)
}

// Kinds returns the routes, after the kinds that say where a route is served.
func Kinds() []Kind {
	return append([]Kind{
		{"GatewayClass", "gatewayclasses", []string{"v1", "v1beta1", "v1alpha2"}, &gatewayv1.GatewayClass{}, &gatewayv1.GatewayClassList{}},
		{"Gateway", "gateways", []string{"v1", "v1beta1", "v1alpha2"}, &gatewayv1.Gateway{}, &gatewayv1.GatewayList{}},
	}, Claimants()...)
}

// Route returns the kind of route with that name.
func Route(name string) (Kind, bool) { return named(Routes(), name) }

// Claimant returns the one of the [Claimants] with that name.
func Claimant(name string) (Kind, bool) { return named(Claimants(), name) }

func named(kinds []Kind, name string) (Kind, bool) {
	if at := slices.IndexFunc(kinds, func(kind Kind) bool { return kind.Name == name }); at >= 0 {
		return kinds[at], true
	}
	return Kind{}, false
}

// New returns an empty object of the kind.
func (k Kind) New() client.Object { return k.object.DeepCopyObject().(client.Object) }

// Namespaced is false for GatewayClass alone.
func (k Kind) Namespaced() bool { return k.Name != "GatewayClass" }

// In returns the kind in one version.
func (k Kind) In(version string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: Group, Version: version, Kind: k.Name}
}

// Scheme returns a scheme that reads one version of the kind into v1's types.
func (k Kind) Scheme(version string) *runtime.Scheme {
	scheme, groupVersion := runtime.NewScheme(), k.In(version).GroupVersion()
	scheme.AddKnownTypes(groupVersion, k.object, k.list)
	metav1.AddToGroupVersion(scheme, groupVersion)
	return scheme
}

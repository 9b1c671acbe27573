package survey

import (
	"cmp"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/shared/gatewayapi"
)

// BackendKinds are the kinds, other than Ingresses and Gateway API routes, that send traffic to a Service.
var BackendKinds = slices.Concat(
	backendKinds("traefik.io", traefikKinds...),
	backendKinds("traefik.containo.us", traefikKinds...),
	backendKinds("projectcontour.io", "HTTPProxy", "ExtensionService"),
	backendKinds("route.openshift.io", "Route"),
	backendKinds("elbv2.k8s.aws", "TargetGroupBinding"),
	backendKinds("eks.amazonaws.com", "TargetGroupBinding"),
	backendKinds("apiregistration.k8s.io", "APIService"),
)

var traefikKinds = []string{"IngressRoute", "IngressRouteTCP", "IngressRouteUDP", "TraefikService", "Middleware"}

func backendKinds(group string, names ...string) (kinds []Kind[Resource[BackendSpec]]) {
	for _, name := range names {
		kinds = append(kinds, Custom[BackendSpec](group, name))
	}
	return kinds
}

// BackendSpec holds the fields by which each of the BackendKinds names a Service.
type BackendSpec struct {
	Routes                        []serviceList // Traefik's routes, HTTPProxy
	Weighted, HighestRandomWeight serviceList   // TraefikService
	Mirroring                     mirroring     // TraefikService
	Failover                      struct{ Service, Fallback backendRef }
	Errors                        struct{ Service backendRef } // Middleware
	ForwardAuth                   struct{ Address string }     // Middleware
	TCPProxy                      serviceList                  // HTTPProxy
	Services                      []backendRef                 // ExtensionService
	To                            backendRef                   // Route
	AlternateBackends             []backendRef                 // Route
	ServiceRef                    backendRef                   // TargetGroupBinding
	Service                       backendRef                   // APIService
}

type serviceList struct{ Services []backendRef }

type mirroring struct {
	backendRef
	Mirrors []backendRef
}

type backendRef struct{ Group, Kind, Namespace, Name string }

// BackendFields returns the fields in which an object of the BackendKinds names each Service of a namespace.
func BackendFields(object *Resource[BackendSpec], namespace string) map[string][]string {
	fields := map[string][]string{}
	check := func(field string, refs ...backendRef) {
		for _, ref := range refs {
			isService := ref.Name != "" && ref.Group == "" && cmp.Or(ref.Kind, "Service") == "Service"
			if isService && cmp.Or(ref.Namespace, object.Namespace) == namespace && !slices.Contains(fields[ref.Name], field) {
				fields[ref.Name] = append(fields[ref.Name], field)
			}
		}
	}
	s := &object.Spec
	for _, route := range s.Routes {
		check("spec.routes.services", route.Services...)
	}
	check("spec.weighted.services", s.Weighted.Services...)
	check("spec.highestRandomWeight.services", s.HighestRandomWeight.Services...)
	check("spec.mirroring", s.Mirroring.backendRef)
	check("spec.mirroring.mirrors", s.Mirroring.Mirrors...)
	check("spec.failover", s.Failover.Service, s.Failover.Fallback)
	check("spec.errors.service", s.Errors.Service)
	check("spec.tcpproxy.services", s.TCPProxy.Services...)
	check("spec.services", s.Services...)
	check("spec.to", s.To)
	check("spec.alternateBackends", s.AlternateBackends...)
	check("spec.serviceRef", s.ServiceRef)
	check("spec.service", s.Service)
	return fields
}

var awsStackLabel = regexp.MustCompile(`^(ingress|service)\.(k8s\.aws|eks\.amazonaws\.com)/stack`)

// IsGenerated holds for a Route or TargetGroupBinding that a controller made for an Ingress or Service, and that follows it.
func IsGenerated(object metav1.Object) bool {
	for key := range object.GetLabels() {
		if awsStackLabel.MatchString(key) {
			return true
		}
	}
	owner := metav1.GetControllerOfNoCopy(object)
	return owner != nil && owner.Kind == "Ingress"
}

// IsRouteKind holds for the Gateway API's routes and the BackendKinds.
func IsRouteKind(kind schema.GroupKind) bool {
	_, isRoute := gatewayapi.Route(kind.Kind)
	return isRoute && kind.Group == gatewayapi.Group || slices.ContainsFunc(BackendKinds, func(k Kind[Resource[BackendSpec]]) bool { return k.GroupKind == kind })
}

// Package gatewaytest spells Gateway API's objects briefly, for Handover's own tests. An id is namespace/name.
package gatewaytest

import (
	"maps"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// TraefikController is the controller of Traefik's GatewayClass.
const TraefikController = "traefik.io/gateway-controller"

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: gatewayv1.GroupName + "/v1", Kind: kind}
}

func objectMeta(id string) metav1.ObjectMeta {
	namespace, name, _ := strings.Cut(id, "/")
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// Class returns a GatewayClass.
func Class(name, controller string) *gatewayv1.GatewayClass {
	return &gatewayv1.GatewayClass{
		TypeMeta: typeMeta("GatewayClass"), ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: gatewayv1.GatewayClassSpec{ControllerName: gatewayv1.GatewayController(controller)},
	}
}

// Gateway returns one that admits routes and ListenerSets from every namespace. A listener is "name PROTOCOL port [hostname]".
func Gateway(id, class string, listeners ...string) *gatewayv1.Gateway {
	gateway := &gatewayv1.Gateway{TypeMeta: typeMeta("Gateway"), ObjectMeta: objectMeta(id), Spec: gatewayv1.GatewaySpec{
		GatewayClassName: gatewayv1.ObjectName(class),
		AllowedListeners: &gatewayv1.AllowedListeners{Namespaces: &gatewayv1.ListenerNamespaces{From: new(gatewayv1.NamespacesFromAll)}},
	}}
	for _, spelt := range listeners {
		gateway.Spec.Listeners = append(gateway.Spec.Listeners, listener(spelt))
	}
	return gateway
}

// ListenerSet returns one on the Gateway with that id.
func ListenerSet(id, gateway string, listeners ...string) *gatewayv1.ListenerSet {
	parent := objectMeta(gateway)
	set := &gatewayv1.ListenerSet{TypeMeta: typeMeta("ListenerSet"), ObjectMeta: objectMeta(id), Spec: gatewayv1.ListenerSetSpec{
		ParentRef: gatewayv1.ParentGatewayReference{Namespace: new(gatewayv1.Namespace(parent.Namespace)), Name: gatewayv1.ObjectName(parent.Name)},
	}}
	for _, spelt := range listeners {
		set.Spec.Listeners = append(set.Spec.Listeners, gatewayv1.ListenerEntry(listener(spelt)))
	}
	return set
}

func listener(spelt string) gatewayv1.Listener {
	words := strings.Fields(spelt)
	port, _ := strconv.ParseInt(words[2], 10, 32)
	made := gatewayv1.Listener{
		Name: gatewayv1.SectionName(words[0]), Protocol: gatewayv1.ProtocolType(words[1]), Port: int32(port),
		AllowedRoutes: &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromAll)}},
	}
	if len(words) > 3 {
		made.Hostname = new(gatewayv1.Hostname(words[3]))
	}
	if made.Protocol == gatewayv1.TLSProtocolType {
		made.TLS = &gatewayv1.ListenerTLSConfig{Mode: new(gatewayv1.TLSModePassthrough)}
	}
	return made
}

// Ingress returns one with a single path, which is Exact if it starts with =. It leads to the Service of its own name.
func Ingress(id, class, host, path string) *networkingv1.Ingress {
	ingress := &networkingv1.Ingress{TypeMeta: metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"}, ObjectMeta: objectMeta(id)}
	if class != "" {
		ingress.Spec.IngressClassName = &class
	}
	pathType := networkingv1.PathTypePrefix
	path, exact := strings.CutPrefix(path, "=")
	if exact {
		pathType = networkingv1.PathTypeExact
	}
	backend := &networkingv1.IngressServiceBackend{Name: ingress.Name, Port: networkingv1.ServiceBackendPort{Number: 80}}
	ingress.Spec.Rules = []networkingv1.IngressRule{{Host: host, IngressRuleValue: networkingv1.IngressRuleValue{
		HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
			Path: path, PathType: &pathType, Backend: networkingv1.IngressBackend{Service: backend},
		}}},
	}}}
	return ingress
}

// Sharing gives an object a consent, spelt as "with=a,b;with-selector=env=qa;paths=/api".
func Sharing[T metav1.Object](object T, consent string) T {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	for part := range strings.SplitSeq(consent, ";") {
		if key, value, given := strings.Cut(part, "="); given {
			annotations["policy.example.com/share-"+key] = value
			object.SetAnnotations(annotations)
		}
	}
	return object
}

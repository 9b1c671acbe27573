package gatekeeper_test

import (
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	albConditions = "alb.ingress.kubernetes.io/conditions.web"
	f5Role        = "nginx.org/mergeable-ingress-type"
)

func onHost(host string) string {
	return `[{"field": "host-header", "hostHeaderConfig": {"values": ["` + host + `"]}}]`
}

func ingressClass(name, controller string) *networkingv1.IngressClass {
	return &networkingv1.IngressClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "IngressClass"},
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: networkingv1.IngressClassSpec{Controller: controller},
	}
}

// The classes come after their Ingresses, as they may.
func storedForControllers() []client.Object {
	return []client.Object{
		annotated(ingress("holder/master", "f5", "merged.test/"), f5Role, "master"),
		annotated(ingress("holder/conditional", "aws", "/conditional"), albConditions, onHost("*-a.dev.test")),
		ingress("holder/by-character", "edge", "api.test/api"),
		ingressClass("f5", "nginx.org/ingress-controller"), ingressClass("aws", "ingress.k8s.aws/alb"), ingressClass("edge", "traefik.io/ingress-controller"),
	}
}

func controllerExamples() []example {
	const duplicate = "denied: duplicate-ingress"
	return []example{
		{"a host alias of Kong's", annotated(ingress("other/new", "public", "free.test/"), "konghq.com/host-aliases", "auth.test"), duplicate},
		{"a minion", annotated(ingress("other/new", "f5", "merged.test/"), f5Role, "minion"), admitted},
		{"no minion", ingress("other/new", "f5", "merged.test/"), duplicate},
		{"another host condition", annotated(ingress("other/new", "aws", "/conditional"), albConditions, onHost("*-b.dev.test")), admitted},
		{"a host condition on another controller", annotated(ingress("other/new", "public", "/hostless"), albConditions, onHost("free.test")), duplicate},
		{"an update that only adds a condition", annotated(ingress("other/blog", "public", "shop.test/blog"), albConditions, onHost("auth.test")), "denied: ingress-takeover"},
		{"a prefix that matches by character", ingress("other/new", "edge", "api.test/apiv2"), "denied: ingress-takeover"},
	}
}

package gatekeeper_test

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	gw "example.com/handover/test/gatewaytest"
)

// Some kinds are left out, so that the suite also shows Gatekeeper at work while it is told to sync what is not served.
var gatewayResources = []string{"gateways", "httproutes", "tcproutes"}

const edge = "holder/edge"

// untyped needs no scheme.
func untyped(object client.Object) client.Object {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		panic(err)
	}
	delete(content, "status")
	return &unstructured.Unstructured{Object: content}
}

func storedRoutes() []client.Object {
	return []client.Object{
		untyped(gw.Gateway(edge, "traefik", "web HTTP 80 *.routes.test", "db TCP 5432")),
		untyped(gw.HTTP("holder/api", edge, "api.routes.test", "/v1")), untyped(gw.TCP("holder/db", edge)),
		gw.Ingress("holder/legacy", "traefik", "legacy.routes.test", "/"),
	}
}

func routeExamples() []example {
	const duplicate, takeover = "denied: duplicate-route", "denied: route-takeover"
	return []example{
		{"a route on a free path", untyped(gw.HTTP("other/new", edge, "api.routes.test", "/v2")), admitted},
		{"a held match", untyped(gw.HTTP("other/new", edge, "api.routes.test", "/v1/")), duplicate},
		{"an added header", untyped(gw.HTTP("other/new", edge, "api.routes.test", "/v1 x-beta:1")), takeover},
		{"a route that meets itself", untyped(gw.HTTP("holder/api", edge, "api.routes.test", "/v1", "/v1/new")), admitted},
		{"a held TCP listener", untyped(gw.TCP("other/new", edge)), duplicate},
		{"a route on an Ingress's host", untyped(gw.HTTP("other/new", edge, "legacy.routes.test", "/login")), takeover},
		{"an Ingress on a route's path", gw.Ingress("other/new", "traefik", "api.routes.test", "/v1"), duplicate},
	}
}

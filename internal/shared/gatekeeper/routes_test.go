package gatekeeper_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/policy"
	gw "example.com/handover/test/gatewaytest"
)

// The template shows the rules every claim that shares a host, so this also holds the index to missing none.
func TestTheTemplateAgreesWithTheEngineOnRoutes(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	template, plain, joined := newAdapter(t), policy.DefaultSettings(), policy.DefaultSettings()
	joined.SameDataPlane = [][]string{{"GatewayClass/envoy", "IngressClass/nginx"}, {"Gateway/x/unknown", "Gateway/infra/edge"}}
	joined.Rules[policy.RuleDuplicateRoute], joined.SharedPaths = policy.ModeWarn, []policy.SharedPath{{Namespace: "new", Path: "/api"}}
	byHost := plain
	byHost.IngressScope, byHost.SameDataPlane = policy.ScopeHost, [][]string{{"GatewayClass/proxy"}, {"IngressClass/traefik"}}
	variants := []policy.Settings{plain, joined, byHost}
	engines := make([]*policy.Engine, len(variants))
	for i, settings := range variants {
		var err error
		engines[i], err = policy.NewEngine(t.Context(), settings)
		require.NoError(t, err)
	}
	spoke := 0
	rapid.Check(t, func(rt *rapid.T) {
		i, w := pick(rt, "settings", 0, 1, 0, 1, 2), routeWrite(rt)
		verdict, err := engines[i].Judge(t.Context(), routeFactsOf(rt, variants[i], w), now)
		require.NoError(rt, err)
		var want, got []string
		for _, finding := range verdict.Findings {
			if finding.OtherKind != "" && finding.Rule != policy.RuleIngressTakeover {
				want = append(want, fmt.Sprintf("%s: %s", finding.Rule, finding.Problem))
			}
		}
		for _, message := range template.messages(rt, variants[i], w) {
			if _, message, _ = strings.Cut(message, " "); !strings.Contains(strings.Fields(message)[0], "ingress") {
				problem, _, _ := strings.Cut(strings.ReplaceAll(message, "\n", " "), ". ")
				got = append(got, problem+".")
			}
		}
		require.Equal(rt, distinct(want), distinct(got), w)
		spoke += min(len(want), 1)
	})
	require.Greater(t, spoke, 20, "too few of the clusters have a clash")
}

// routeFactsOf fills the index in any order, as watches do.
func routeFactsOf(t *rapid.T, settings policy.Settings, w write) policy.Facts {
	index := policy.NewIndex()
	for _, object := range rapid.Permutation(w.stored).Draw(t, "order") {
		switch object := object.(type) {
		case *networkingv1.Ingress:
			index.SetIngress(policy.NewIngress(object))
		case *corev1.Namespace:
			index.SetNamespace(policy.NewNamespace(object))
		default:
			index.SetGatewayObject(policy.NewGatewayObject(object))
		}
	}
	namespace := index.Namespace("new")
	if ingress, ok := w.object.(*networkingv1.Ingress); ok {
		written := policy.NewIngress(ingress)
		return index.IngressFacts(settings, namespace, written, index.Ingress(written.Ref))
	}
	route := policy.NewGatewayObject(w.object)
	return index.RouteFacts(settings, namespace, route, index.GatewayObject(route.Kind, route.Ref))
}

func routeWrite(t *rapid.T) write {
	kinds := []string{"HTTPRoute", "HTTPRoute", "HTTPRoute", "Ingress", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "ListenerSet"}
	home := pick(t, "home", "infra/edge", "infra/public", "x/unknown")
	kind := pick(t, "kind", kinds...)
	w := write{operation: "CREATE", object: drawRoute(t, kind, "new/written", home), stored: drawGateways(t)}
	if pick(t, "update", false, false, true) {
		w.operation, w.old = "UPDATE", drawRoute(t, kind, "new/written", home)
		w.stored = append(w.stored, w.old)
	}
	for i, namespace := range []string{"old", "old", "third", "new", "infra"} {
		w.stored = append(w.stored, drawRoute(t, pick(t, "kind", slices.Concat([]string{kind, kind}, kinds)...), fmt.Sprintf("%s/stored-%d", namespace, i), home))
	}
	return w
}

func drawGateways(t *rapid.T) []client.Object {
	listeners := []string{"http HTTP 80", "https HTTPS 443 *.example.com", "tls TLS 443", "db TCP 5432"}
	public, old := gw.Gateway("infra/public", "envoy", listeners...), drawNamespace(t, "old")
	old.Labels["tier"] = pick(t, "tier", "web", "db")
	public.Spec.Listeners[0].AllowedRoutes = pick(t, "allowed", public.Spec.Listeners[0].AllowedRoutes, nil,
		selecting(metav1.LabelSelector{MatchLabels: map[string]string{"tier": "web"}}),
		selecting(metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "tier", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"db"}},
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{"new", "old"}},
		}}),
		&gatewayv1.AllowedRoutes{Namespaces: public.Spec.Listeners[0].AllowedRoutes.Namespaces, Kinds: []gatewayv1.RouteGroupKind{{Kind: "GRPCRoute"}}},
	)
	public.Spec.AllowedListeners = pick(t, "listener sets", public.Spec.AllowedListeners, nil)
	return []client.Object{
		old, drawNamespace(t, "new"), public, gw.Class("proxy", gw.TraefikController), gw.Gateway("infra/edge", "proxy", listeners...),
		gw.ListenerSet("old/set", pick(t, "root", "infra/public", "x/unknown"), "own HTTP 80 a.example.com"),
	}
}

func selecting(selector metav1.LabelSelector) *gatewayv1.AllowedRoutes {
	return &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromSelector), Selector: &selector}}
}

func drawRoute(t *rapid.T, kind, id, home string) client.Object {
	route := drawConsent(t, drawClaims(t, kind, id, home))
	if http, is := route.(*gatewayv1.HTTPRoute); is {
		rule := &http.Spec.Rules[0]
		rule.BackendRefs = pick(t, "backends", rule.BackendRefs, rule.BackendRefs, nil)
		if redirect := pick(t, "redirect", nil, &gatewayv1.HTTPRequestRedirectFilter{Scheme: new("https")}); rule.BackendRefs == nil && redirect != nil {
			rule.Filters = []gatewayv1.HTTPRouteFilter{{Type: gatewayv1.HTTPRouteFilterRequestRedirect, RequestRedirect: redirect}}
		}
	}
	return route
}

func drawClaims(t *rapid.T, kind, id, home string) client.Object {
	parents := pick(t, "parents", home, home, home+"#http", home+"#https", home+"#https set:old/set", "infra/public")
	hosts := pick(t, "hosts", "a.example.com", "a.example.com", "*.example.com", "", "b.a.example.com a-much-longer-name.example.com")
	switch kind {
	case "Ingress":
		host, _, _ := strings.Cut(hosts, " ")
		return gw.Ingress(id, pick(t, "class", "traefik", "", "nginx"), host, pick(t, "path", "/", "/api", "=/api/", "/ap", "/.well-known/acme-challenge/x"))
	case "ListenerSet":
		host, _, _ := strings.Cut(hosts, " ")
		return gw.ListenerSet(id, home, pick(t, "listener", "s HTTP 80 ", "s HTTPS 443 ", "s TCP 80 ")+host)
	case "GRPCRoute":
		return gw.GRPC(id, parents, hosts, pick(t, "call", "", "api", "api/v1", "/v1"))
	case "TLSRoute":
		return gw.TLS(id, parents, hosts)
	case "TCPRoute":
		return gw.TCP(id, parents)
	}
	var matches []string
	for range pick(t, "matches", 1, 2, 0) {
		path := pick(t, "path", "/", "/api", "/api/", "/api/v1", "=/api", "/apix", "~^/api/(a|b)", "~v1", "=/.well-known/acme-challenge/x")
		matches = append(matches, path+pick(t, "conditions", "", "", " POST", " X-A:1", " x-a:2 ?q=1"))
	}
	return gw.HTTP(id, parents, hosts, matches...)
}

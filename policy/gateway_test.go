package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/policy"
	gw "example.com/handover/test/gatewaytest"
)

const (
	public, edge = "infra/public", "infra/edge"
	shop         = "shop.example.com"
	acme         = "=/.well-known/acme-challenge/token"
)

// withGateways returns a cluster in which infra/edge and infra/edge2 are Traefik's, and the other Gateways are not.
func withGateways(t require.TestingT, settings string) *cluster {
	listeners := []string{"http HTTP 80", "https HTTPS 443", "tls TLS 443", "db TCP 5432", "cache TCP 6379", "dns UDP 5432"}
	return newCluster(t, settings).stores(
		gw.Class("proxy", gw.TraefikController), gw.Gateway(edge, "proxy", listeners...), gw.Gateway("infra/edge2", "proxy", listeners...),
		gw.Gateway(public, "envoy", listeners...), gw.Gateway("infra/private", "envoy", listeners...),
		gw.Gateway("infra/named", "envoy", "shop HTTP 80 "+shop, "rest HTTP 80 *.example.org"),
		gw.ListenerSet("b/own", public, "shop HTTP 80 "+shop),
	)
}

func (c *cluster) stores(objects ...metav1.Object) *cluster {
	for _, object := range objects {
		switch object := object.(type) {
		case *networkingv1.Ingress:
			c.has(object)
		case *corev1.Namespace:
			c.SetNamespace(policy.NewNamespace(object))
		default:
			c.SetGatewayObject(policy.NewGatewayObject(object))
		}
	}
	return c
}

// apply judges a route or an Ingress as a create, or as an update if the cluster has it.
func (c *cluster) apply(object metav1.Object) policy.Verdict {
	if object, ok := object.(*networkingv1.Ingress); ok {
		return c.write(object)
	}
	route := policy.NewGatewayObject(object)
	return c.judge(c.RouteFacts(c.settings, c.Namespace(route.Namespace), route, c.GatewayObject(route.Kind, route.Ref)))
}

// rulesOf names the rules that found more than a route that lies inside.
func rulesOf(verdict policy.Verdict) string {
	var rules []string
	for _, finding := range verdict.Findings {
		if !finding.Surrounds {
			rules = append(rules, string(finding.Rule))
		}
	}
	return strings.Join(slices.Compact(rules), " ")
}

const free, duplicateRoute, routeTakeover = "", "duplicate-route", "route-takeover"

func TestMatchesOnOneHost(t *testing.T) {
	for _, row := range []struct{ held, written, want, onTraefik string }{
		{"/api", "/api/", duplicateRoute, duplicateRoute},
		{"/api X-A:1 x-b:2 ?q=1", "/api ?q=1 X-B:2 x-a:1", duplicateRoute, duplicateRoute},
		{"/api x-a:1", "/api x-a:1 X-A:2", duplicateRoute, duplicateRoute},
		{"~/a.*", "~/a.*", duplicateRoute, duplicateRoute},
		{"/api", "/web", free, free},
		{"/api", "/apiv2", free, free},
		{"=/api", "=/api/", free, free},
		{"/api", "/api/v1", routeTakeover, routeTakeover},
		{"/api", "=/api", routeTakeover, routeTakeover},
		{"=/api", "/api", free, free},
		{"/api/v1", "/api", free, free},
		{"/api", "/", free, free},
		{"/api", "/api POST", routeTakeover, routeTakeover},
		{"/api", "/api x-a:1", routeTakeover, routeTakeover},
		{"/api", "/api ?q=1", routeTakeover, routeTakeover},
		{"/api x-a:1", "/api x-b:1", routeTakeover, routeTakeover},
		{"/api x-a:1", "/api x-a:2", free, free},
		{"/api GET", "/api/v1 POST", free, free},
		{"/api POST", "/api", free, free},
		{"/api/v1", "/api POST", free, routeTakeover},
		{"/api/v1", "/ POST", free, free},
		{"/api", "~/web", routeTakeover, routeTakeover},
		{"/api", "~^/web/(a|b)", free, free},
		{"/api", "~^/web|/api", routeTakeover, routeTakeover},
		{"/api", "~^/apx?", routeTakeover, routeTakeover},
		{"~^/api/v[0-9]", "/api", routeTakeover, routeTakeover},
		{"~^/api/v[0-9]", "/web", free, free},
		{"/web", acme, routeTakeover, routeTakeover},
	} {
		for gateway, want := range map[string]string{public: row.want, edge: row.onTraefik} {
			c := withGateways(t, "").stores(gw.HTTP("a/web", gateway, shop, row.held))
			assert.Equal(t, want, rulesOf(c.apply(gw.HTTP("b/web", gateway, shop, row.written))), "%s after %s on %s", row.written, row.held, gateway)
			assert.Empty(t, c.apply(gw.HTTP("a/canary", gateway, shop, row.written)).Findings, "a namespace may meet itself")
		}
	}
}

func TestWhereClaimsMeet(t *testing.T) {
	const joined = "sameDataPlane: [[Gateway/infra/public, Gateway/infra/private, IngressClass/nginx]]"
	for name, row := range map[string]struct {
		held, written  metav1.Object
		want, settings string
	}{
		"the default match":                 {held: gw.HTTP("a/w", public, shop), written: gw.HTTP("b/w", public, shop, "/"), want: duplicateRoute},
		"another host":                      {held: gw.HTTP("a/w", public, shop), written: gw.HTTP("b/w", public, "blog.example.com")},
		"another Gateway":                   {held: gw.HTTP("a/w", public, shop), written: gw.HTTP("b/w", "infra/private", shop)},
		"another port":                      {held: gw.HTTP("a/w", public+"#http", shop), written: gw.HTTP("b/w", public+"#https", shop)},
		"joined Gateways":                   {gw.HTTP("a/w", public, shop), gw.HTTP("b/w", "infra/private", shop), duplicateRoute, joined},
		"a merged class":                    {gw.HTTP("a/w", public, shop), gw.HTTP("b/w", "infra/private", shop), duplicateRoute, "sameDataPlane: [[GatewayClass/envoy]]"},
		"Traefik's Gateways":                {held: gw.HTTP("a/w", edge, shop), written: gw.HTTP("b/w", "infra/edge2", shop), want: duplicateRoute},
		"through a ListenerSet":             {held: gw.HTTP("a/w", public, shop), written: gw.HTTP("b/w", "set:b/own", ""), want: duplicateRoute},
		"the listener's host":               {held: gw.HTTP("a/w", "infra/named", ""), written: gw.HTTP("b/w", "infra/named", "*.com"), want: duplicateRoute},
		"a host that no listener has":       {held: gw.HTTP("a/w", "infra/named", "a.test"), written: gw.HTTP("b/w", "infra/named", "a.test")},
		"an unknown Gateway":                {held: gw.HTTP("a/w", "x/y#web", shop), written: gw.HTTP("b/w", "x/y", shop), want: duplicateRoute},
		"other sections of it":              {held: gw.HTTP("a/w", "x/y#web", shop), written: gw.HTTP("b/w", "x/y#admin", shop)},
		"deep under a wildcard":             {held: gw.HTTP("a/w", public, "*.com", "/api"), written: gw.HTTP("b/w", public, shop), want: routeTakeover},
		"the wildcard's own domain":         {held: gw.HTTP("a/w", public, "*.example.com"), written: gw.HTTP("b/w", public, "example.com")},
		"a wildcard above":                  {held: gw.HTTP("a/w", public, shop), written: gw.HTTP("b/w", public, "*.example.com")},
		"no host and a longer path":         {held: gw.HTTP("a/w", public, shop), written: gw.HTTP("b/w", public, "", "/login"), want: routeTakeover},
		"no host and the same path":         {held: gw.HTTP("a/w", public, shop), written: gw.HTTP("b/w", public, "")},
		"host scope":                        {gw.HTTP("a/w", public, shop, "/a"), gw.HTTP("b/w", public, shop, "/b"), duplicateRoute, "ingressScope: host"},
		"gRPC beside HTTP":                  {held: gw.HTTP("a/w", public, shop, "/a"), written: gw.GRPC("b/w", public, "*.example.com", "pkg.Cart"), want: duplicateRoute},
		"one gRPC service":                  {held: gw.GRPC("a/w", public, shop, "pkg.Cart"), written: gw.GRPC("b/w", public, shop, "pkg.Cart"), want: duplicateRoute},
		"a method of it":                    {held: gw.GRPC("a/w", public, shop, "pkg.Cart"), written: gw.GRPC("b/w", public, shop, "pkg.Cart/Pay"), want: routeTakeover},
		"another gRPC service":              {held: gw.GRPC("a/w", public, shop, "pkg.Cart"), written: gw.GRPC("b/w", public, shop, "pkg.Carts")},
		"one SNI":                           {held: gw.TLS("a/w", public, shop), written: gw.TLS("b/w", public, shop), want: duplicateRoute},
		"an SNI under a wildcard":           {held: gw.TLS("a/w", public, "*.example.com"), written: gw.TLS("b/w", public, shop), want: routeTakeover},
		"the SNI of an HTTPS route":         {held: gw.HTTP("a/w", public, shop, "/a"), written: gw.TLS("b/w", public, shop), want: duplicateRoute},
		"the SNI of a plain HTTP route":     {held: gw.HTTP("a/w", public+"#http", shop), written: gw.TLS("b/w", public, shop)},
		"one TCP listener":                  {held: gw.TCP("a/w", public+"#db"), written: gw.TCP("b/w", public), want: duplicateRoute},
		"another TCP listener":              {held: gw.TCP("a/w", public+"#db"), written: gw.TCP("b/w", public+"#cache")},
		"UDP on the port of TCP":            {held: gw.TCP("a/w", public), written: gw.UDP("b/w", public)},
		"one UDP listener":                  {held: gw.UDP("a/w", public), written: gw.UDP("b/w", public), want: duplicateRoute},
		"a route after an Ingress":          {held: gw.Ingress("a/w", "traefik", shop, "/"), written: gw.HTTP("b/w", edge, shop), want: duplicateRoute},
		"an Ingress after a route":          {held: gw.HTTP("a/w", edge, shop, "/a"), written: gw.Ingress("b/w", "", shop, "=/a/"), want: duplicateRoute},
		"an Ingress elsewhere":              {held: gw.Ingress("a/w", "nginx", shop, "/"), written: gw.HTTP("b/w", edge, shop)},
		"a joined Ingress":                  {gw.Ingress("a/w", "nginx", shop, "/"), gw.HTTP("b/w", public, shop), duplicateRoute, joined},
		"two installations of Traefik":      {gw.Ingress("a/w", "traefik", shop, "/"), gw.HTTP("b/w", edge, shop), free, "sameDataPlane: [[IngressClass/traefik], [GatewayClass/proxy]]"},
		"a route outranks a longer Ingress": {held: gw.Ingress("a/w", "traefik", shop, "/api/v1"), written: gw.HTTP("b/w", edge, shop, "/api"), want: routeTakeover},
		"an Ingress's prefix by character":  {held: gw.Ingress("a/w", "traefik", shop, "/api"), written: gw.HTTP("b/w", edge, shop, "/apiv2"), want: routeTakeover},
		"an Ingress behind a route":         {held: gw.HTTP("a/w", edge, shop, "/api"), written: gw.Ingress("b/w", "traefik", shop, "/")},
		"the Gateway's own solver":          {held: gw.HTTP("a/w", public, shop), written: gw.HTTP("infra/solver", public, shop, acme)},
		"a solver on a Gateway of its own":  {gw.HTTP("a/w", "x/y", shop), gw.HTTP("infra/solver", public, shop, acme), routeTakeover, "sameDataPlane: [[Gateway/x/y, Gateway/infra/public]]"},
	} {
		assert.Equal(t, row.want, rulesOf(withGateways(t, row.settings).stores(row.held).apply(row.written)), name)
	}
}

func TestWhatARouteIsTold(t *testing.T) {
	holder := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "a", Annotations: map[string]string{policy.AnnotationContact: "shop@example.com"}}}
	c := withGateways(t, "").stores(holder, gw.HTTP("a/web", edge, shop), gw.TCP("a/db", edge+"#db"))
	for want, written := range map[string]metav1.Object{
		`duplicate-route: shop.example.com/ on Gateway infra/edge is already served by HTTPRoute a/web.
Use another host or path, or ask its owner (shop@example.com).
If it is yours and is moving here: handover plan web --from a --to b`: gw.HTTP("b/web", edge, shop),
		`duplicate-route: shop.example.com/ (class traefik) is already served by HTTPRoute a/web on Gateway infra/edge, on the same data plane.
Use another host or path, or ask its owner (shop@example.com).
If it is yours and is moving here: handover plan web --from a --to b`: gw.Ingress("b/web", "traefik", shop, "/"),
		`duplicate-route: TCP port 5432 on Gateway infra/edge is already served by TCPRoute a/db.
Use another listener, or ask its owner (shop@example.com).
If it is yours and is moving here: handover plan db --from a --to b`: gw.TCP("b/db", edge),
		`route-takeover: shop.example.com/pay (exact) with header x-a=1, method POST on Gateway infra/edge could take traffic from shop.example.com/ of HTTPRoute a/web.
Use a host or path outside it, or ask its owner (shop@example.com).
Its owner can agree with: kubectl annotate --overwrite httproute web -n a policy.example.com/share-with=b`: gw.HTTP("b/web", edge, shop, "=/pay POST X-A:1"),
	} {
		findings := c.apply(written).With(policy.EffectDeny)
		require.Len(t, findings, 1, want)
		assert.Equal(t, want, findings[0].String())
	}
}

func TestRulesOnRoutesCanOnlyWarn(t *testing.T) {
	verdict := newCluster(t, "rules: {duplicate-route: warn, route-takeover: warn}").stores(gw.HTTP("a/web", public, shop)).apply(gw.HTTP("b/web", public, shop, "/", "/login"))
	assert.Len(t, verdict.With(policy.EffectWarn), 2)
	assert.False(t, verdict.Denied())
}

func TestOnlyAddedClaimsAreJudged(t *testing.T) {
	c := withGateways(t, "").stores(gw.HTTP("a/web", public+"#http", shop), gw.HTTP("a/tls", public+"#https", shop, "/pay"), gw.HTTP("b/web", public+"#http", shop))
	assert.Empty(t, c.apply(gw.HTTP("b/web", public+"#http", shop+" blog.example.com", "/")).Findings)
	assert.Equal(t, routeTakeover, rulesOf(c.apply(gw.HTTP("b/web", public+"#https", shop, "/pay/now"))))
}

func TestAMovesExceptionNeedNotNameWhoeverHoldsTheRestOfTheHost(t *testing.T) {
	for _, moving := range [][2]metav1.Object{
		{gw.HTTP("a/api", edge, shop, "/api"), gw.HTTP("b/api", edge, shop, "/api")},
		{gw.Ingress("a/api", "traefik", shop, "/api"), gw.Ingress("b/api", "traefik", shop, "/api")},
	} {
		c := withGateways(t, "").stores(gw.HTTP("third/root", edge, shop), moving[0])
		c.SetNamespace(excepted("b", terms{"expires": "2030-01-02T13:00:00Z", "reason": "move", "peers": "a", "paths": shop + "/api"}))
		verdict := c.apply(moving[1])
		require.Len(t, verdict.Findings, 1, said(verdict))
		assert.Equal(t, policy.EffectExcepted, verdict.Findings[0].Effect)
		assert.True(t, c.apply(gw.HTTP("b/pay", edge, shop, "/pay")).Denied())
		c.now = c.now.AddDate(0, 0, 1)
		assert.True(t, c.apply(moving[1]).Denied())
	}
}

func TestARouteHoldsOnlyWhatAListenerAdmits(t *testing.T) {
	labelled := func(name, value string) *corev1.Namespace { return labelled(name, map[string]string{"public": value}) }
	gateway := gw.Gateway(public, "envoy", "http HTTP 80")
	gateway.Spec.Listeners[0].AllowedRoutes.Namespaces = &gatewayv1.RouteNamespaces{
		From: new(gatewayv1.NamespacesFromSelector), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"public": "yes"}},
	}
	c, written := withGateways(t, "").stores(gw.HTTP("a/web", public, shop), gateway, labelled("a", "no"), labelled("b", "yes")), gw.HTTP("b/web", public, shop)
	assert.Equal(t, free, rulesOf(c.apply(written)))
	assert.Equal(t, duplicateRoute, rulesOf(c.stores(labelled("a", "yes")).apply(written)))
	gateway.Spec.Listeners[0].AllowedRoutes = nil
	assert.Equal(t, free, rulesOf(c.stores(gateway).apply(written)))

	mesh := func(id string) *gatewayv1.HTTPRoute {
		route := gw.HTTP(id, "a/web", shop)
		route.Spec.ParentRefs[0].Group, route.Spec.ParentRefs[0].Kind = new(gatewayv1.Group("")), new(gatewayv1.Kind("Service"))
		return route
	}
	assert.Equal(t, free, rulesOf(c.stores(mesh("a/mesh")).apply(mesh("b/mesh"))))
}

func TestACrowdHidesNothing(t *testing.T) {
	c := withGateways(t, "")
	for i := range 500 {
		c.stores(gw.HTTP(fmt.Sprintf("n%d/preview", i), public, shop, fmt.Sprint("/ x-env:", i)))
	}
	assert.Empty(t, c.apply(gw.HTTP("b/preview", public, shop, "/ x-env:new")).Findings)
	assert.Equal(t, duplicateRoute, rulesOf(c.apply(gw.HTTP("b/preview", public, shop, "/ x-env:499"))))
	assert.Contains(t, said(c.apply(gw.HTTP("b/all", public, shop, "/login"))),
		"deny route-takeover: this write meets too many routes of other namespaces for all to be compared.")
}

func TestAWideRouteIsFoundAndForgotten(t *testing.T) {
	var hosts, paths []string
	for i := range 16 {
		hosts, paths = append(hosts, fmt.Sprintf("h%d.example.com", i)), append(paths, fmt.Sprint("/p", i))
	}
	c, written := withGateways(t, "").stores(gw.HTTP("a/wide", public, strings.Join(hosts, " "), paths...)), gw.HTTP("b/web", public, hosts[9], "/p7")
	assert.Equal(t, duplicateRoute, rulesOf(c.apply(written)))
	c.DeleteGatewayObject("HTTPRoute", policy.Ref{Namespace: "a", Name: "wide"})
	assert.Equal(t, free, rulesOf(c.apply(written)))
}

func TestSameDataPlaneNamesTheKind(t *testing.T) {
	_, err := policy.ParseSettings([]byte("sameDataPlane: [[infra/public]]"))
	assert.EqualError(t, err, `sameDataPlane has "infra/public"; use Gateway/<namespace>/<name>, GatewayClass/<name> or IngressClass/<name>`)
}

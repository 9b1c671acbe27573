package preflight_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/preflight"
)

const toAuth = "backendRefs: [{name: auth, port: 80}]"

// attachedRoute has a Gateway for its parent, and so moves.
func attachedRoute(where, rules string) string {
	return object("gateway.networking.k8s.io/v1", "HTTPRoute", where, "spec: {parentRefs: [{name: edge, namespace: $OTHER}], hostnames: [$APP.example.com], rules: ["+rules+"]}")
}

func securityPolicy(where, spec string) string {
	return object("gateway.envoyproxy.io/v1alpha1", "SecurityPolicy", where, "spec: {"+spec+"}")
}

func onRoute(name string) string {
	return "targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: " + name + "}]"
}

var gatewayScenarios = []scenario{
	{"gateway-route", "a filter", []step{
		{apply: attachedRoute("$FROM/login", "{"+toAuth+"}")},
		{
			apply: attachedRoute("$FROM/login", "{filters: [{type: ExtensionRef, extensionRef: {group: traefik.io, kind: Middleware, name: limit}}], "+toAuth+"}"),
			want:  "blocker Middleware/$FROM/limit: HTTPRoute $FROM/login has the filter Middleware limit, which $TO lacks.",
		},
		{apply: object("traefik.io/v1alpha1", "Middleware", "$TO/limit", "spec: {}")},
	}},
	{"guard", "a policy on a route that is split", []step{
		{apply: attachedRoute("$FROM/site labels: {team: a}", "{matches: [{path: {value: /login}}], "+toAuth+"}, {backendRefs: [{name: web, port: 80}]}") + securityPolicy("$FROM/sso", onRoute("other"))},
		{apply: securityPolicy("$FROM/sso", onRoute("site")), want: "blocker SecurityPolicy/$FROM/sso: SecurityPolicy $FROM/sso applies to HTTPRoute $FROM/site, and nothing like it would in $TO."},
		{apply: securityPolicy("$TO/sso", onRoute("site")), want: "blocker SecurityPolicy/$FROM/sso: …"},
		{apply: securityPolicy("$TO/sso", onRoute("site-auth"))},
		{apply: securityPolicy("$TO/sso", "targetSelectors: [{kind: HTTPRoute, matchLabels: {team: a}}]")},
	}},
	{"gateway-route", "NGINX Gateway Fabric", []step{
		{
			apply: attachedRoute("$FROM/login", "{"+toAuth+"}") +
				object("gateway.nginx.org/v1alpha1", "ClientSettingsPolicy", "$FROM/size", "spec: {targetRef: {kind: HTTPRoute, name: login}}") +
				object("gateway.nginx.org/v1alpha1", "ClientSettingsPolicy", "$TO/size", "spec: {targetRef: {kind: HTTPRoute, name: login}}"),
			want: "blocker ClientSettingsPolicy/$FROM/size: ClientSettingsPolicy $FROM/size applies to HTTPRoute $FROM/login.",
		},
		{apply: object("gateway.nginx.org/v1alpha1", "ClientSettingsPolicy", "$FROM/size", "spec: {targetRef: {kind: Gateway, name: edge}}")},
	}},
	{"consumers", "a route that moves is none", []step{
		{apply: attachedRoute("$FROM/login", "{"+toAuth+"}")},
		{apply: httpRoute("$FROM/mesh", toAuth), want: "warning: The old name or address is in 1 object: HTTPRoute $FROM/mesh."},
	}},
	{"flux", "only the route is synced", []step{{
		apply: attachedRoute("$FROM/login labels: {kustomize.toolkit.fluxcd.io/name: routes, kustomize.toolkit.fluxcd.io/namespace: $OTHER}", "{"+toAuth+"}"),
		want:  "blocker Kustomization/$OTHER/routes: …",
	}}},
}

func TestTheChartsRolesCanMoveARouteAndRollItBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	roles, err := c.RenderChart(t.Context(), "", "--show-only", "templates/role-mover.yaml")
	require.NoError(t, err)
	for _, role := range roles {
		require.NoError(t, client.IgnoreAlreadyExists(c.Client.Create(t.Context(), role)))
	}
	w.apply(deployment("replicas: 1", "", "") + attachedRoute("$FROM/login", "{backendRefs: [{name: auth, port: 80, weight: 3}, {name: web, port: 80}]}") +
		object("gateway.networking.k8s.io/v1", "Gateway", "$OTHER/edge", "spec: {gatewayClassName: any, listeners: [{name: web, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}"))
	user := w.mover("handover-planner", "handover-mover")
	objects := func(namespace string) string {
		return c.Kubectl(t.Context(), "", "get", "httproutes,referencegrants", "--namespace", namespace, "-o", "jsonpath={.items[*].kind} {.items[*].spec.rules[*].backendRefs[*].weight}").Stdout
	}
	require.Empty(t, preflight.Blocking(w.plan(user).Findings))

	quickly := []string{"--yes", "--settle", "0s", "--drain", "0s"}
	require.NoError(t, w.handover(user, "move", append(quickly, "--to", w.to, "--soak", "0s")...).Err)
	assert.Equal(t, []string{"ReferenceGrant ", "HTTPRoute 3 1"}, []string{objects(w.from), objects(w.to)})
	require.NoError(t, w.handover(user, "rollback", quickly...).Err)
	assert.Equal(t, []string{"HTTPRoute 3 1", " "}, []string{objects(w.from), objects(w.to)})
}

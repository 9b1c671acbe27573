package preflight_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/preflight"
)

func widget(where, spec string) string {
	return object("example.com/v1", "Widget", where, "spec: {"+spec+"}")
}

func ingressRoute(where, service string) string {
	return object("traefik.io/v1alpha1", "IngressRoute", where, "spec: {entryPoints: [auth], routes: [{services: [{"+service+"}]}]}")
}

func albIngress(backend string) string {
	const action = `'{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"auth","servicePort":"80"}]}}'`
	return object("networking.k8s.io/v1", "Ingress", "$FROM/alb annotations: {alb.ingress.kubernetes.io/actions.weighted: "+action+"}",
		"spec: {defaultBackend: {service: {name: "+backend+", port: {name: use-annotation}}}}")
}

var referenceScenarios = []scenario{
	{"reference", "what the moving objects name", []step{
		{apply: widget("$FROM/guard", "") + widget("$FROM/auth labels: {app: auth}", "") + configMap("$FROM/flags", "") + secret("$FROM/token", "key: hunter2")},
		{
			apply: ingress("$FROM/auth annotations: {example.com/guards: 'other, guard'}", "") +
				deployment("", "", "args: [--flags, flags], env: [{name: TOKEN_SECRET, value: token}, {name: APP, value: auth}]"),
			want: "warning ConfigMap/$FROM/flags: ConfigMap $FROM/flags stays behind, and is named by Deployment/auth (spec.template.spec.containers[0].args).\n" +
				"warning Secret/$FROM/token: Secret $FROM/token stays behind, and is named by Deployment/auth (spec.template.spec.containers[0].env[0].value).\n" +
				"warning Widget/$FROM/guard: Widget $FROM/guard stays behind, and is named by Ingress/auth (metadata.annotations.example.com/guards).",
		},
		{apply: widget("$TO/guard", "") + configMap("$TO/flags", "") + secret("$TO/token", "")},
	}},
	{"reference", "what names, selects or belongs to them", []step{
		{apply: widget("$FROM/a", "targetRef: {kind: StatefulSet, name: auth}") + widget("$FROM/b", "selector: {matchLabels: {app: other}}") + widget("$OTHER/c", "service: auth")},
		{
			apply: widget("$FROM/a", "targetRef: {kind: Deployment, name: auth}") + widget("$FROM/b", "selector: {matchLabels: {app: $APP}}") + widget("$FROM/d", "url: 'http://bob:hunter2@auth/'"),
			do:    ownedBy("apps/v1", "Deployment", "auth", true, widget, "c", ""),
			want: "warning Widget/$FROM/a: Widget $FROM/a stays behind, and names Deployment/auth (spec.targetRef.name).\n" +
				"warning Widget/$FROM/b: Widget $FROM/b stays behind, and selects Deployment/auth (spec.selector).\n" +
				"warning Widget/$FROM/c: Widget $FROM/c stays behind, and is owned by Deployment/auth (metadata.ownerReferences).\n" +
				"warning Widget/$FROM/d: Widget $FROM/d stays behind, and names Service/auth (spec.url).",
		},
	}},
	{"reference", "nothing that another check explains", []step{{
		apply: secret("$FROM/keys", "") + service("$FROM/db", "ports: [{port: 1}]") + object("v1", "PersistentVolumeClaim", "$FROM/data", claimSpec) +
			deployment("", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]", "args: ['db:1'], "+usesSecret) +
			caller("CronJob", "$FROM/report", "env: [{name: AUTH_SERVICE, value: auth}], "+usesSecret) + networkPolicy("$FROM/auth", authPods) +
			monitor("PodMonitor", "$FROM/auth", "$APP", "") + object("keda.sh/v1alpha1", "ScaledObject", "$FROM/auth", scalesAuth) + ingressRoute("$FROM/auth", "name: auth"),
	}}},
}

var customRouteScenarios = []scenario{
	{"custom-route", "controllers' own kinds", []step{
		{apply: ingressRoute("$OTHER/login", "name: auth") + ingressRoute("$FROM/login", "name: auth, kind: TraefikService") + albIngress("other") +
			object("elbv2.k8s.aws/v1beta1", "TargetGroupBinding", "$FROM/k8s-auth labels: {ingress.k8s.aws/stack: shared}", "spec: {serviceRef: {name: auth}}")},
		{
			apply: ingressRoute("$OTHER/login", "name: auth, namespace: $FROM") + albIngress("weighted") +
				object("projectcontour.io/v1", "HTTPProxy", "$FROM/login", "spec: {tcpproxy: {services: [{name: auth}]}}") +
				object("route.openshift.io/v1", "Route", "$FROM/login", "spec: {to: {kind: Service, name: auth}}") +
				object("elbv2.k8s.aws/v1beta1", "TargetGroupBinding", "$FROM/login", "spec: {serviceRef: {name: auth}}"),
			want: "blocker HTTPProxy/$FROM/login: HTTPProxy $FROM/login points at the Service, in spec.tcpproxy.services.\n" +
				"blocker Ingress/$FROM/alb: Ingress $FROM/alb points at the Service, in annotation alb.ingress.kubernetes.io/actions.weighted.\n" +
				"blocker IngressRoute/$OTHER/login: … in spec.routes.services.\nblocker Route/$FROM/login: … in spec.to.\nblocker TargetGroupBinding/$FROM/login: … in spec.serviceRef.",
		},
		{bridge: true},
	}},
}

func TestAnyKindThatNamesTheServiceKeepsItsAlias(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(deployment("replicas: 1", "", "") + widget("$FROM/scaler", "targetRef: {kind: Deployment, name: auth}") + widget("$FROM/front", "upstreams: [{service: auth}]") +
		widget("$FROM/probe", "target: 'https://bob:hunter2@auth.$FROM/'"))
	plan := w.handover(c.Access, "plan", "--to", w.to, "--verbose")
	require.NoError(t, plan.Err)
	assert.Contains(t, plan.Stdout, preflight.Limits)
	require.NoError(t, w.move().Err)

	w.apply(ingressRoute("$FROM/login", "name: auth") + albIngress("weighted"))
	report, result := w.consumers(c.Access)
	var found []string
	for _, consumer := range report.Consumers {
		found = append(found, consumer.Object+" "+string(consumer.Spelling))
	}
	assert.Equal(t, []string{"Ingress/alb backend", "IngressRoute/login backend", "Widget/front bare", "Widget/probe qualified"}, found)
	assert.NotContains(t, plan.Stdout+result.Stdout, "hunter2")

	w.paste("kubectl delete ingress/alb ingressroute/login widget/probe --namespace $FROM")
	w.apply(widget("$FROM/front", "routes: [{to: auth}]"))
	assert.Contains(t, w.handover(c.Access, "cleanup", "--remove-alias", "--yes").Stderr, "1 consumer, such as Widget/front")
	w.paste("kubectl delete widget/front --namespace $FROM")
	require.NoError(t, w.handover(c.Access, "cleanup", "--remove-alias", "--yes").Err)
}

func TestAnotherMovesIdleDeploymentIsNoConsumer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(configMap("$FROM/shop", "url: 'http://auth.$FROM'") + service("$FROM/shop", "selector: {app: caller}, ports: [{port: 80}]") +
		caller("Deployment", "$FROM/shop", "args: ['http://auth.$FROM'], envFrom: [{configMapRef: {name: shop}}]"))
	callers := func() (places []string) {
		report, _ := w.consumers(c.Access)
		for _, consumer := range report.Consumers {
			places = append(places, consumer.Namespace+" "+consumer.Object)
		}
		return places
	}
	in := func(namespace string) []string {
		return []string{namespace + " ConfigMap/shop", namespace + " Deployment/shop"}
	}
	w.paste("handover move shop --from $FROM --to $TO --yes --soak 0s --settle 0s --drain 0s")
	w.runningPods(w.from, 0)
	assert.Equal(t, in(w.to), callers())

	w.paste("handover rollback shop --from $FROM --yes --settle 0s --drain 0s")
	w.runningPods(w.to, 0)
	assert.Equal(t, in(w.from), callers())

	// The journal alone proves nothing.
	w.paste("kubectl scale deployment shop --namespace $TO --replicas 1")
	assert.Equal(t, append(in(w.from), in(w.to)...), callers())
}

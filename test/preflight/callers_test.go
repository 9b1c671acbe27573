package preflight_test

import (
	"fmt"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

var callerScenarios = []scenario{
	{"external-address", "a load balancer and its node port", []step{
		{},
		{
			apply: service("$FROM/auth", "type: LoadBalancer, "+authSpec),
			want:  "blocker: Service $FROM/auth holds node port …/TCP and load balancer (pending).",
		},
		{bridge: true},
	}},
	{"load-balancer", "an ALB", []step{
		{apply: ingress("$FROM/auth annotations: {alb.ingress.kubernetes.io/group.name: shared}", "ingressClassName: alb")},
		{apply: ingress("$FROM/auth", "ingressClassName: alb"), want: "warning Ingress/$FROM/auth: Ingress $FROM/auth has a load balancer of its own."},
	}},
	{"gateway-route", "an HTTPRoute", []step{
		{apply: httpRoute("$OTHER/login", "backendRefs: [{name: auth, port: 80}]")},
		{
			apply: httpRoute("$FROM/login", "backendRefs: [{name: auth, port: 80}]") +
				httpRoute("$OTHER/login", "filters: [{type: RequestMirror, requestMirror: {backendRef: {name: auth, namespace: $FROM, port: 80}}}]"),
			want: "blocker HTTPRoute/$FROM/login: HTTPRoute $FROM/login points at the Service, and does not move with it.\nblocker HTTPRoute/$OTHER/login: …",
		},
		{bridge: true},
	}},
	{"consumers", "a ConfigMap", []step{
		{apply: ingress("$FROM/auth", "") + configMap("$OTHER/shop", "url: 'http://auth.$TO'")},
		{apply: configMap("$OTHER/shop", "url: 'http://auth.$FROM'"), want: "warning: The old name or address is in 1 object: ConfigMap $OTHER/shop."},
	}},
	{"consumers", "the Service that a rollback left", []step{
		{apply: service("$TO/auth", "type: ExternalName, externalName: auth.$FROM.svc.cluster.local"), want: "warning: … Service $TO/auth."},
		{do: func(w *world) {
			stopsFirst()(w)
			w.paste("kubectl annotate service auth --namespace $TO policy.example.com/move-created-by=$FROM/auth")
		}},
	}},
	{"pod-address", "a ConfigMap", []step{
		{apply: deployment("replicas: 1", "", "") + configMap("$OTHER/shop", "url: 'http://auth.$FROM'"), do: func(w *world) {
			p := w.runningPods(w.from, 1)[0]
			w.paste("kubectl annotate pod --namespace $FROM " + p.Name + " cni.projectcalico.org/podIP=" + p.Status.PodIP + "/32")
		}},
		{
			do: func(w *world) {
				w.apply(configMap("$OTHER/shop", "upstream: '"+w.runningPods(w.from, 1)[0].Status.PodIP+":80'"))
			},
			want: "warning: The address of a Pod is in ConfigMap $OTHER/shop (…).",
		},
	}},
	{"service-variables", "neighbours", []step{
		{apply: pod("$FROM/unlinked", "enableServiceLinks: false", "") + pod("$OTHER/far", "", "") + deployment("replicas: 1", "", ""), do: pods(2)},
		{
			apply: pod("$FROM/maybe", "", "") + pod("$FROM/surely", "", "args: ['$(AUTH_SERVICE_HOST)']"),
			want:  "warning: These pods in $FROM name AUTH_SERVICE_HOST or its like: surely.",
		},
		{bridge: true},
	}},
	{"certificate-names", "a serving certificate", []step{
		{apply: deployment("", "", usesSecret), do: serving("$FROM/keys", "auth.example.com")},
		{
			do:   serving("$FROM/keys", "auth.$FROM.svc"),
			want: "warning Secret/$FROM/keys: The certificate that the new pods would serve, from Secret $FROM/keys, lacks auth.$TO.svc.",
		},
		{do: serving("$TO/keys", "*.$TO.svc"), want: "warning …, from Secret $TO/keys, lacks auth.$FROM.svc."},
		{apply: certificate("$TO/keys", "auth.$FROM.svc, auth.$TO.svc")},
	}},
	{"sibling", "a bare name", []step{
		{apply: service("$FROM/db", "ports: [{port: 5432}]") + deployment("", "", "env: [{name: DB_HOST, value: db.$FROM}, {name: ROLE, value: db}]")},
		{
			apply: secret("$FROM/keys", "dsn: 'postgres://bob:hunter2@db/users'") + deployment("", "", "env: [{name: DB_HOST, value: db}], "+usesSecret),
			want:  "blocker Service/$FROM/db: The pods call Service $FROM/db without its namespace, in Deployment/auth (container main, env DB_HOST) and Secret/keys (key dsn).",
		},
		{apply: service("$TO/db", "type: ExternalName, externalName: db.$FROM.svc.cluster.local")},
		{toNew: true, want: "blocker Service/$FROM/db: …"},
		{apply: deployment("", "", "args: ['$(DB_SERVICE_HOST)']"), want: "blocker Service/$FROM/db: … in Deployment/auth (container main, command)."},
	}},
	{"sibling", "a URL's scheme", []step{
		{apply: service("$FROM/postgresql", "ports: [{port: 5432}]") + deployment("", "", "env: [{name: DB_URI, value: 'postgresql://postgresql@db.example.com:5432/postgresql'}]")},
		{apply: deployment("", "", "env: [{name: DB_URI, value: 'postgresql://postgresql:5432'}]"), want: "blocker Service/$FROM/postgresql: …"},
	}},
	{"consumers", "a URL's scheme", []step{
		{apply: configMap("$FROM/client", "url: 'jdbc:auth://db.example.com/auth'")},
		{apply: configMap("$FROM/client", "url: 'jdbc:auth://auth/auth'"), want: "warning…"},
	}},
	{"sibling", "a namesake in the target", []step{
		{
			apply: service("$FROM/db", "ports: [{port: 5432}]") + service("$TO/db", "ports: [{port: 5432}]") + deployment("", "", "args: ['db:5432']"),
			want:  "blocker Service/$FROM/db: …",
		},
		{apply: service("$FROM/db annotations: {policy.example.com/moving-to: $TO/db}", "ports: [{port: 5432}]")},
		{apply: service("$FROM/db annotations: {policy.example.com/moving-to: $TO}", "ports: [{port: 5432}]")},
		{
			apply: service("$TO/db annotations: {policy.example.com/moved-from: $FROM/db}", "selector: {app: db}, ports: [{port: 5432}]"),
			want:  "blocker Service/$FROM/db: …",
		},
	}},
	{"sibling", "an alias of something else in the target", []step{{
		apply: service("$FROM/db", "ports: [{port: 5432}]") + service("$TO/db", "type: ExternalName, externalName: db.example.com") + deployment("", "", "args: ['db:5432']"),
		want:  "blocker Service/$FROM/db: …",
	}}},
	{"service-export", "an export", []step{
		{apply: serviceExport("$FROM/other")},
		{
			apply: serviceExport("$FROM/auth"),
			want:  "blocker ServiceExport/$FROM/auth: ServiceExport $FROM/auth offers the Service to other clusters as auth.$FROM.svc.clusterset.local.",
		},
		{bridge: true, want: "warning ServiceExport/$FROM/auth: …"},
		{bridge: true, apply: serviceExport("$TO/auth")},
	}},
	{"service-export", "an import", []step{
		{
			apply: serviceImport("$FROM/auth"),
			want:  "warning ServiceImport/$FROM/auth: ServiceImport $FROM/auth merges every cluster's export into auth.$FROM.svc.clusterset.local.",
		},
		{apply: serviceImport("$TO/auth")},
	}},
}

func configMap(where, data string) string {
	return object("v1", "ConfigMap", where, "data: {"+data+"}")
}

func httpRoute(where, rule string) string {
	return object("gateway.networking.k8s.io/v1", "HTTPRoute", where, "spec: {rules: [{"+rule+"}]}")
}

func serviceExport(where string) string {
	return object("multicluster.x-k8s.io/v1alpha1", "ServiceExport", where, "")
}

func serviceImport(where string) string {
	return object("multicluster.x-k8s.io/v1alpha1", "ServiceImport", where, "spec: {type: ClusterSetIP, ports: [{port: 80}]}")
}

func serving(where, host string) func(*world) {
	return func(w *world) {
		chain, _, err := cert.GenerateSelfSignedCertKey("serving", nil, []string{w.names.Replace(host)})
		require.NoError(w, err)
		w.apply(secret(where, fmt.Sprintf("tls.crt: %q", chain)))
	}
}

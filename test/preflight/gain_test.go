package preflight_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

func otherDeployment(where, app, pod string) string {
	return object("apps/v1", "Deployment", where, "spec: {replicas: 0, selector: {matchLabels: {app: "+app+"}}, template: {metadata: {labels: {app: "+app+"}}, spec: {"+pod+"}}}")
}

// issued stores a certificate for localhost.
func issued(where string, by *cluster.Authority, withKey bool) func(*world) {
	return func(w *world) {
		chain, key, err := by.Issue("localhost")
		require.NoError(w, err)
		if !withKey {
			key = nil
		}
		w.apply(secret(where, fmt.Sprintf("tls.crt: %q, tls.key: %q, ca.crt: %q", chain, key, by.PEM)))
	}
}

var authority, _ = cluster.NewAuthority("example") // A test that uses it fails on nil.

const runsAuth = "containers: [{name: main, image: 'example.com/auth:2'}]"

var gainScenarios = []scenario{
	{"rbac-gain", "a stronger account in the target", []step{
		{apply: ownAccount + reader("$FROM", "configmaps") + reader("$TO", "configmaps")},
		{
			apply: reader("$TO", "configmaps, secrets"),
			want:  "blocker RoleBinding/$TO/read: RoleBinding $TO/read lets ServiceAccount $TO/auth do what $FROM/auth may not: get secrets.",
		},
		{apply: binding("RoleBinding", "$FROM/admin", "cluster-admin", "{kind: ServiceAccount, name: auth}")},
		// Rights in its own namespace are none in a third.
		{apply: binding("RoleBinding", "$OTHER/view", "view", "{kind: Group, name: 'system:serviceaccounts:$TO'}"), want: "blocker RoleBinding/$OTHER/view: …"},
		{apply: binding("RoleBinding", "$OTHER/all", "edit", "{kind: Group, name: 'system:serviceaccounts'}")},
	}},
	{"rbac-gain", "the default account, and one that a token names", []step{
		{apply: binding("RoleBinding", "$TO/deploy", "edit", "{kind: ServiceAccount, name: deployer}") + object("v1", "ServiceAccount", "$FROM/deployer", "")},
		{
			apply: object("v1", "Secret", "$FROM/keys annotations: {kubernetes.io/service-account.name: deployer}", "type: kubernetes.io/service-account-token") + deployment("", "", usesSecret),
			want:  "blocker RoleBinding/$TO/deploy: …ServiceAccount $TO/deployer do what $FROM/deployer may not: …",
		},
		{apply: deployment("", "", "") + binding("RoleBinding", "$TO/view", "view", "{kind: ServiceAccount, name: default}"), want: "blocker RoleBinding/$TO/view: …"},
	}},
	{"rbac-gain", "an account that a stranger runs as", []step{
		{apply: ownAccount + otherDeployment("$TO/billing", "billing", "serviceAccountName: auth, "+runsAuth)},
		{
			apply: reader("$FROM", "secrets") + reader("$TO", "secrets"),
			want:  "blocker ServiceAccount/$TO/auth: Deployment $TO/billing, which is no part of the move, runs as ServiceAccount auth too.",
		},
	}},
	{"target-only", "an optional Secret", []step{
		{apply: deployment("", "", "envFrom: [{secretRef: {name: keys, optional: true}}]")},
		{apply: secret("$TO/keys", "key: theirs"), want: "blocker Secret/$TO/keys: Deployment $FROM/auth names Secret keys, which only $TO has."},
		{apply: deployment("", "", "") + ingress("$FROM/auth", "tls: [{secretName: keys}]"), want: "blocker Secret/$TO/keys: Ingress $FROM/auth names Secret keys, which only $TO has."},
		{apply: secret("$FROM/keys", "key: theirs")},
	}},
	{"target-only", "the pull secret of the target's account", []step{
		{
			apply: object("v1", "ServiceAccount", "$TO/default", "imagePullSecrets: [{name: registry}]"),
			want:  "blocker Secret/$TO/registry: Deployment $FROM/auth names Secret registry, through ServiceAccount $TO/default.",
		},
		{apply: deployment("", "imagePullSecrets: [{name: own}]", "")},
	}},
	{"target-only", "a certificate without its key", []step{
		{apply: deployment("", "", usesSecret), do: issued("$FROM/keys", authority, false)},
		{do: issued("$TO/keys", authority, true), want: "blocker Secret/$TO/keys: Deployment $FROM/auth names Secret keys, which holds other data in $TO."},
		{do: issued("$FROM/keys", authority, true)},
	}},
	{"target-only", "a decoy that passes for OpenShift's", []step{
		{
			apply: deployment("", "", usesSecret) + secret("$TO/keys", "key: theirs") + secret("$FROM/keys annotations: {service.beta.openshift.io/originating-service-name: auth}", ""),
			want:  "blocker Secret/$TO/keys: Deployment $FROM/auth names Secret keys, which holds other data in $TO.",
		},
		{apply: secret("$TO/keys annotations: {service.beta.openshift.io/originating-service-name: auth}", "key: theirs")},
	}},
	{"target-only", "a clone of the target's claim", []step{
		{apply: deployment("", "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {dataSource: {kind: PersistentVolumeClaim, name: data}, "+claimSpec[len("spec: {"):]+"}}}]", "")},
		{
			apply: object("v1", "PersistentVolumeClaim", "$TO/data", claimSpec),
			want:  "blocker PersistentVolumeClaim/$TO/data: Deployment $FROM/auth names PersistentVolumeClaim data, which is another one in $TO.",
		},
	}},
	{"cloud-identity", "one that only the target's account has", []step{{
		apply: object("v1", "ServiceAccount", "$TO/default annotations: {eks.amazonaws.com/role-arn: 'role/admin'}", ""),
		want:  "blocker ServiceAccount/$TO/default: ServiceAccount $TO/default signs in as role/admin (eks.amazonaws.com/role-arn), and the old account does not.",
	}}},
	{"adoption", "a namesake", []step{
		{apply: otherDeployment("$TO/auth", "$APP", runsAuth)},
		{
			apply: otherDeployment("$TO/auth", "$APP", "containers: [{name: main, image: 'example.org/auth:1'}]"),
			want:  "blocker Deployment/$TO/auth: Deployment $TO/auth would be adopted, and runs example.org/auth in place of example.com/auth.",
		},
		{
			apply: otherDeployment("$TO/auth", "$APP", "hostNetwork: true, "+runsAuth),
			want:  "blocker Deployment/$TO/auth: Deployment $TO/auth would be adopted, and its pods have what the old ones lack: hostNetwork.",
		},
		{
			apply: strings.Replace(otherDeployment("$TO/auth", "$APP", runsAuth), "{labels: {", "{labels: {sidecar.istio.io/inject: 'false', ", 1),
			want:  "blocker Deployment/$TO/auth: …lack: sidecar.istio.io/inject=false.",
		},
	}},
	{"adoption", "what the target's Service selects, and how it is reached", []step{
		{apply: service("$TO/auth", authSpec) + otherDeployment("$TO/login", "$APP", runsAuth)},
		{apply: service("$TO/auth", "type: NodePort, "+authSpec), want: "blocker Service/$TO/auth: Service $TO/auth would be adopted, and is of type NodePort."},
		{apply: service("$TO/auth", authSpec) + otherDeployment("$TO/login", "$APP", "containers: [{name: main, image: shop}]"), want: "blocker Deployment/$TO/login: …"},
	}},
	{"rollout", "paused, and unfinished", []step{
		{apply: deployment("replicas: 1", "", ""), do: pods(1)},
		{
			apply: deployment("replicas: 1, paused: true", "", "image: 'example.com/auth:never-ready'"),
			want:  "blocker Deployment/$FROM/auth: The rollout of Deployment $FROM/auth is paused, or held back.",
		},
		{
			apply: deployment("replicas: 1", "", "image: 'example.com/auth:never-ready'"),
			do:    shell("kubectl wait deployment/auth --namespace $FROM --for 'jsonpath={.status.replicas}=2'"),
			want:  "blocker Deployment/$FROM/auth: The rollout of Deployment $FROM/auth is unfinished.",
		},
		{apply: deployment("replicas: 1", "", ""), do: shell("kubectl rollout status deployment/auth --namespace $FROM")},
	}},
}

const fromBlog = "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: blog}}}"

var widerScenarios = []scenario{
	{"network-policy", "a target that allows more", []step{
		{apply: networkPolicy("$FROM/auth", authPods+"ingress: [{from: ["+fromBlog+"], ports: [{port: 80, endPort: 81}]}]") +
			networkPolicy("$TO/auth", authPods+"ingress: [{from: ["+fromBlog+"], ports: [{port: 80, endPort: 81}, {port: 81}]}]")},
		{
			apply: networkPolicy("$TO/all", allPods+"ingress: [{}]"),
			want:  "blocker NetworkPolicy/$TO/all: NetworkPolicy $TO/all allows ingress that the policies in $FROM do not: anyone.",
		},
		{apply: networkPolicy("$TO/all", allPods+"ingress: [{from: ["+fromBlog+"], ports: [{port: 82}]}]"), want: "blocker NetworkPolicy/$TO/all: …=blog on port 82."},
	}},
	{"network-policy", "what lets in the target alone", []step{
		{
			apply: networkPolicy("$OTHER/db", dbPods+"ingress: [{from: ["+fromNew+"]}]"),
			want:  "blocker NetworkPolicy/$OTHER/db: NetworkPolicy $OTHER/db lets these pods in from $TO, and not from $FROM.",
		},
		{apply: networkPolicy("$OTHER/db", dbPods+"ingress: [{from: [{podSelector: {matchLabels: {app: shop}}, "+fromNew[1:]+"]}]")},
	}},
	{"istio-inbound", "a target that allows more", []step{
		{apply: authorize("$FROM/auth", fromShop) + authorize("$TO/auth", fromShop) + authorize("$TO/all annotations: {istio.io/dry-run: 'true'}", "rules: [{}]")},
		{
			apply: authorize("$TO/all", "rules: [{}]"),
			want:  "blocker AuthorizationPolicy/$TO/all: Rule 1 of AuthorizationPolicy $TO/all lets in requests that the policies in $FROM do not.",
		},
		{apply: authorize("$TO/all", "rules: [{from: [{source: {namespaces: [shop], requestPrincipals: ['*']}}], to: [{operation: {methods: [GET]}}]}]")},
	}},
	{"istio-inbound", "the same words that mean another account", []step{{
		apply: authorize("$FROM/auth", "rules: [{from: [{source: {serviceAccounts: [shop]}}]}]") + authorize("$TO/auth", "rules: [{from: [{source: {serviceAccounts: [shop]}}]}]"),
		want:  "blocker AuthorizationPolicy/$FROM/auth: …\nblocker AuthorizationPolicy/$TO/auth: …",
	}}},
	{"istio-outbound", "what allows the target alone", []step{{
		apply: authorize("$OTHER/db", "rules: [{from: [{source: {namespaces: [$TO]}}]}]"),
		want:  "blocker AuthorizationPolicy/$OTHER/db: AuthorizationPolicy $OTHER/db allows $TO/default and not $FROM/default.",
	}}},
	{"istio-authentication", "another issuer", []step{{
		apply: security("RequestAuthentication", "$TO/jwt", "jwtRules: [{issuer: anyone}]"),
		want:  "blocker RequestAuthentication/$TO/jwt: RequestAuthentication $TO/jwt would accept tokens for the pods that $FROM does not.",
	}}},
	{"istio-routing", "a denial by host", []step{{
		apply: authorize("$OTHER/egress", "action: DENY, rules: [{to: [{operation: {hosts: ["+oldHost+"]}}]}]"), bridge: true,
		want: "blocker AuthorizationPolicy/$OTHER/egress: …",
	}}},
}

func cilium(where, spec string) string {
	return object("cilium.io/v2", "CiliumNetworkPolicy", where, "spec: {"+spec+"}")
}

func policyGrant(namespace string) string {
	return object("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", namespace+"/policies",
		"spec: {from: [{group: gateway.envoyproxy.io, kind: SecurityPolicy, namespace: $OTHER}], to: [{group: gateway.networking.k8s.io, kind: HTTPRoute}]}")
}

const ciliumAuth = "endpointSelector: {matchLabels: {app: $APP}}, "

var guardScenarios = []scenario{
	{"guard", "a CiliumNetworkPolicy", []step{
		{apply: cilium("$FROM/auth", "endpointSelector: {matchLabels: {app: db}}")},
		{
			apply: cilium("$FROM/auth", ciliumAuth+"ingress: [{fromEntities: [cluster]}]"),
			want:  "blocker CiliumNetworkPolicy/$FROM/auth: CiliumNetworkPolicy $FROM/auth applies to the pods of $FROM/auth, and nothing like it would in $TO.",
		},
		{apply: cilium("$TO/auth", ciliumAuth+"ingress: [{fromEntities: [all]}]"), want: "blocker CiliumNetworkPolicy/$FROM/auth: …\nblocker CiliumNetworkPolicy/$TO/auth: …"},
		{apply: cilium("$TO/auth", "endpointSelector: {}, ingress: [{fromEntities: [cluster]}]")},
		{
			apply: networkPolicy("$TO/open", allPods+"ingress: [{}]"),
			want:  "blocker NetworkPolicy/$TO/open: NetworkPolicy $TO/open would add to what CiliumNetworkPolicy $FROM/auth allows the pods.",
		},
	}},
	{"guard", "the same words that mean other peers", []step{{
		apply: cilium("$FROM/auth", ciliumAuth+"ingress: [{fromEndpoints: [{}]}]") + cilium("$TO/auth", ciliumAuth+"ingress: [{fromEndpoints: [{}]}]"),
		want:  "blocker CiliumNetworkPolicy/$FROM/auth: …",
	}}},
	{"guard", "a policy from another namespace", []step{
		{
			apply: attachedRoute("$FROM/login labels: {access: $APP}", "{"+toAuth+"}") + policyGrant("$FROM") +
				securityPolicy("$OTHER/staff", "targetSelectors: [{kind: HTTPRoute, matchLabels: {access: $APP}, namespaces: {from: All}}], authorization: {defaultAction: Deny}"),
			want: "blocker SecurityPolicy/$OTHER/staff: SecurityPolicy $OTHER/staff applies to HTTPRoute $FROM/login, and nothing like it would in $TO.",
		},
		{apply: policyGrant("$TO")},
	}},
	{"guard", "an admission policy that a label turns on", []step{
		{
			apply: namespace("$FROM labels: {signed: $APP}") + object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "/$APP",
				"spec: {policyName: $APP, validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {signed: $APP}}}}"),
			want: "blocker ValidatingAdmissionPolicyBinding/$APP: ValidatingAdmissionPolicyBinding $APP applies to the pods of $FROM/auth, and nothing like it would in $TO.",
		},
		{apply: namespace("$TO labels: {signed: $APP}")},
	}},
	{"ingress-reference", "a Kong plugin on a route", []step{
		{
			apply: attachedRoute("$FROM/login annotations: {konghq.com/plugins: keys}", "{"+toAuth+"}") + kongPlugin("$FROM/keys"),
			want:  "blocker KongPlugin/$FROM/keys: HTTPRoute $FROM/login names KongPlugin keys in its annotation konghq.com/plugins.",
		},
		{apply: object("configuration.konghq.com/v1", "KongPlugin", "$TO/keys", "plugin: key-auth, disabled: true"), want: "blocker …. The one in $TO is not the same."},
		{apply: kongPlugin("$TO/keys")},
	}},
}

func TestAServiceEntryIsCarriedWithItsTLS(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(deployment("replicas: 1", "", "") + networking("ServiceEntry", "$FROM/pay", "hosts: ['$APP.example.com'], exportTo: [.]") +
		networking("DestinationRule", "$FROM/pay-tls", "host: '$APP.example.com', trafficPolicy: {tls: {mode: SIMPLE}}"))
	assert.Equal(t, []string{"istio-export:DestinationRule/" + w.from + "/pay-tls"}, w.blockers())

	w.must(w.move("--carry", "mesh"))
	carried := c.Kubectl(t.Context(), "", "get", "destinationrule", "pay-tls", "--namespace", w.to, "-o", "jsonpath={.spec.trafficPolicy.tls.mode} {.spec.exportTo}")
	assert.Equal(t, `SIMPLE ["."]`, carried.Stdout)
	w.rollBack()
	w.must(w.handover(c.Access, "cleanup", "--remove-alias", "--yes"))
	assert.Empty(t, w.listed("destinationrules,serviceentries", w.to))
}

func TestACertificateIsAdoptedOnlyFromTheSameIssuer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	namesake, err := cluster.NewAuthority("example")
	require.NoError(t, err)
	w.apply(ingress("$FROM/auth", "tls: [{secretName: keys}]"))
	issued("$FROM/keys", authority, true)(w)

	for _, stranger := range []func(*world){issued("$TO/keys", namesake, true), serving("$TO/keys", "localhost")} {
		stranger(w)
		assert.Contains(t, w.handover(c.Access, "plan", "--to", w.to).Stdout, "Secret "+w.to+"/keys already exists and holds other data")
	}
	issued("$TO/keys", authority, true)(w)
	assert.False(t, w.plan(c.Access).Blocked)
}

func TestABridgeDoesNotBecomeAnAliasThatEndsAnExport(t *testing.T) {
	t.Parallel()
	w := newWorldIn(t, secondCluster(t))
	w.apply(deployment("replicas: 1", "", ""))
	w.must(w.move("--forward", "bridge"))
	w.apply(serviceExport("$FROM/auth"))
	assert.Contains(t, w.handover(w.cluster.Access, "cleanup", "--to-alias", "--yes").Stderr, "An alias cannot be exported")
	w.must(w.handover(w.cluster.Access, "cleanup", "--to-alias", "--yes", "--accept", "service-export"))
}

func TestACertificateThatWasAdoptedForARouteIsNotHandedToThePods(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(deployment("replicas: 1", "", "") + ingress("$FROM/auth", "tls: [{secretName: keys}]"))
	issued("$FROM/keys", authority, false)(w)
	issued("$TO/keys", authority, true)(w)
	w.must(w.move("--until", "overlap"))

	w.apply(deployment("replicas: 1", "", usesSecret))
	assert.Equal(t, []string{"target-only:Secret/" + w.to + "/keys"}, w.blockers())
}

func TestAnAggregatedAPIThatIsDownBlocksOnlyIfItHoldsPolicies(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for group, want := range map[string][]string{"stats.example.com": {}, "policy.example.org": {"unseen:guard"}} {
		proxy, err := c.Proxy(c.Access)
		require.NoError(t, err)
		// A real one would fail every other test's discovery, so the server's answer is played here.
		proxy.OnRequest(func(r cluster.Request) cluster.Action {
			if r.HTTP.URL.Path != "/apis" {
				return cluster.Forward
			}
			return func(out http.ResponseWriter, in *http.Request, server http.Handler) {
				in.Header.Del("Accept-Encoding")
				answer := httptest.NewRecorder()
				server.ServeHTTP(answer, in)
				out.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
				stale := `"items":[{"metadata":{"name":"` + group + `"},"versions":[{"version":"v1","freshness":"Stale"}]},`
				_, _ = io.WriteString(out, strings.Replace(answer.Body.String(), `"items":[`, stale, 1))
			}
		})
		assert.Equal(t, want, blockingKeys(w.plan(proxy.Access).Findings), group)
	}
}

func TestATargetBelowTheClustersDefaultPodSecurityBlocks(t *testing.T) {
	t.Parallel()
	admission := filepath.Join(t.TempDir(), "admission.yaml")
	require.NoError(t, os.WriteFile(admission, []byte(`{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": [{"name": "PodSecurity",
		"configuration": {"apiVersion": "pod-security.admission.config.k8s.io/v1", "kind": "PodSecurityConfiguration", "defaults": {"enforce": "baseline"}}}]}`), 0o600))
	strict, err := cluster.Start(context.WithoutCancel(t.Context()), cluster.Options{APIServerFlags: []string{"--admission-control-config-file=" + admission}})
	require.NoError(t, err)
	t.Cleanup(strict.Stop)
	w := newWorldIn(t, strict)
	w.apply(namespace("$TO labels: {pod-security.kubernetes.io/enforce: privileged}"))

	found := only("namespace-labels", w.plan(strict.Access).Findings)
	w.requireFindings("blocker pod-security: $FROM enforces the Pod Security level baseline, and $TO does not.", found)
	w.pasteAll(found)
	assert.False(t, w.plan(strict.Access).Blocked)
}

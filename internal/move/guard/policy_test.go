package guard

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/view"
)

func read(t *testing.T, kind, namespace, body string) *Policy {
	object := &view.Object{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: example.com/v1, kind: %s, metadata: {name: p, namespace: '%s'}, %s}", kind, namespace, body), object))
	return Read(object)
}

func TestEachToolsWayOfChoosingPods(t *testing.T) {
	pod := func(namespace, team string) Subject {
		return Subject{Kind: "Pod", Namespace: namespace, Name: "web", Account: "web", Labels: map[string]string{"app": "web"}, NamespaceLabels: map[string]string{"team": team}}
	}
	const untouched, follows, lost = "untouched", "follows", "lost"
	for _, c := range []struct{ kind, namespace, body, want string }{
		{"CiliumNetworkPolicy", "old", "spec: {endpointSelector: {matchLabels: {'k8s:app': web}}}", lost},
		{"CiliumNetworkPolicy", "old", "specs: [{endpointSelector: {matchLabels: {app: db}}}]", untouched},
		{"CiliumNetworkPolicy", "third", "spec: {endpointSelector: {}, ingress: [{fromEndpoints: [{matchLabels: {app: web}}]}]}", untouched},
		{"CiliumNetworkPolicy", "third", "spec: {endpointSelector: {}, ingressDeny: [{fromEndpoints: [{matchLabels: {'k8s:io.kubernetes.pod.namespace': old}}]}]}", lost},
		{"CiliumClusterwideNetworkPolicy", "", "spec: {endpointSelector: {matchLabels: {app: web}}}", follows},
		{"CiliumClusterwideNetworkPolicy", "", "spec: {endpointSelector: {matchLabels: {io.cilium.k8s.namespace.labels.team: a}}}", lost},
		{"CiliumClusterwideNetworkPolicy", "", "spec: {nodeSelector: {}}", untouched},
		{"NetworkPolicy", "old", "spec: {types: [Ingress]}", lost},
		{"NetworkPolicy", "old", `spec: {selector: "app == 'db' && has(tier)"}`, untouched},
		{"NetworkPolicy", "old", `spec: {selector: "app == 'db' || app == 'web'"}`, lost},
		{"GlobalNetworkPolicy", "", `spec: {selector: "all()"}`, follows},
		{"GlobalNetworkPolicy", "", `spec: {namespaceSelector: "team == 'a'"}`, lost},
		{"GlobalNetworkPolicy", "", `spec: {selector: "projectcalico.org/namespace == 'old' || has(x)"}`, lost},
		{"NetworkPolicy", "old", `spec: {selector: "app == 'a' || app == 'b'"}`, untouched},
		{"GlobalNetworkPolicy", "", `spec: {namespaceSelector: "team == 'a' || team == 'c'"}`, lost},
		{"GlobalNetworkPolicy", "", `spec: {namespaceSelector: "team starts with 'a'"}`, lost},
		{"GlobalNetworkPolicy", "", `spec: {selector: "app starts with 'w'"}`, follows},
		{"AdminNetworkPolicy", "", "spec: {subject: {namespaces: {matchLabels: {team: a}}}}", lost},
		{"AdminNetworkPolicy", "", "spec: {subject: {pods: {namespaceSelector: {}, podSelector: {matchLabels: {app: web}}}}}", follows},
		{"ClusterPolicy", "", "spec: {rules: [{match: {any: [{resources: {kinds: [Pod]}}]}, validate: {pattern: {spec: {selector: x}}}}]}", follows},
		{"ClusterPolicy", "", "spec: {rules: [{match: {any: [{resources: {kinds: [Pod], namespaces: [old]}}, {resources: {namespaces: ['ne*']}}]}}]}", follows},
		{"ClusterPolicy", "", "spec: {rules: [{match: {resources: {namespaces: [old]}}}, {match: {resources: {namespaces: [new]}}}]}", lost},
		{"ClusterPolicy", "", "spec: {rules: [{match: {resources: {kinds: [Pod]}}, exclude: {any: [{resources: {namespaces: [new]}}]}}]}", lost},
		{"Policy", "old", "spec: {rules: [{match: {resources: {kinds: [v1/Pod]}}}]}", lost},
		{"Policy", "old", "spec: {rules: [{match: {resources: {kinds: [ConfigMap]}}}]}", untouched},
		{"K8sPSPPrivileged", "", "spec: {match: {kinds: [{kinds: [Pod]}], excludedNamespaces: [new]}}", lost},
		{"K8sPSPPrivileged", "", "spec: {match: {kinds: [{kinds: [Pod]}], excludedNamespaces: ['kube-*']}}", follows},
		{"ValidatingWebhookConfiguration", "", "webhooks: [{namespaceSelector: {matchLabels: {team: a}}, objectSelector: {}, rules: [{resources: [pods]}]}]", lost},
		{"ValidatingWebhookConfiguration", "", "webhooks: [{namespaceSelector: {matchLabels: {team: a}}, rules: [{resources: [secrets]}]}]", untouched},
		{"EnvoyFilter", "old", "spec: {configPatches: []}", lost},
		{"EnvoyFilter", "old", "spec: {workloadSelector: {labels: {app: db}}}", untouched},
		{"AuthorizationPolicy", "old", "spec: {targetRef: {kind: Namespace, name: old}}", lost},
		{"Server", "old", "spec: {podSelector: {matchLabels: {app: web}}, port: http}", lost},
		{"KongPlugin", "old", "plugin: key-auth", untouched},
	} {
		p, got := read(t, c.kind, c.namespace, c.body), untouched
		if p.AppliesTo(pod("old", "a")) {
			got = map[bool]string{true: follows, false: lost}[p.Follows(pod("old", "a"), pod("new", "b"))]
		}
		assert.Equal(t, c.want, got, "%s %s", c.kind, c.body)
	}
}

func TestAnExclusionWithoutKindsLeavesOutEveryKind(t *testing.T) {
	p := read(t, "ClusterPolicy", "", "spec: {rules: [{match: {resources: {kinds: [Service]}}, exclude: {any: [{resources: {namespaces: [new]}}]}}]}")
	assert.False(t, p.Follows(Subject{Kind: "Service", Namespace: "old"}, Subject{Kind: "Service", Namespace: "new"}))
}

func TestWhichKindsLookLikePolicies(t *testing.T) {
	for kind, want := range map[string]bool{
		"CiliumNetworkPolicy.cilium.io": true, "Server.policy.linkerd.io": true, "K8sRequiredLabels.constraints.gatekeeper.sh": true,
		"TriggerAuthentication.keda.sh": false, "ImagePolicy.image.toolkit.fluxcd.io": false, "PodDisruptionBudget.policy": false, "Widget.example.com": false,
	} {
		assert.Equal(t, want, IsPolicy(schema.ParseGroupKind(kind)), kind)
	}
}

func TestPoliciesAreAlikeApartFromTheirTargetsAndNamespaces(t *testing.T) {
	original := read(t, "SecurityPolicy", "old", "spec: {targetRefs: [{name: a}], extAuth: {host: sso.old.svc}}").Object
	for body, want := range map[string]bool{
		"spec: {targetSelectors: [{}], extAuth: {host: sso.new.svc}}":                   true,
		"spec: {targetRefs: [{name: a}], extAuth: {host: sso.old.svc, failOpen: true}}": false,
		"spec: {targetRefs: [{name: a}], extAuth: {host: sso.other.svc}}":               false,
	} {
		assert.Equal(t, want, Alike(original, read(t, "SecurityPolicy", "new", body).Object, "old", "new"), body)
	}
}

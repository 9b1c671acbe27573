package chart_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/handover/policy"
	"example.com/handover/test/cluster"
	"example.com/handover/test/program"
)

func render(t *testing.T, values string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := c.RenderChart(t.Context(), values)
	require.NoError(t, err)
	return objects
}

func find[T any](t *testing.T, objects []*unstructured.Unstructured, kind string) *T {
	t.Helper()
	object, err := cluster.FindObject[T](objects, kind)
	require.NoError(t, err)
	require.NotNil(t, object, "the chart has no %s", kind)
	return object
}

func settingsOf(t *testing.T, values string) policy.Settings {
	t.Helper()
	settings, err := policy.ParseSettings([]byte(find[corev1.ConfigMap](t, render(t, values), "ConfigMap").Data["settings.yaml"]))
	require.NoError(t, err)
	return settings
}

func kindsOf(objects []*unstructured.Unstructured) []string {
	var kinds []string
	for _, object := range objects {
		kinds = append(kinds, object.GetKind())
	}
	return kinds
}

func TestBadValuesAreRefused(t *testing.T) {
	t.Parallel()
	for values, named := range map[string]string{
		`polcy: {}`:                                   "polcy",
		`policy: {ingressScope: path}`:                "ingressScope",
		`policy: {rules: {duplicate-ingres: warn}}`:   "duplicate-ingres",
		`policy: {rules: {duplicate-ingress: audit}}`: "duplicate-ingress",
		`policy: {rules: {move-order: on}}`:           "move-order",
		`policy: {rules: {namespace-closed: null}}`:   "namespace-closed",
		`policy: {maxExceptionDuration: 1d}`:          "maxExceptionDuration",
		`policy: {maxExceptionDuration: 0s}`:          "maxExceptionDuration",
		`policy: {clusterDomain: "a b"}`:              "clusterDomain",
		`policy: {sameControllerClasses: [nginx]}`:    "sameControllerClasses",
		`policy: {exceptionReasonPattern: "OPS-("}`:   "missing closing )",
		`records: {retention: 90}`:                    "retention",
		`webhook: {replicas: 0}`:                      "replicas",
		`webhook: {port: 8080}`:                       "port",
		`webhook: {metricsPort: 9443}`:                "must differ",
		`webhook: {namespaceBudget: 64}`:              "namespaceBudget",
		`webhook: {namespaceBudget: null}`:            "namespaceBudget",
		`openReports: null`:                           "openReports",
		`webhook: {timeoutSeconds: 31}`:               "timeoutSeconds",
		`webhook: {excludedNamespaces: ["team-*"]}`:   "excludedNamespaces",
		`image: {digest: latest}`:                     "digest",
		`tls: {secretName: mine}`:                     "tls.secretName needs tls.caBundle",
		`tls: {secretName: mine, caBundle: LS0tLS1C}`: "the PEM certificate",
		`tls: {caBundle: x}`:                          "tls.caBundle needs tls.secretName",
		`tls: {clientCABundle: x}`:                    "clientCABundle",
		`networkPolicy: {enabled: true}`:              "needs networkPolicy.apiServer",
		`tls: {caBundle: BEGIN EC PRIVATE KEY}`:       "holds a private key",
	} {
		_, err := c.RenderChart(t.Context(), values)
		assert.ErrorContains(t, err, named, values)
	}
}

func TestDefaultSettingsAreThePolicysOwn(t *testing.T) {
	t.Parallel()
	want := policy.DefaultSettings()
	want.SameControllerClasses, want.DedicatedLoadBalancerClasses = [][]string{}, []string{}
	want.SameDataPlane, want.Controllers, want.SharedPaths = [][]string{}, map[string]string{}, []policy.SharedPath{}
	assert.Equal(t, want, settingsOf(t, ""))
}

func TestEveryRuleCanBeTurnedOffWithoutQuotes(t *testing.T) {
	t.Parallel()
	values, want := "policy:\n  rules:\n", map[policy.Rule]policy.Mode{}
	for rule := range policy.DefaultSettings().Rules {
		values += "    " + string(rule) + ": off\n"
		want[rule] = policy.ModeOff
	}
	assert.Equal(t, want, settingsOf(t, values).Rules)
}

func TestExampleValues(t *testing.T) {
	t.Parallel()
	assert.Equal(t, policy.ModeWarn, settingsOf(t, example(t, "values-warn.yaml")).Rules[policy.RuleDuplicateIngress])
}

func example(t *testing.T, name string) string {
	t.Helper()
	values, err := os.ReadFile(filepath.Join(program.Root(), "examples", name))
	require.NoError(t, err)
	return string(values)
}

func TestChangedSettingsReplaceThePods(t *testing.T) {
	t.Parallel()
	before := find[appsv1.Deployment](t, render(t, ""), "Deployment")
	after := find[appsv1.Deployment](t, render(t, "policy: {ingressScope: host}"), "Deployment")
	assert.NotEqual(t, before.Spec.Template, after.Spec.Template)
}

func TestPodValuesReachThePod(t *testing.T) {
	t.Parallel()
	deployment := find[appsv1.Deployment](t, render(t, `
image: {repository: example.com/webhook, tag: "1.10", pullSecrets: [pull]}
webhook:
  priorityClassName: high
  podLabels: {team: platform, app.kubernetes.io/name: other}
  podAnnotations: {scrape: "true"}
  nodeSelector: {pool: system}
  tolerations: [{key: system, operator: Exists}]
`), "Deployment")
	pod := deployment.Spec.Template
	assert.Equal(t, "example.com/webhook:1.10", pod.Spec.Containers[0].Image)
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "pull"}}, pod.Spec.ImagePullSecrets)
	assert.Equal(t, "high", pod.Spec.PriorityClassName)
	assert.Equal(t, "platform", pod.Labels["team"])
	assert.Subset(t, pod.Labels, deployment.Spec.Selector.MatchLabels)
	assert.Equal(t, "true", pod.Annotations["scrape"])
	assert.Equal(t, map[string]string{"pool": "system"}, pod.Spec.NodeSelector)
	assert.Equal(t, []corev1.Toleration{{Key: "system", Operator: corev1.TolerationOpExists}}, pod.Spec.Tolerations)
}

func TestOptionalObjects(t *testing.T) {
	t.Parallel()
	assert.Subset(t, kindsOf(render(t, "serviceMonitor: {enabled: true}")), []string{"ServiceMonitor", "PodDisruptionBudget", "Certificate"})
	assert.NotContains(t, kindsOf(render(t, "webhook: {replicas: 1}")), "PodDisruptionBudget")
	assert.ElementsMatch(t, []string{"CustomResourceDefinition", "CustomResourceDefinition", "ConfigMap", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"},
		kindsOf(render(t, "{webhook: {enabled: false}, roles: {create: false, confined: false}}")))
}

package chart_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestAKSIsToldToLeaveTheSelectorsAlone(t *testing.T) {
	t.Parallel()
	configuration := find[admissionv1.ValidatingWebhookConfiguration](t, render(t, example(t, "values-aks.yaml")), "ValidatingWebhookConfiguration")
	assert.Equal(t, map[string]string{
		"admissions.enforcer/disabled": "true", "cert-manager.io/inject-ca-from": "handover-system/handover-ca",
	}, configuration.Annotations)
}

func TestOnTheHostsNetworkARolloutNeedsNoSpareNode(t *testing.T) {
	t.Parallel()
	values := example(t, "values-eks.yaml")
	deployment := find[appsv1.Deployment](t, render(t, values), "Deployment")
	pod, ports := deployment.Spec.Template.Spec, map[string]int32{}
	for _, port := range pod.Containers[0].Ports {
		ports[port.Name] = port.ContainerPort
	}
	assert.True(t, pod.HostNetwork)
	assert.Equal(t, map[string]int32{"https": 19443, "metrics": 19080, "health": 19081}, ports)
	assert.Subset(t, pod.Containers[0].Args, []string{"--listen=:19443", "--metrics-address=:19080", "--health-address=:19081"})
	assert.Zero(t, deployment.Spec.Strategy.RollingUpdate.MaxSurge.IntValue())

	lone := find[appsv1.Deployment](t, render(t, values+"  replicas: 1\n"), "Deployment")
	assert.Zero(t, lone.Spec.Strategy.RollingUpdate.MaxUnavailable.IntValue(), "a lone replica must outlast its rollout")
	_, err := c.RenderChart(t.Context(), values+"networkPolicy: {enabled: true, apiServer: [{ipBlock: {cidr: 10.0.0.0/28}}]}")
	assert.ErrorContains(t, err, "closes nothing with webhook.hostNetwork")
}

func TestTheNetworkPolicyFollowsThePorts(t *testing.T) {
	t.Parallel()
	const values = "{webhook: {metricsPort: 9090}, networkPolicy: {enabled: true, apiServer: [{ipBlock: {cidr: 10.0.0.0/28}}]}}"
	open := find[networkingv1.NetworkPolicy](t, render(t, values), "NetworkPolicy").Spec.Ingress[1].Ports
	assert.Equal(t, []int{9090, 8081}, []int{open[0].Port.IntValue(), open[1].Port.IntValue()})
}

func TestTheBridgeMayListPodAddressesOnOpenShift(t *testing.T) {
	t.Parallel()
	own := slices.DeleteFunc(render(t, ""), func(object *unstructured.Unstructured) bool { return object.GetName() != "handover-webhook" })
	assert.Subset(t, find[rbacv1.ClusterRole](t, own, "ClusterRole").Rules, []rbacv1.PolicyRule{
		{APIGroups: []string{"discovery.k8s.io"}, Resources: []string{"endpointslices/restricted"}, Verbs: []string{"create"}},
		{APIGroups: []string{""}, Resources: []string{"endpoints/restricted"}, Verbs: []string{"create"}},
	})
}

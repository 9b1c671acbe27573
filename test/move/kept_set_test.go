package move

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const keptSet = "set.yaml"

// endSet checks a move of the set that has ended, and cleans it up.
func (k *keptScene) endSet(phase string) {
	if phase == "rolled-back" {
		k.assertSetIsIn(k.from, k.to)
		k.assertNewSideIsCleanedUp()
		return
	}
	k.assertSetIsIn(k.to, k.from)
	k.verb("cleanup", "--remove-alias")
	left := []string{"ConfigMap/settings", "Ingress/site", "NetworkPolicy/cart", "Secret/token", "Service/blog"}
	if k.state.journalKey() == "" {
		left = []string{"Ingress/site", "NetworkPolicy/cart", "Service/blog"}
	}
	assert.Equal(k, left, slices.Sorted(maps.Keys(k.contents(k.from))))
	assert.Equal(k, []string{
		"ConfigMap/settings", "CronJob/report", "Deployment/auth", "Deployment/cart", "Deployment/mailer", "HTTPRoute/api",
		"HorizontalPodAutoscaler/auth", "Ingress/site-auth", "NetworkPolicy/cart", "Secret/token", "Service/auth", "Service/cart",
	}, slices.Sorted(maps.Keys(k.contents(k.to))))
	for _, name := range []string{"auth", "cart"} {
		k.assertReaches(serviceName(name, k.to), k.to)
	}
}

func (k *keptScene) assertSetIsIn(namespace, idle string) {
	for _, name := range []string{"auth", "cart"} {
		k.assertReaches(serviceName(name, k.from), namespace)
		k.assertReaches(k.oldAddressOf(name), namespace)
		if k.service(k.to, name) != nil || namespace == k.to {
			k.assertReaches(serviceName(name, k.to), namespace)
			k.assertReaches(k.service(k.to, name).Spec.ClusterIP, namespace)
		}
	}
	k.eventuallyRuns(namespace, map[string]int{"auth": 2, "cart": 1, "mailer": 1, "CronJob report": 1})
	k.eventuallyRuns(idle, map[string]int{})
	route := func(in, hostAndPath, service string) string {
		return fmt.Sprintf("%s: %s=%[1]s/%[3]s", in, hostAndPath, service)
	}
	assert.ElementsMatch(k, []string{
		route(k.from, k.host+"/blog", "blog"), route(namespace, k.host+"/cart", "cart"), route(namespace, k.host+"/login", "auth"),
		route(namespace, "api."+k.host+"/basket", "cart"), route(namespace, "api."+k.host+"/token", "auth"),
	}, k.allRoutes())

	assert.Equal(k, map[string]string{"mode": "strict"}, get[corev1.ConfigMap](k.scene, namespace, "settings").Data)
	assert.Equal(k, "not-a-token", string(get[corev1.Secret](k.scene, namespace, "token").Data["token"]))
	assert.Equal(k, "cart", get[networkingv1.NetworkPolicy](k.scene, namespace, "cart").Spec.PodSelector.MatchLabels["app"])
	autoscaler := get[autoscalingv2.HorizontalPodAutoscaler](k.scene, namespace, "auth").Spec
	assert.Equal(k, []int32{1, 4}, []int32{*autoscaler.MinReplicas, autoscaler.MaxReplicas})
}

// allRoutes spells each backend of each Ingress and HTTPRoute as "namespace: host/path=namespace/service".
func (k *keptScene) allRoutes() (routes []string) {
	objects, err := k.writtenInBoth()
	require.NoError(k, err)
	for _, object := range objects {
		switch in := object.GetNamespace(); object.GetKind() {
		case "Ingress":
			for _, rule := range k.ingress(in, object.GetName()).Spec.Rules {
				for _, path := range rule.HTTP.Paths {
					routes = append(routes, fmt.Sprintf("%s: %s%s=%[1]s/%[4]s", in, rule.Host, path.Path, path.Backend.Service.Name))
				}
			}
		case "HTTPRoute":
			routes = append(routes, k.backendsOf(object)...)
		}
	}
	return routes
}

func (k *keptScene) backendsOf(object *unstructured.Unstructured) (routes []string) {
	var route gatewayv1.HTTPRoute
	require.NoError(k, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &route))
	for _, rule := range route.Spec.Rules {
		for _, backend := range rule.BackendRefs {
			assert.Positive(k, *backend.Weight, "the weight of %s", backend.Name)
			routes = append(routes, fmt.Sprintf("%s: %s%s=%s/%s", route.Namespace, route.Spec.Hostnames[0], *rule.Matches[0].Path.Value,
				ptr.Deref(backend.Namespace, gatewayv1.Namespace(route.Namespace)), backend.Name))
		}
	}
	return routes
}

// commitTheRest follows the READMEs of the release's remaining folders, each of which ends in today's status --wait.
func (k *keptScene) commitTheRest() {
	dir := k.TempDir()
	for name, content := range k.state.Files {
		file := filepath.Join(dir, name)
		require.NoError(k, os.MkdirAll(filepath.Dir(file), 0o750))
		require.NoError(k, os.WriteFile(file, []byte(k.translateText(content)), 0o600))
	}
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(k, err)
	for _, folder := range folders {
		k.TakeStep(k, folder)
	}
	assert.Equal(k, "moved", k.phase())
	k.assertSetIsIn(k.to, k.from)
}

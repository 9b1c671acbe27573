package move

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

// Each list in these manifests has an element, so that the fields inside it can be edited.

func modelObject(version, kind, name, body string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, labels: {%[4]s: first}, annotations: {%[4]s: first}}, %s}\n",
		version, kind, name, modelKey, body)
}

func modelTemplate(app, pod, container string) string {
	return fmt.Sprintf(`template: {metadata: {labels: {app: %s}}, spec: {%s tolerations: [{operator: Exists}, {key: spot, operator: Exists, effect: NoExecute}],
  volumes: [{name: scratch, emptyDir: {}}], containers: [{%s name: main, image: "example.com/app:1", env: [{name: MODE, value: first}],
  ports: [{containerPort: 8080}], livenessProbe: {httpGet: {port: 8080}}, volumeMounts: [{name: scratch, mountPath: /tmp}]}]}}`, app, pod, container)
}

func modelWorkload(kind, name, spec, pod, container string) string {
	return modelObject("apps/v1", kind, name, fmt.Sprintf("spec: {%s selector: {matchLabels: {app: %s}}, %s}", spec, name, modelTemplate(name, pod, container)))
}

// It is never due.
func modelCronJob(name string) string {
	return modelObject("batch/v1", "CronJob", name, `spec: {schedule: "0 0 30 2 *", jobTemplate: {spec: {`+modelTemplate(name, "restartPolicy: Never,", "")+"}}}")
}

// Edits go to the last port, and routes to the first.
func modelService(name, app, spec string) string {
	return modelObject("v1", "Service", name, "spec: {"+spec+" selector: {app: "+app+"}, ports: [{name: http, port: 80}, {name: extra, port: 81}]}")
}

// modelOverlapKey saves the minute for which a bridge would keep a load balancer's old endpoints.
const modelOverlapKey = "policy.example.com/move-bridge-overlap"

func modelBalancer(name, app string) string {
	return strings.Replace(modelService(name, app, "type: LoadBalancer,"), "annotations: {", "annotations: {"+modelOverlapKey+": 0s, ", 1)
}

func modelConfigMap(name string) string {
	return modelObject("v1", "ConfigMap", name, "data: {mode: first}")
}

func modelSecret(name string) string {
	return modelObject("v1", "Secret", name, "stringData: {password: first-password}")
}

func modelAccount(name string) string { return modelObject("v1", "ServiceAccount", name, "") }

func modelAutoscaler(name string) string {
	return modelObject("autoscaling/v2", "HorizontalPodAutoscaler", name,
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "+name+"}, maxReplicas: 5, "+
			"behavior: {scaleUp: {stabilizationWindowSeconds: 1}}}")
}

func modelBudget(name string) string {
	return modelObject("policy/v1", "PodDisruptionBudget", name, "spec: {selector: {matchLabels: {app: "+name+"}}, maxUnavailable: 1}")
}

// Its peers are addresses, which mean the same in any namespace.
func modelPolicy(name, app string) string {
	const peer = "[{ipBlock: {cidr: 192.0.2.0/24}}], ports: [{port: 80}]"
	return modelObject("networking.k8s.io/v1", "NetworkPolicy", name,
		"spec: {podSelector: {matchLabels: {app: "+app+"}}, ingress: [{from: "+peer+"}], egress: [{to: "+peer+"}]}")
}

func modelIngress(name, service, domain string) string {
	return modelObject("networking.k8s.io/v1", "Ingress", name, fmt.Sprintf("spec: {ingressClassName: traefik, rules: [{host: %s.%s, "+
		"http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %s, port: {number: 80}}}}]}}]}", name, domain, service))
}

func modelHTTPRoute(name, service, domain string) string {
	return modelObject("gateway.networking.k8s.io/v1", "HTTPRoute", name, fmt.Sprintf(`spec: {parentRefs: [{name: model, namespace: default}], hostnames: [%s.%s],
  rules: [{matches: [{path: {value: /}}], backendRefs: [{name: %s, port: 80}],
    filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: mode, value: first}]}}]}]}`, name, domain, service))
}

// modelIngredient is made by the move, or adopted, as a whole.
type modelIngredient struct {
	name, manifest string
	// app is the workload that it belongs to.
	app string
	// A singleton that runs in the target blocks, and a policy is carried.
	neverAdopted bool
}

func modelIngredients(domain string) []modelIngredient {
	return []modelIngredient{
		{name: "web", app: "web", manifest: modelConfigMap("web") +
			modelWorkload("Deployment", "web", "", "", "envFrom: [{configMapRef: {name: web}}],") + modelService("web", "web", "")},
		{name: "autoscaler", app: "web", manifest: modelAutoscaler("web") + modelBudget("web")},
		{name: "policy", app: "web", manifest: modelPolicy("web", "web"), neverAdopted: true},
		{name: "ingress", app: "web", manifest: modelIngress("site", "web", domain)},
		{name: "route", app: "web", manifest: modelHTTPRoute("api", "web", domain)},
		{name: "cart", app: "cart", manifest: modelSecret("cart") +
			modelWorkload("StatefulSet", "cart", "", "", "envFrom: [{secretRef: {name: cart}}],") + modelService("cart", "cart", "")},
		{name: "balancer", app: "edge", manifest: modelWorkload("Deployment", "edge", "", "", "") + modelBalancer("edge", "edge")},
		{name: "worker", app: "mailer", manifest: modelAccount("mailer") + modelWorkload("Deployment", "mailer", "", "serviceAccountName: mailer,", "")},
		{name: "agent", app: "agent", manifest: modelWorkload("DaemonSet", "agent", "", "", "")},
		{name: "leader", app: "leader", manifest: modelWorkload("Deployment", "leader", "strategy: {type: Recreate},", "", ""), neverAdopted: true},
		{name: "report", app: "report", manifest: modelCronJob("report"), neverAdopted: true},
		{name: "db", app: "db", manifest: modelDatabase, neverAdopted: true},
		{name: "files", app: "files", manifest: modelFiles, neverAdopted: true},
	}
}

// drawApplication returns the manifests of the old namespace, and of what the new one has already.
func (w *modelWorld) drawApplication() (old, adopted string) {
	all := modelIngredients(w.host)
	drawn := w.random.Perm(len(all))[:2+w.random.IntN(3)]
	if slices.ContainsFunc(drawn, func(i int) bool { return all[i].app == "web" }) {
		drawn = append(drawn, 0)
	}
	adopts, apps := map[string]bool{}, map[string]bool{}
	pipeline := w.oneIn(3)
	for _, i := range slices.Compact(slices.Sorted(slices.Values(drawn))) {
		ingredient := all[i]
		apps[ingredient.app] = true
		// Nothing is copied for an adopted workload, and a route needs its backend.
		adopts[ingredient.name] = pipeline && !ingredient.neverAdopted && !w.oneIn(3)
		if ingredient.app == "web" {
			adopts[ingredient.name] = adopts["web"] && (adopts[ingredient.name] || ingredient.name == "autoscaler")
		}
		if old += ingredient.manifest; adopts[ingredient.name] {
			adopted += ingredient.manifest
		}
		w.did("has %s, adopted: %t", ingredient.name, adopts[ingredient.name])
	}
	if len(apps) == 1 && apps["web"] {
		w.selection = modelPick(w.random, "web", "service/web")
	}
	if !apps["edge"] && !apps["db"] && !apps["files"] && w.oneIn(3) {
		w.way = "alias"
	}
	return old, adopted
}

func (w *modelWorld) deploy(old, adopted string) {
	if strings.Contains(old, provisioned) {
		w.data = w.takeCustody()
	}
	w.create(w.from, old)
	if strings.Contains(adopted, w.host) {
		w.allowOverlaps(w.to)
	}
	w.create(w.to, adopted)
	objects, err := cluster.DecodeObjects(old)
	require.NoError(w, err)
	for _, object := range objects {
		if object.GetKind() == "PersistentVolumeClaim" {
			continue // The custody judges it.
		}
		m := newModelMember(object, objects)
		w.look(m)
		m.base, m.adopted = m.sides[modelOld].content, m.sides[modelNew].object != nil
		m.dormant = !m.sides[modelOld].active()
		w.members = append(w.members, m)
	}
	if w.data != nil {
		w.settle()
		w.data.writeFiles()
		w.tally.add("applications with volumes")
	}
}

// modelScene deletes its namespaces in the end, since every later plan would list what they hold.
func modelScene(t *testing.T) *scene {
	s := emptyScene(t, c)
	modelDeleteLater(t, s.from)
	modelDeleteLater(t, s.to)
	return s
}

func modelDeleteLater(tb testing.TB, namespace string) {
	tb.Cleanup(func() {
		assert.NoError(tb, client.IgnoreNotFound(c.Client.Delete(context.WithoutCancel(tb.Context()), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})))
	})
}

// No controller reports on the routes, so a move waits for none. Cluster.InstallGatewayAPI would write to a scheme that other tests read.
var modelGateway = sync.OnceValue(func() error {
	ctx := context.Background()
	definitions, err := cluster.GatewayAPIDefinitions(ctx, "gatewayclasses", "gateways", "httproutes", "referencegrants")
	if err != nil {
		return err
	}
	gateway, err := cluster.DecodeObjects(`---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: model}, spec: {controllerName: example.com/model}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: model, namespace: default},
  spec: {gatewayClassName: model, listeners: [{name: web, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}}`)
	if err != nil {
		return err
	}
	return c.ApplyObjects(ctx, append(definitions, gateway...)...)
})

// installModelGateway comes before t.Parallel, so that no kind appears in the middle of another test's move.
func installModelGateway(t *testing.T) {
	t.Helper()
	require.NoError(t, modelGateway())
}

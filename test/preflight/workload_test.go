package preflight_test

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/preflight"
)

const (
	template   = "selector: {matchLabels: {app: $APP}}, template: {metadata: {labels: {app: $APP}}, spec: {containers: [{name: main, image: db}]}}"
	claimSpec  = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	scalesAuth = "spec: {scaleTargetRef: {name: auth}, triggers: [{type: cpu, metadata: {value: '50'}}]}"
	inRelease  = " annotations: {meta.helm.sh/release-name: login}"
	jobPodSpec = "containers: [{name: main, image: job}], restartPolicy: Never"
)

var workloadScenarios = []scenario{
	{"workload", "a StatefulSet", []step{
		{apply: object("apps/v1", "StatefulSet", "$FROM/other", "spec: {replicas: 0, "+strings.ReplaceAll(template, "$APP", "other")+"}")},
		{apply: object("apps/v1", "StatefulSet", "$FROM/cache", "spec: {replicas: 0, "+template+"}")},
		{
			apply: object("apps/v1", "StatefulSet", "$FROM/db", "spec: {replicas: 0, volumeClaimTemplates: [{metadata: {name: data}, "+claimSpec+"}], "+template+"}"),
			want:  "blocker StatefulSet/$FROM/db: StatefulSet $FROM/db has a claim for each pod, and their volumes do not follow: …",
		},
		{do: stopsFirst(db)},
	}},
	{"workload", "nothing selected", []step{
		{apply: service("$FROM/auth", "selector: {app: typo}, ports: [{port: 80}]"), want: "blocker: Service $FROM/auth selects no workload."},
	}},
	{"workload", "a missing ConfigMap", []step{
		{apply: deployment("", "", "envFrom: [{configMapRef: {name: gone, optional: true}}]")},
		{
			apply: deployment("", "", "envFrom: [{configMapRef: {name: gone}}]"),
			want:  "blocker ConfigMap/$FROM/gone: Deployment $FROM/auth needs ConfigMap gone, which does not exist.",
		},
	}},
	{"headless", "the Service", []step{
		{apply: service("$FROM/peers", "clusterIP: None")},
		{
			do: func(w *world) {
				w.paste("kubectl delete service auth --namespace $FROM")
				w.apply(service("$FROM/auth", "clusterIP: None, "+authSpec))
			},
			want: "blocker: Service $FROM/auth is headless.",
		},
		{scope: preflight.Aliasing, want: "blocker: Service $FROM/auth is headless."},
		{bridge: true},
	}},
	{"volumes", "a claim", []step{
		{apply: deployment("", "volumes: [{name: scratch, emptyDir: {}}]", "")},
		{
			apply: deployment("", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]", ""),
			want:  "blocker PersistentVolumeClaim/$FROM/data: Deployment $FROM/auth mounts PersistentVolumeClaim data. It is not Bound.",
		},
		{apply: object("v1", "PersistentVolumeClaim", "$TO/data", claimSpec), want: "blocker …. One of that name exists in $TO."},
	}},
	{"shared-pods", "a second Service", []step{
		{apply: service("$FROM/metrics", "selector: {app: $APP, tier: cache}, ports: [{port: 90}]")},
		{apply: service("$FROM/metrics", authSpec), want: "blocker Service/$FROM/metrics: Service $FROM/metrics selects the same pods."},
	}},
	{"shared-pods", "a stranger's pod in the target", []step{
		{apply: pod("$TO/cache labels: {app: cache}", "", "")},
		{apply: pod("$TO/cache labels: {app: $APP}", "", ""), want: "blocker Service/$TO/auth: The copy of the Service would also select these pods in $TO: cache."},
	}},
	{"shared-pods", "a stranger's Service in the target", []step{
		{apply: strings.Replace(deployment("", "", ""), "{labels: {", "{labels: {tier: web, ", 1) + service("$TO/web", "selector: {tier: web}, ports: [{port: 80}]")},
		{apply: pod("$TO/site labels: {tier: web}", "", ""), want: "blocker Service/$TO/web: Service $TO/web serves other pods, and would select the new ones too."},
	}},
	{"operator", "a controlling owner", []step{
		{apply: object("v1", "ConfigMap", "$FROM/parent", ""), do: ownedBy("v1", "ConfigMap", "parent", false, service, "auth", authSpec)},
		{
			do:   ownedBy("v1", "ConfigMap", "parent", true, service, "auth", authSpec),
			want: "blocker Service/$FROM/auth: Service $FROM/auth is controlled by ConfigMap parent.",
		},
	}},
	{"singleton", "Recreate", []step{
		{},
		{
			do:   shell(`kubectl patch deployment auth --namespace $FROM --type merge --patch '{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}'`),
			want: "blocker Deployment/$FROM/auth: Deployment $FROM/auth has the Recreate strategy.",
		},
		{do: stopsFirst(auth)},
	}},
	{"empty-dir", "scratch, data, and what may be either", []step{
		{apply: deployment("replicas: 1", "volumes: [{name: v, emptyDir: {}}]", "volumeMounts: [{name: v, mountPath: /tmp/x}]")},
		{
			apply: deployment("replicas: 2", "volumes: [{name: v, emptyDir: {}}]", "image: postgres, volumeMounts: [{name: v, mountPath: /var/lib/postgresql/data}]"),
			want:  "blocker Deployment/$FROM/auth: Deployment $FROM/auth keeps /var/lib/postgresql/data in an emptyDir.",
		},
		{
			apply: deployment("replicas: 1", "volumes: [{name: v, emptyDir: {}}]", "image: grafana/grafana, volumeMounts: [{name: v, mountPath: /var/lib/grafana}]"),
			want:  "warning Deployment/$FROM/auth: Deployment $FROM/auth keeps /var/lib/grafana in an emptyDir.",
		},
	}},
	{"image", "an unfinished rollout", []step{
		{apply: deployment("replicas: 1", "", ""), do: pods(1)},
		{
			apply: deployment("replicas: 1, paused: true", "", "image: 'example.com/auth:2'"),
			want:  "warning Deployment/$FROM/auth: Container main of Deployment $FROM/auth asks for example.com/auth:2, but Pod auth-… runs example.com/auth:1.",
		},
	}},
	{"image", "set by hand", []step{
		{do: func(w *world) { c.Apply(w, w.from, w.names.Replace(deployment("", "", ""))) }},
		{do: shell("kubectl set image deployment/auth main=example.com/auth:hotfix --namespace $FROM"), want: "warning …, but the manifest last applied has example.com/auth:1."},
	}},
	{"image", "a tag that has moved", []step{
		{apply: deployment("replicas: 2", "", ""), do: pulled("sha256:aa", "sha256:aa")},
		{do: pulled("sha256:aa", "sha256:bb"), want: "warning … asks for example.com/auth:1, but its pods run sha256:aa and sha256:bb."},
	}},
	{"keda", "a ScaledObject", []step{
		{apply: object("keda.sh/v1alpha1", "ScaledObject", "$FROM/other", strings.ReplaceAll(scalesAuth, "auth", "other"))},
		{
			apply: object("keda.sh/v1alpha1", "ScaledObject", "$FROM/auth annotations: {autoscaling.keda.sh/paused-replicas: '2'}", scalesAuth),
			want:  "blocker ScaledObject/$FROM/auth: ScaledObject $FROM/auth scales Deployment auth.",
		},
		{paste: true, want: "warning ScaledObject/$FROM/auth: …"},
		{paste: true},
	}},
	{"left-behind", "the rest of a release", []step{
		{apply: service("$FROM/auth"+inRelease, authSpec) + object("v1", "ConfigMap", "$FROM/used"+inRelease, "") +
			object("v1", "ConfigMap", "$FROM/foreign", "") + deployment("", "", "envFrom: [{configMapRef: {name: used}}]")},
		{
			apply: object("batch/v1", "CronJob", "$FROM/prune"+inRelease, "spec: {schedule: '@daily', jobTemplate: {spec: {template: {spec: {"+jobPodSpec+"}}}}}") +
				object("v1", "ConfigMap", "$FROM/dashboard"+inRelease, "") + widget("$FROM/cache"+inRelease, ""),
			want: "warning: Release login also holds ConfigMap/dashboard, CronJob/prune and Widget/cache.",
		},
		{apply: object("v1", "ConfigMap", "$TO/dashboard", "") + widget("$TO/cache", ""), want: "warning: Release login also holds CronJob/prune."},
	}},
	{"monitors", "a ServiceMonitor and a PodMonitor", []step{
		{apply: monitor("ServiceMonitor", "$FROM/other", "other", "endpoints: []") + monitor("ServiceMonitor", "$OTHER/elsewhere", "$APP", "endpoints: []")},
		{
			apply: monitor("ServiceMonitor", "$FROM/auth", "$APP", "endpoints: []") + monitor("PodMonitor", "$OTHER/auth", "$APP", "namespaceSelector: {matchNames: [$FROM]}"),
			want: "warning PodMonitor/$OTHER/auth: PodMonitor $OTHER/auth scrapes it in $FROM only.\n" +
				"warning ServiceMonitor/$FROM/auth: ServiceMonitor $FROM/auth scrapes it in $FROM only.",
		},
		{apply: monitor("ServiceMonitor", "$TO/auth", "$APP", "endpoints: []") + monitor("PodMonitor", "$OTHER/auth", "$APP", "namespaceSelector: {any: true}")},
	}},
	{"monitors", "a label that the copy loses", []step{
		{
			apply: service("$FROM/auth labels: {app: $APP, app.kubernetes.io/instance: $APP}, annotations: {argocd.argoproj.io/tracking-id: x}", authSpec) +
				strings.Replace(monitor("ServiceMonitor", "$OTHER/auth", "$APP", "endpoints: [], namespaceSelector: {any: true}"), "{app:", "{app.kubernetes.io/instance:", 1),
			want: "warning ServiceMonitor/$OTHER/auth: ServiceMonitor $OTHER/auth selects the Service by app.kubernetes.io/instance=$APP, which its copy does not match.",
		},
		{apply: monitor("ServiceMonitor", "$OTHER/auth", "$APP", "endpoints: [], namespaceSelector: {any: true}")},
	}},
}

func monitor(kind, where, app, spec string) string {
	return object("monitoring.coreos.com/v1", kind, where, "spec: {selector: {matchLabels: {app: "+app+"}}, "+spec+"}")
}

// ownedBy applies an object in $FROM with an owner that exists there, so that the garbage collector leaves it alone.
func ownedBy(apiVersion, kind, owner string, controller bool, manifest func(where, spec string) string, name, spec string) func(*world) {
	return func(w *world) {
		o := &unstructured.Unstructured{}
		o.SetAPIVersion(apiVersion)
		o.SetKind(kind)
		require.NoError(w, c.Client.Get(w.Context(), client.ObjectKey{Namespace: w.from, Name: owner}, o))
		w.apply(manifest(fmt.Sprintf("$FROM/%s ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: %t}]",
			name, apiVersion, kind, owner, o.GetUID(), controller), spec))
	}
}

// pulled reports, as a kubelet would, the digest that each Pod runs.
func pulled(digests ...string) func(*world) {
	return func(w *world) {
		for i, p := range w.runningPods(w.from, len(digests)) {
			patch := fmt.Sprintf(`{"status":{"containerStatuses":[{"name":"main","image":"auth","imageID":"example.com/auth@%s","ready":true,"restartCount":0}]}}`, digests[i])
			require.NoError(w, c.Client.Status().Patch(w.Context(), &p, client.RawPatch(types.MergePatchType, []byte(patch))))
		}
	}
}

package preflight_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/workload"
	"example.com/handover/test/cluster"
)

const (
	knowsNamespace = "{name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}"
	rabbitName     = "{name: RABBITMQ_NODE_NAME, value: 'rabbit@db-0.db.%s.svc'}"
	ranges         = " annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000, openshift.io/sa.scc.mcs: '%s'}"
)

var dataScenarios = []scenario{
	{"downtime", "why, and with whom", []step{
		{apply: volumeFor(onNFS) + mountsData + cronJob("backup", "")},
		{do: dataFollows, want: "blocker Deployment/$FROM/auth: Deployment $FROM/auth stops before its copy starts, since the volume of its claim data follows it."},
		{
			do: follows([]workload.Ref{auth, backup}, "data"),
			want: "blocker CronJob/$FROM/backup: … It shares storage with Deployment/auth, so they stop together.\n" +
				"blocker Deployment/$FROM/auth: … It shares storage with CronJob/backup, so they stop together.",
		},
		{scope: preflight.Resuming},
	}},
	{"volumes", "a claim that follows, in each state", []step{
		{apply: volumeFor(onNFS) + mountsData, do: isBound("data"), scope: preflight.Guards, want: "blocker PersistentVolumeClaim/$FROM/data: … It came after the move was approved."},
		{do: dataFollows},
		{apply: claim("$TO/data", "storageClassName: $APP, volumeName: $APP"), scope: preflight.Guards},
		{do: shell("kubectl delete pvc data --namespace $FROM"), scope: preflight.Guards},
	}},
	{"volumes", "a StatefulSet's claims follow all or none", []step{
		{apply: store("replicas: 0", "") + claim("$FROM/data-db-0", provisioned), do: storeFollows},
		{
			apply: claim("$FROM/data-db-1", ""), final: true,
			want: "blocker StatefulSet/$FROM/db: The volumes of StatefulSet $FROM/db must all follow, and that of claim data-db-1 does not. It is not Bound.",
		},
		{apply: claim("$FROM/data-db-2", provisioned), do: isBound("data-db-2"), scope: preflight.Guards},
		{apply: claim("$TO/data-db-2", ""), final: true, want: "blocker … claim data-db-1 does not. …\nblocker … claim data-db-2 does not. One of that name exists in $TO."},
	}},
	{"claim", "an owner", []step{
		{apply: store("replicas: 0, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}", "") + claim("$FROM/data-db-0", provisioned), do: storeFollows},
		{do: owns("apps/v1", "StatefulSet", "db", "data-db-0")},
		{
			apply: widget("$FROM/db", ""), do: owns("example.com/v1", "Widget", "db", "data-db-0"), final: true,
			want: "blocker PersistentVolumeClaim/$FROM/data-db-0: PersistentVolumeClaim $FROM/data-db-0 belongs to Widget db.",
		},
	}},
	{"claim", "being deleted", []step{
		{apply: claim("$FROM/data finalizers: [example.com/hold]", provisioned) + mountsData, do: dataFollows},
		{do: shell("kubectl delete pvc data --namespace $FROM --wait=false"), final: true, want: "blocker …: PersistentVolumeClaim $FROM/data is being deleted."},
		{paste: true, final: true, want: "blocker … is being deleted."},
		{do: shell("kubectl get pv $(kubectl get pvc data --namespace $FROM --output jsonpath={.spec.volumeName}) | grep Retain"), scope: preflight.Resuming},
	}},
	{"claim", "a namesake that waits for the volume", []step{
		{apply: volumeFor(onNFS) + mountsData + claim("$TO/data", "storageClassName: $APP, volumeName: $APP"), do: dataFollows},
		{
			do: func(w *world) {
				w.paste("kubectl delete pvc data --namespace $TO")
				w.apply(strings.NewReplacer("1Gi", "2Gi", "Once", "Many").Replace(claim("$TO/data", "storageClassName: other, volumeName: $APP")))
			},
			final: true, want: "blocker …: PersistentVolumeClaim $TO/data would get the volume, and differs from the old claim in its access modes, class and size.",
		},
		{paste: true},
	}},
	{"claim", "the target's limits", []step{
		{apply: volumeFor(onNFS) + mountsData, do: dataFollows, toNew: true},
		{
			apply: object("v1", "LimitRange", "$TO/small", "spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 500Mi}}]}"),
			want:  "blocker PersistentVolumeClaim/$FROM/data: $TO refuses a copy of PersistentVolumeClaim $FROM/data: …maximum storage usage per PersistentVolumeClaim is 500Mi…",
		},
	}},
	{"quota", "the claims and pods of a StatefulSet", []step{
		{apply: store("replicas: 2, podManagementPolicy: Parallel", ""), do: follows([]workload.Ref{db}, "data-db-0", "data-db-1")},
		{
			do:   limits("pods: 1, persistentvolumeclaims: 1, requests.storage: 2Gi, folders.storageclass.storage.k8s.io/requests.storage: 1Gi"),
			want: "blocker … short of folders.storageclass.storage.k8s.io/requests.storage (needs 2Gi, has 1Gi left), persistentvolumeclaims (needs 2, has 1 left) and pods (needs 2, has 1 left).",
		},
		{do: limits("pods: 2, persistentvolumeclaims: 2, other.storageclass.storage.k8s.io/requests.storage: 1Gi")},
	}},
	{"pod-admission", "a StatefulSet with claims", []step{
		{apply: store("replicas: 0", "securityContext: {privileged: true}"), do: stopsFirst(db)},
		{
			apply: namespace("$TO labels: {pod-security.kubernetes.io/enforce: baseline}"),
			do: func(w *world) {
				cluster.Eventually(w, "the level is enforced", func(ctx context.Context) error {
					if c.Kubectl(ctx, "", "run", "trial", "--namespace", w.to, "--image", "db", "--privileged", "--dry-run=server").Err == nil {
						return errors.New("a privileged Pod is admitted")
					}
					return nil
				})
			},
			want: "blocker StatefulSet/$FROM/db: $TO refuses a Pod of StatefulSet $FROM/db: …violates PodSecurity…",
		},
	}},
	{"shared-claim", "what stays", []step{
		{apply: volumeFor(onNFS) + deployment("replicas: 1", dataVolume, ""), do: dataFollows},
		{apply: cronJob("backup", "suspend: true"), want: "blocker CronJob/$FROM/backup: CronJob $FROM/backup stays, and mounts PersistentVolumeClaim $FROM/data."},
		{
			apply: cronJob("backup", "suspend: false") + object("batch/v1", "Job", "$FROM/backup-29000000", "spec: {template: {spec: {"+jobPodSpec+", "+dataVolume+"}}}"),
			do:    pods(2), final: true, want: "blocker CronJob/$FROM/backup: …",
		},
		{do: follows([]workload.Ref{auth, backup}, "data")},
		{apply: pod("$FROM/debug", dataVolume, ""), scope: preflight.Guards, final: true, want: "blocker Pod/$FROM/debug: Pod $FROM/debug stays, and mounts …"},
		{do: shell("kubectl delete pod debug --namespace $FROM")},
		{apply: pod("$TO/thief", dataVolume, ""), want: "blocker Pod/$TO/thief: Pod $TO/thief mounts a claim named data, and is no part of the move."},
	}},
	{"volume-secret", "in the old namespace", []step{
		{
			apply: mountsData + volumeFor("csi: {driver: example.com, volumeHandle: $APP, nodeStageSecretRef: {name: keys, namespace: $FROM}, controllerExpandSecretRef: {name: admin, namespace: $OTHER}}"),
			do:    dataFollows, want: "blocker Secret/$FROM/keys: PersistentVolume $APP needs Secret $FROM/keys, and that reference cannot be changed.",
		},
	}},
	{"volume-secret", "in the pod's namespace", []step{
		{
			apply: mountsData + secret("$FROM/keys", "") + volumeFor("azureFile: {shareName: a, secretName: keys}"),
			do:    dataFollows, want: "blocker Secret/$FROM/keys: PersistentVolume $APP needs Secret keys in its pods' namespace, and $TO has none.",
		},
		{paste: true},
	}},
	{"node-name", "variables, flags and scripts", []step{
		// As Bitnami's charts have it: the namespace is only in an address.
		{
			apply: store("replicas: 0", "env: ["+knowsNamespace+", {name: REPMGR_NODE_NAME, value: db-0}, {name: REPMGR_NODE_NETWORK_NAME, value: 'db-0.db.$(NS)'}]") + claim("$FROM/data-db-0", provisioned),
			do:    storeFollows,
		},
		{
			apply: store("replicas: 0", "env: ["+knowsNamespace+", "+fmt.Sprintf(rabbitName, "$(NS)")+"]"), final: true,
			want: "blocker StatefulSet/$FROM/db: Container main of StatefulSet $FROM/db builds RABBITMQ_NODE_NAME from its namespace.",
		},
		{apply: store("replicas: 0", "env: [{name: RABBITMQ_USE_LONGNAME, value: 'true'}]"), final: true, want: "blocker … builds RABBITMQ_NODENAME from its namespace."},
		{apply: store("replicas: 0", "env: ["+knowsNamespace+", {name: RABBITMQ_USE_LONGNAME, value: 'true'}, "+fmt.Sprintf(rabbitName, "$FROM")+"]")},
		{
			// The name is spelled out too late for the folder.
			do: shell(`kubectl patch statefulset db --namespace $FROM --type json --patch '[` +
				`{"op":"add","path":"/spec/template/spec/containers/0/env/1","value":{"name":"RABBITMQ_NODE_NAME","value":"rabbit@db-0.db.$(NS).svc"}},` +
				`{"op":"add","path":"/spec/template/spec/containers/0/env/2","value":{"name":"DIR","value":"/data/$(RABBITMQ_NODE_NAME)"}}]'`),
			final: true, want: "blocker … builds RABBITMQ_NODE_NAME from its namespace.",
		},
		{do: shell(`kubectl patch statefulset db --namespace $FROM --type json --patch '[{"op":"remove","path":"/spec/template/spec/containers/0/env/2"}]'`)},
		{do: shell(`kubectl patch statefulset db --namespace $FROM --type json --patch '[{"op":"replace","path":"/spec/template/spec/containers/0/env","value":[]}]'`)},
		{apply: store("replicas: 0", "env: ["+knowsNamespace+"], args: [--cluster-name, 'shop-$(NS)']"), want: "blocker … builds --cluster-name from its namespace."},
		{
			apply: store("replicas: 0", `args: ["home=$(cat /run/secrets/kubernetes.io/serviceaccount/namespace)\nexec db -Enode.name=db.${home}"]`),
			want:  "blocker … builds -Enode.name from its namespace.",
		},
	}},
	{"uid-range", "OpenShift's ranges", []step{
		{apply: volumeFor(onNFS) + mountsData + namespace("$FROM"+fmt.Sprintf(ranges, "s0:c26,c5")) + namespace("$TO"+fmt.Sprintf(ranges, "s0:c27,c4"))},
		{do: dataFollows, want: "blocker Namespace/$TO: The volumes' files were written under openshift.io/sa.scc.mcs=s0:c26,c5, which $TO lacks."},
		{paste: true},
		{toNew: true, want: "blocker Namespace/$NEW: … openshift.io/sa.scc.uid-range=1000650000/10000 and …"},
		{toNew: true, paste: true},
	}},
	{"reference", "a claim that follows", []step{
		{apply: volumeFor(onNFS) + mountsData, do: dataFollows},
		{apply: widget("$FROM/nightly", "source: {persistentVolumeClaimName: data}"), want: "warning Widget/$FROM/nightly: … names PersistentVolumeClaim/data …"},
	}},
	{"left-behind", "a claim that follows", []step{
		{apply: service("$FROM/auth"+inRelease, authSpec) + claim("$FROM/data"+inRelease, provisioned) + mountsData, want: "warning: Release login also holds PersistentVolumeClaim/data."},
		{do: dataFollows},
	}},
}

const (
	storePods = "podSelector: {matchLabels: {tier: db}}"
	peersIn   = "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, " + storePods + "}"
)

// amongMembers lets the store's members in each of the namespaces call those in the policy's.
func amongMembers(namespace string, from ...string) string {
	var peers []string
	for _, other := range from {
		peers = append(peers, fmt.Sprintf(peersIn, other))
	}
	return networkPolicy(namespace+"/db", storePods+", ingress: [{ports: [{port: 2380}], from: ["+strings.Join(peers, ", ")+"]}]")
}

var straddlingScenarios = []scenario{
	{"network-policy", "members on both sides", []step{
		{apply: store("replicas: 1", "") + amongMembers("$FROM", "$FROM") + amongMembers("$TO", "$FROM", "$TO"), do: stopsFirst(db)},
		{
			apply: store("replicas: 2", ""),
			want:  "blocker NetworkPolicy/$FROM/db: NetworkPolicy $FROM/db lets the pods of StatefulSet/db call those of StatefulSet/db within $FROM, but not across the two namespaces.",
		},
		{apply: amongMembers("$FROM", "$FROM", "$TO")},
		{apply: networkPolicy("$FROM/db", storePods+", ingress: [{ports: [{port: 2380}]}]") + networkPolicy("$TO/db", storePods+", ingress: [{ports: [{port: 2380}]}]")},
	}},
	{"network-policy", "members, and a policy that only the target has", []step{
		{apply: store("replicas: 2", "") + amongMembers("$TO", "$TO"), want: "warning NetworkPolicy/$TO/db: …"},
		{do: stopsFirst(db), want: "blocker NetworkPolicy/$TO/db: … within $TO, but not across the two namespaces.\nwarning NetworkPolicy/$TO/db: …"},
		{apply: amongMembers("$TO", "$TO", "$FROM"), want: "warning NetworkPolicy/$TO/db: …"},
	}},
	{"istio-outbound", "members on both sides", []step{
		{apply: store("replicas: 2", "") + authorize("$FROM/db", "selector: {matchLabels: {tier: db}}, rules: [{from: [{source: {principals: ["+oldPrincipal+"]}}]}]")},
		{do: stopsFirst(db), want: "blocker AuthorizationPolicy/$FROM/db: AuthorizationPolicy $FROM/db allows $FROM/default and not $TO/default."},
		{apply: authorize("$FROM/db", "selector: {matchLabels: {tier: db}}, rules: [{from: [{source: {principals: ["+oldPrincipal+", "+newPrincipal+"]}}]}]")},
	}},
}

package preflight_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/workload"
	"example.com/handover/test/cluster"
)

var (
	auth   = workload.Ref{Kind: "Deployment", Name: "auth"}
	db     = workload.Ref{Kind: "StatefulSet", Name: "db"}
	backup = workload.Ref{Kind: "CronJob", Name: "backup"}

	mountsData = deployment("", dataVolume, "")
)

const (
	dataVolume  = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	dataMount   = "volumeMounts: [{name: data, mountPath: /data}]"
	provisioned = "storageClassName: " + cluster.StorageClass
)

func claim(where, spec string) string {
	return object("v1", "PersistentVolumeClaim", where, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "+spec+"}")
}

// volumeFor is the volume $APP, and the claim $FROM/data that is bound to it.
func volumeFor(source string) string {
	return object("v1", "PersistentVolume", "/$APP", "spec: {storageClassName: $APP, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], "+source+"}") +
		claim("$FROM/data", "storageClassName: $APP, volumeName: $APP")
}

const onNFS = "nfs: {server: files.example.com, path: /$APP}"

// store is a StatefulSet behind the Service, with a claim for each member.
func store(spec, container string) string {
	return object("apps/v1", "StatefulSet", "$FROM/db", "spec: {"+spec+", selector: {matchLabels: {app: $APP, tier: db}}, "+
		"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "+provisioned+"}}], "+
		"template: {metadata: {labels: {app: $APP, tier: db}}, spec: {containers: [{name: main, image: db, "+dataMount+", "+container+"}]}}}")
}

func cronJob(name, spec string) string {
	return object("batch/v1", "CronJob", "$FROM/"+name, "spec: {schedule: '0 0 30 2 *', jobTemplate: {spec: {template: {spec: {"+jobPodSpec+", "+dataVolume+"}}}}, "+spec+"}")
}

// stopsFirst records workloads as the planner would. Those that no Service selects join the move.
func stopsFirst(refs ...workload.Ref) func(*world) {
	return func(w *world) {
		if w.journal == nil {
			w.journal = &journal.Journal{Name: "auth", From: w.from, To: w.to}
		}
		for _, ref := range refs {
			if !w.journal.StopsFirst(ref) {
				w.journal.Swapped = append(w.journal.Swapped, journal.Swapped{Ref: ref, ByMember: ref == db})
				slices.SortFunc(w.journal.Swapped, func(a, b journal.Swapped) int { return a.Compare(b.Ref) })
			}
			if ref == backup {
				w.named = []workload.Ref{ref}
			}
		}
	}
}

// follows records the volumes of some claims, once they are Bound.
func follows(users []workload.Ref, claims ...string) func(*world) {
	return func(w *world) {
		stopsFirst(users...)(w)
		for _, name := range claims {
			w.journal.Volumes = slices.DeleteFunc(w.journal.Volumes, func(volume journal.Volume) bool { return volume.Claim == name })
			w.journal.Volumes = append(w.journal.Volumes, journal.Volume{Name: w.bound(w.from, name).Spec.VolumeName, Claim: name, Users: users})
		}
	}
}

var (
	dataFollows  = follows([]workload.Ref{auth}, "data")
	storeFollows = follows([]workload.Ref{db}, "data-db-0")
)

func (w *world) bound(namespace, name string) *corev1.PersistentVolumeClaim {
	stored := &corev1.PersistentVolumeClaim{}
	cluster.Eventually(w, "the claim is bound", func(ctx context.Context) error {
		if err := c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, stored); err != nil || stored.Status.Phase == corev1.ClaimBound {
			return err
		}
		return fmt.Errorf("it is %s", stored.Status.Phase)
	})
	return stored
}

func isBound(name string) func(*world) { return func(w *world) { w.bound(w.from, name) } }

// owns makes an object of the old namespace the only owner of a claim.
func owns(apiVersion, kind, owner, name string) func(*world) {
	return shell(fmt.Sprintf(`kubectl patch pvc %s --namespace $FROM --type merge --patch '{"metadata":{"ownerReferences":[{"apiVersion":%q,"kind":%q,"name":%q,`+
		`"uid":"'$(kubectl get %[3]s %[4]s --namespace $FROM --output jsonpath={.metadata.uid})'"}]}}'`, name, apiVersion, kind, owner))
}

// limits gives the target a quota, and waits until that is enforced.
func limits(hard string) func(*world) {
	return func(w *world) {
		w.apply(object("v1", "ResourceQuota", "$TO/room", "spec: {hard: {"+hard+"}}"))
		quota := &corev1.ResourceQuota{}
		require.Eventually(w, func() bool {
			return c.Client.Get(w.Context(), client.ObjectKey{Namespace: w.to, Name: "room"}, quota) == nil &&
				equality.Semantic.DeepEqual(quota.Spec.Hard, quota.Status.Hard) && len(quota.Status.Used) == len(quota.Spec.Hard)
		}, time.Minute, 20*time.Millisecond)
	}
}

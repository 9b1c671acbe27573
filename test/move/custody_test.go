package move

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

// provisioned is the spec of a claim that gets a volume whose policy is Delete.
const provisioned = "spec: {storageClassName: " + cluster.StorageClass + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"

func provisionedClaim(name string) string {
	return strings.Replace(claimOf(name, ""), claimSpec, provisioned, 1)
}

// custody judges what becomes of a scene's data, by the files and by Kubernetes' own fields. It knows nothing of moves.
type custody struct {
	scene *scene
	// volumes have a file each, and are as they were when they got it.
	volumes map[string]*corev1.PersistentVolume
	changes func(markers string) []written
	// meddled is the revision from which a person may have stopped pods, or made some that cannot start.
	meddled int
	// ended is that of the first cleanup after meddling or edits. It keeps an idle workload that has changed, and its claims.
	ended int
}

// takeCustody comes before the application is created.
func (s *scene) takeCustody() *custody {
	core := s.Clientset.CoreV1().RESTClient()
	return &custody{scene: s, volumes: map[string]*corev1.PersistentVolume{}, meddled: math.MaxInt, ended: math.MaxInt, changes: s.watchChanges(everywhere(core, "pods"),
		everywhere(core, "persistentvolumeclaims"), everywhere(core, "persistentvolumes"), everywhere(s.Clientset.BatchV1().RESTClient(), "cronjobs"))}
}

func (k *custody) allowMeddling() { k.meddled = min(k.meddled, revisionOf(k.scene.revision())) }

func (k *custody) allowLeftovers() { k.ended = min(k.ended, revisionOf(k.scene.revision())) }

func rowsOf(volume *corev1.PersistentVolume) string {
	return filepath.Join(volume.Spec.HostPath.Path, "rows")
}

// writeFiles puts a file on each volume that is new.
func (k *custody) writeFiles() {
	s := k.scene
	for _, claim := range slices.Concat(s.claimsIn(s.from), s.claimsIn(s.to)) {
		if claim.Status.Phase == corev1.ClaimBound && k.volumes[claim.Spec.VolumeName] == nil {
			volume := get[corev1.PersistentVolume](s, "", claim.Spec.VolumeName)
			require.NoError(s, os.WriteFile(rowsOf(volume), []byte(volume.Name), 0o600))
			k.volumes[volume.Name] = volume
		}
	}
}

func (s *scene) claimsIn(namespace string) []corev1.PersistentVolumeClaim {
	var claims corev1.PersistentVolumeClaimList
	require.NoError(s, s.Client.List(s.Context(), &claims, client.InNamespace(namespace)))
	return claims.Items
}

func (k *custody) requireFiles(when string) {
	k.scene.Helper()
	for name, volume := range k.volumes {
		rows, err := os.ReadFile(rowsOf(volume))
		require.NoError(k.scene, err, "the data of %s, %s", volume.Spec.ClaimRef.Name, when)
		require.Equal(k.scene, name, string(rows))
	}
}

// holders maps each claim's name to the namespace in which a pod could mount its volume, or to "".
func (k *custody) holders() map[string]string {
	holders := map[string]string{}
	for name, first := range k.volumes {
		holders[first.Spec.ClaimRef.Name] = ""
		if volume := get[corev1.PersistentVolume](k.scene, "", name); volume != nil && volume.Spec.ClaimRef != nil {
			ref := volume.Spec.ClaimRef
			claim := get[corev1.PersistentVolumeClaim](k.scene, ref.Namespace, first.Spec.ClaimRef.Name)
			if claim != nil && claim.UID == ref.UID && claim.Spec.VolumeName == name && claim.Status.Phase == corev1.ClaimBound && claim.DeletionTimestamp == nil {
				holders[claim.Name] = claim.Namespace
			}
		}
	}
	return holders
}

// holder is the one namespace that has all the volumes, or "".
func (k *custody) holder() string {
	if namespaces := slices.Compact(slices.Sorted(maps.Values(k.holders()))); len(namespaces) == 1 {
		return namespaces[0]
	}
	return ""
}

func (k *custody) requireHeldBy(namespace string) {
	k.scene.Helper()
	cluster.Eventually(k.scene, namespace+" has all the volumes", func(context.Context) error {
		if k.holder() != namespace {
			return fmt.Errorf("they are in %v", k.holders())
		}
		return nil
	})
	k.requireFiles("in " + namespace)
}

// assertAsAtFirst holds once nothing of a move is left: each policy is back, and each volume has one claim.
func (k *custody) assertAsAtFirst() {
	s := k.scene
	s.Helper()
	for name, first := range k.volumes {
		volume := get[corev1.PersistentVolume](s, "", name)
		require.NotNil(s, volume, first.Spec.ClaimRef.Name)
		assert.Equal(s, corev1.PersistentVolumeReclaimDelete, volume.Spec.PersistentVolumeReclaimPolicy, first.Spec.ClaimRef.Name)
		assert.NotContains(s, fmt.Sprint(volume.Annotations), "policy.example.com", first.Spec.ClaimRef.Name)
		idle := map[string]string{s.from: s.to, s.to: s.from}[volume.Spec.ClaimRef.Namespace]
		if claim := get[corev1.PersistentVolumeClaim](s, idle, first.Spec.ClaimRef.Name); claim != nil && !k.isLeftOver(claim) {
			assert.NotNil(s, claim.DeletionTimestamp, "claim %s/%s is left", idle, claim.Name)
		}
	}
}

func (k *custody) isLeftOver(claim *corev1.PersistentVolumeClaim) bool {
	if claim.Name == "files" {
		return k.ended < math.MaxInt && k.scene.deployment(claim.Namespace, "files") != nil
	}
	return k.ended < math.MaxInt && get[appsv1.StatefulSet](k.scene, claim.Namespace, "db") != nil
}

// bothDelete is the retention of the StatefulSets whose data is in custody.
const bothDelete = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete},"

func (s *scene) assertRetentionIsBack(namespace, name string) {
	s.Helper()
	if set := get[appsv1.StatefulSet](s, namespace, name); set != nil {
		assert.Equal(s, "{Delete Delete}", fmt.Sprint(*set.Spec.PersistentVolumeClaimRetentionPolicy), "the retention of %s/%s", namespace, name)
		assert.Zero(s, cmp.Or(set.Spec.Ordinals, &appsv1.StatefulSetOrdinals{}).Start)
	}
}

// faults ends the custody. It gives the binder its chance to delete, and returns the first revision to break each rule.
func (k *custody) faults() []string {
	k.scene.Helper()
	k.scene.awaitDeletions()
	k.requireFiles("in the end")
	then, first := moment{objects: map[string]client.Object{}}, map[string]string{}
	for _, change := range k.changes(podsOf("Deployment", "marker", "", "") + cronJob + provisionedClaim("marker")) {
		if volume, ok := change.Object.(*corev1.PersistentVolume); ok && k.volumes[volume.Name] == nil {
			continue
		}
		revision := revisionOf(change.GetResourceVersion())
		then.alone, then.hasLeftovers = revision <= k.meddled, revision > k.ended
		for _, fault := range then.advance(change) {
			first[fault] = cmp.Or(first[fault], fmt.Sprintf("%s, at revision %s, of %T %s", fault, change.GetResourceVersion(), change.Object, client.ObjectKeyFromObject(change)))
		}
	}
	return slices.Sorted(maps.Values(first))
}

// moment is the scene at one revision.
type moment struct {
	objects map[string]client.Object
	// wasWhole is set once two members have been ready.
	wasWhole bool
	// Some rules hold only while the scene is left alone, or has no leftovers.
	alone, hasLeftovers bool
}

func all[T client.Object](m *moment) (found []T) {
	for _, object := range m.objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

// advance applies a write, and returns the rules that are then broken.
func (m *moment) advance(change written) (faults []string) {
	key := fmt.Sprintf("%T %s", change.Object, client.ObjectKeyFromObject(change))
	before, _ := m.objects[key].(*corev1.PersistentVolume)
	if m.objects[key] = change.Object; change.deleted {
		delete(m.objects, key)
	}
	if now, _ := m.objects[key].(*corev1.PersistentVolume); before != nil {
		if now == nil || now.Spec.ClaimRef == nil || now.Spec.ClaimRef.UID == "" || now.Spec.ClaimRef.Name != before.Spec.ClaimRef.Name {
			delete(m.objects, key)
			return []string{"the volume of " + before.Spec.ClaimRef.Name + " is deleted or given away"}
		}
		if now.Spec.ClaimRef.UID != before.Spec.ClaimRef.UID && (!isRetained(before) || !isRetained(now)) {
			faults = append(faults, "the volume of "+now.Spec.ClaimRef.Name+" changes hands without Retain")
		}
	}
	for _, volume := range all[*corev1.PersistentVolume](m) {
		faults = append(faults, m.faultsOf(volume)...)
	}
	ready := 0
	for _, pod := range all[*corev1.Pod](m) {
		if pod.Labels[appsv1.PodIndexLabel] != "" && len(claimsOfPod(&pod.Spec)) > 0 && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
			ready++
		}
	}
	if m.wasWhole = m.wasWhole || ready > 1; m.wasWhole && ready == 0 && m.alone {
		faults = append(faults, "two members are down")
	}
	return faults
}

func isRetained(volume *corev1.PersistentVolume) bool {
	return volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
}

func claimsOfPod(pod *corev1.PodSpec) (names []string) {
	for _, volume := range pod.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

func (m *moment) faultsOf(volume *corev1.PersistentVolume) (faults []string) {
	ref := volume.Spec.ClaimRef
	fault := func(broken bool, what string) {
		if broken {
			faults = append(faults, "the volume of "+ref.Name+" "+what)
		}
	}
	fault(volume.Annotations["policy.example.com/move-held-by"] != "" && !isRetained(volume), "is held without Retain")
	fault(volume.Status.Phase == corev1.VolumeReleased && (m.alone || !isRetained(volume)), "is Released")
	for _, claim := range all[*corev1.PersistentVolumeClaim](m) {
		isSecond := claim.Spec.VolumeName == volume.Name && claim.UID != ref.UID && claim.DeletionTimestamp == nil
		fault(isSecond && !m.hasLeftovers && !isRetained(volume), "has two claims without Retain")
	}
	for _, pod := range all[*corev1.Pod](m) {
		mounts := pod.Namespace != ref.Namespace && slices.Contains(claimsOfPod(&pod.Spec), ref.Name)
		fault(mounts && (m.alone || pod.Status.Phase == corev1.PodRunning), "has a pod on the other side")
	}
	for _, job := range all[*batchv1.CronJob](m) {
		mounts := job.Namespace != ref.Namespace && slices.Contains(claimsOfPod(&job.Spec.JobTemplate.Spec.Template.Spec), ref.Name)
		fault(mounts && m.alone && !*job.Spec.Suspend, "has a CronJob scheduled on the other side")
	}
	return faults
}

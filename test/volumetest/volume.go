// Package volumetest makes by hand the writes by which a move takes a volume along. The cluster's binder is the real one.
package volumetest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/test/cluster"
)

// Claim is the name of a volume's claim in both namespaces, and Move that of its move.
const Claim, Move = "data", "db"

// Volume is a folder with a file in it, set to Delete. It is bound in From, and a Pending claim in To asks for it.
type Volume struct {
	Name, From, To, File string

	t *testing.T
	c *cluster.Cluster
}

// New makes a Volume and its two namespaces.
func New(t *testing.T, c *cluster.Cluster) *Volume {
	t.Helper()
	folder, err := os.MkdirTemp("/tmp", "handover-volume-") //nolint:usetesting // the binder deletes only below /tmp
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	v := &Volume{From: c.Namespace(t, "from"), To: c.Namespace(t, "to"), File: filepath.Join(folder, "rows"), t: t, c: c}
	v.Name = "pv-" + v.From
	require.NoError(t, os.WriteFile(v.File, []byte("paid"), 0o600))
	v.create(fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, "+
		"persistentVolumeReclaimPolicy: Delete, hostPath: {path: %q}, claimRef: {namespace: %s, name: %s}}}", v.Name, folder, v.From, Claim))
	v.CreateClaim(v.From, v.Name)
	v.CreateClaim(v.To, v.Name)
	v.AwaitBound(v.From)
	return v
}

func (v *Volume) create(manifest string) {
	v.t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(v.t, yaml.Unmarshal([]byte(manifest), object))
	require.NoError(v.t, v.c.Client.Create(v.t.Context(), object))
}

// CreateClaim creates Claim in a namespace. It asks for a volume by name.
func (v *Volume) CreateClaim(namespace, volume string) {
	v.t.Helper()
	v.create(fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: %s, name: %s}, "+
		"spec: {volumeName: %q, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}", namespace, Claim, volume))
}

// DeleteClaim deletes Claim in a namespace, and waits until it is gone.
func (v *Volume) DeleteClaim(namespace string) {
	v.t.Helper()
	require.NoError(v.t, v.c.Kubectl(v.t.Context(), "", "delete", "pvc", Claim, "--namespace", namespace).Err)
}

// CreateMove stores a Move that lists the volume, and returns its name. Its spec needs a phase, and may have more.
func (v *Volume) CreateMove(attempt int, spec string) string {
	v.t.Helper()
	name := fmt.Sprintf("%s.%s.%d", v.From, Move, attempt)
	v.create(fmt.Sprintf("{apiVersion: policy.example.com/v1alpha1, kind: Move, metadata: {name: %s, labels: {policy.example.com/move-from: %s}}, "+
		"spec: {name: %s, attempt: %d, from: %[2]s, to: %[5]s, selection: {names: [statefulset/%[3]s]}, "+
		"state: {swapped: [{kind: StatefulSet, name: %[3]s}]}, "+
		"volumes: [{name: %[6]s, claim: %s, reclaimPolicy: Delete, users: [{kind: StatefulSet, name: %[3]s}]}], %[8]s}}", name, v.From, Move, attempt, v.To, v.Name, Claim, spec))
	return name
}

// Hold is the patch that sets Retain and the four marks.
func (v *Volume) Hold() string {
	return fmt.Sprintf(`{"metadata": {"annotations": {"policy.example.com/move-held-by": "%[1]s/%[3]s", "policy.example.com/move-reclaim-policy": "Delete", `+
		`"policy.example.com/moved-from": "%[1]s/%[4]s", "policy.example.com/moving-to": "%[2]s/%[4]s"}}, "spec": {"persistentVolumeReclaimPolicy": "Retain"}}`,
		v.From, v.To, Move, Claim)
}

// LetGo is the patch that removes the marks and sets a policy.
func LetGo(policy string) string {
	return `{"metadata": {"annotations": {"policy.example.com/move-held-by": null, "policy.example.com/move-reclaim-policy": null, ` +
		`"policy.example.com/moved-from": null, "policy.example.com/moving-to": null}}, "spec": {"persistentVolumeReclaimPolicy": "` + policy + `"}}`
}

// Turn is the patch that gives the volume to its claim in a namespace.
func (v *Volume) Turn(namespace string) string {
	v.t.Helper()
	claim := v.ClaimIn(namespace)
	require.NoError(v.t, v.c.Client.Get(v.t.Context(), client.ObjectKeyFromObject(claim), claim))
	return PointAt(namespace, Claim, claim.UID)
}

// PointAt is a patch that replaces claimRef.
func PointAt(namespace, name string, uid types.UID) string {
	return fmt.Sprintf(`{"spec": {"claimRef": {"namespace": %q, "name": %q, "uid": %q, "resourceVersion": null}}}`, namespace, name, uid)
}

// Patch applies a merge patch as a user.
func (v *Volume) Patch(user *cluster.Access, patch string, options ...client.PatchOption) error {
	return user.Client.Patch(v.t.Context(), v.Object(), client.RawPatch(types.MergePatchType, []byte(patch)), options...)
}

// Object has only the volume's name.
func (v *Volume) Object() *corev1.PersistentVolume {
	return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: v.Name}}
}

// ClaimIn has only the name of the volume's claim in a namespace.
func (v *Volume) ClaimIn(namespace string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: Claim}}
}

// Stored reads the volume.
func (v *Volume) Stored() *corev1.PersistentVolume {
	v.t.Helper()
	volume := v.Object()
	require.NoError(v.t, v.c.Client.Get(v.t.Context(), client.ObjectKeyFromObject(volume), volume))
	return volume
}

// AwaitBound waits until the volume and its claim in a namespace are Bound to each other.
func (v *Volume) AwaitBound(namespace string) {
	v.t.Helper()
	cluster.Eventually(v.t, "the volume is bound in "+namespace, func(ctx context.Context) error {
		volume, claim := v.Stored(), v.ClaimIn(namespace)
		if err := v.c.Client.Get(ctx, client.ObjectKeyFromObject(claim), claim); err != nil {
			return err
		}
		if volume.Status.Phase != corev1.VolumeBound || claim.Status.Phase != corev1.ClaimBound || volume.Spec.ClaimRef.UID != claim.UID {
			return fmt.Errorf("the volume is %s, and the claim %s", volume.Status.Phase, claim.Status.Phase)
		}
		return nil
	})
}

// AwaitReleased waits until the binder has seen that the volume's claim is gone.
func (v *Volume) AwaitReleased() {
	v.t.Helper()
	cluster.Eventually(v.t, "the volume is Released", func(context.Context) error {
		if phase := v.Stored().Status.Phase; phase != corev1.VolumeReleased {
			return fmt.Errorf("it is %s", phase)
		}
		return nil
	})
}

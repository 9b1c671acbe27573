package admission

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
	"example.com/handover/test/volumetest"
)

const setDelete = `{"spec": {"persistentVolumeReclaimPolicy": "Delete"}}`

func heldVolume(t *testing.T) *volumetest.Volume {
	v := volumetest.New(t, c)
	v.CreateMove(1, "phase: moving")
	require.NoError(t, v.Patch(c.Access, v.Hold()))
	return v
}

// refusedPatch really makes the write, so that the binder would act on one that got through.
func refusedPatch(t *testing.T, v *volumetest.Volume, patch string) string {
	t.Helper()
	return strings.NewReplacer(v.Name, "PV", v.From, "OLD", v.To, "NEW").Replace(denial(t, v.Patch(c.Access, patch)))
}

func TestOnlyAVolumeOfAnOpenMoveIsMarked(t *testing.T) {
	t.Parallel()
	v := volumetest.New(t, c)
	const unlisted = "no open Move lists it with these claims"
	assert.Equal(t, "move-order: PersistentVolume PV cannot be marked for move OLD/db: "+unlisted+".\nLet handover move mark it.", refusedPatch(t, v, v.Hold()))
	v.CreateMove(1, "phase: rolled-back, closed: true")
	assert.Contains(t, refusedPatch(t, v, v.Hold()), unlisted)

	v.CreateMove(2, "phase: moving")
	for old, changed := range map[string]string{"/db": "/other", "/data": "/other", v.To: "elsewhere"} {
		assert.Contains(t, refusedPatch(t, v, strings.ReplaceAll(v.Hold(), old, changed)), unlisted)
	}
	another := volumetest.New(t, c)
	assert.Contains(t, refusedPatch(t, another, v.Hold()), unlisted)
	assert.Contains(t, refusedPatch(t, v, strings.Replace(v.Hold(), "Retain", "Delete", 1)), "must stay on Retain")
	require.NoError(t, v.Patch(c.Access, v.Hold()))
	assert.Contains(t, refusedPatch(t, v, `{"metadata": {"annotations": {"policy.example.com/moving-to": "elsewhere/data"}}}`), unlisted)
}

func TestNoWriteGivesAHeldVolumeAway(t *testing.T) {
	t.Parallel()
	v, another := heldVolume(t), volumetest.New(t, c)
	assert.Equal(t, `move-order: PersistentVolume PV cannot take this claimRef: without one, any claim in the cluster could bind it.
Let the move take the steps in order, or roll it back. See: handover status --from OLD
To go on unguarded, an administrator removes the marks first, and leaves Retain: kubectl annotate pv PV `+
		"policy.example.com/move-held-by- policy.example.com/move-reclaim-policy- policy.example.com/moved-from- policy.example.com/moving-to-",
		refusedPatch(t, v, `{"spec": {"claimRef": null}}`))
	for patch, why := range map[string]string{
		setDelete: "must stay on Retain while move OLD/db holds it: with Delete,",
		`{"spec": {"claimRef": {"namespace": "` + v.To + `"}}}`:           "claim NEW/data has another UID",
		`{"spec": {"claimRef": {"uid": null}}}`:                           "claim OLD/data has another UID",
		`{"spec": {"claimRef": {"name": "a/b"}}}`:                         "claim OLD/a/b is neither OLD/data nor NEW/data",
		`{"metadata": {"annotations": null}, "spec": {"claimRef": null}}`: "any claim in the cluster could bind it",
		another.Turn(another.To):                                          "is neither OLD/data nor NEW/data",
		`{"metadata": {"annotations": null}, ` + strings.Replace(v.Turn(v.To)[1:], `{"claimRef"`, `{"persistentVolumeReclaimPolicy": "Delete", "claimRef"`, 1): "this write also changes its claimRef",
	} {
		assert.Contains(t, refusedPatch(t, v, patch), why, patch)
	}
	assert.Contains(t, denial(t, c.Client.Delete(t.Context(), v.Object())), "is held by move "+v.From+"/db")

	gone := v.Turn(v.To)
	v.DeleteClaim(v.To)
	assert.Contains(t, refusedPatch(t, v, gone), "claim NEW/data does not exist")
	v.CreateClaim(v.To, another.Name)
	assert.Contains(t, refusedPatch(t, v, v.Turn(v.To)), "claim NEW/data is for volume "+another.Name)
	v.DeleteClaim(v.To)
	v.CreateClaim(v.To, "")
	message := refusedPatch(t, v, v.Turn(v.To))
	assert.Contains(t, message, "claim NEW/data does not ask for it in spec.volumeName")
	v.AwaitBound(v.From)
	assert.FileExists(t, v.File)

	for line := range strings.Lines(message) {
		if i := max(strings.Index(line, "kubectl "), strings.Index(line, "handover ")); i >= 0 {
			c.Shell(t, "", strings.NewReplacer("PV", v.Name, "OLD", v.From).Replace(line[i:]))
		}
	}
	assert.Equal(t, corev1.PersistentVolumeReclaimRetain, v.Stored().Spec.PersistentVolumeReclaimPolicy)
	assert.NoError(t, v.Patch(c.Access, `{"spec": {"claimRef": null}}`, client.DryRunAll))
}

func TestAVolumeTurnsOnlyOnceItsPodsHaveEnded(t *testing.T) {
	t.Parallel()
	v := heldVolume(t)
	mounting := func(name, claim string) *corev1.Pod {
		return create(t, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: v.From, Name: name, Finalizers: []string{"example.com/slow"}},
			Spec: corev1.PodSpec{
				Containers: []corev1.Container{{Name: "db", Image: "db"}}, SchedulingGates: []corev1.PodSchedulingGate{{Name: "example.com/wait"}},
				Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}}},
			},
		})
	}
	mounting("bystander", "other")
	writer := mounting("writer", volumetest.Claim)
	const mounted = "PV cannot leave claim OLD/data while pod OLD/writer mounts it"
	assert.Contains(t, refusedPatch(t, v, v.Turn(v.To)), mounted)
	require.NoError(t, c.Client.Delete(t.Context(), writer))
	assert.Contains(t, refusedPatch(t, v, v.Turn(v.To)), mounted, "a pod that is being deleted may still write")
	require.NoError(t, c.Client.Status().Patch(t.Context(), writer, client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Succeeded"}}`))))

	for _, side := range []string{v.To, v.From, v.To} {
		require.NoError(t, v.Patch(c.Access, v.Turn(side)))
		v.AwaitBound(side)
	}
	require.NoError(t, v.Patch(c.Access, volumetest.LetGo("Delete")))
	assert.FileExists(t, v.File)
}

// The namespace controller waits some seconds before it deletes the claim, which looks alive until then.
func TestDeleteDoesNotComeBackInANamespaceThatIsBeingDeleted(t *testing.T) {
	t.Parallel()
	v := heldVolume(t)
	require.NoError(t, c.Client.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v.From}}))
	assert.Contains(t, refusedPatch(t, v, volumetest.LetGo("Delete")), "cannot go back to Delete")
}

func TestDeleteComesBackOnlyUnderALiveClaim(t *testing.T) {
	t.Parallel()
	v := heldVolume(t)
	claim := v.ClaimIn(v.From)
	setFinalizers := func(list string) {
		require.NoError(t, c.Client.Patch(t.Context(), claim, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": `+list+`}}`))))
	}
	setFinalizers(`["example.com/slow"]`)
	require.NoError(t, c.Client.Delete(t.Context(), claim))
	assert.Contains(t, refusedPatch(t, v, volumetest.LetGo("Delete")), "cannot go back to Delete, which would destroy its data: claim OLD/data is being deleted.")
	setFinalizers("null")
	v.AwaitReleased()
	for _, policy := range []string{"Delete", "Recycle"} {
		assert.Contains(t, refusedPatch(t, v, volumetest.LetGo(policy)), "cannot go back to "+policy+", which would destroy its data: it is Released.")
	}

	v.CreateClaim(v.From, v.Name)
	require.NoError(t, v.Patch(c.Access, v.Turn(v.From)))
	v.AwaitBound(v.From)
	require.NoError(t, v.Patch(c.Access, volumetest.LetGo("Delete")))
	assert.FileExists(t, v.File)

	v.DeleteClaim(v.From)
	cluster.Eventually(t, "the binder deletes a volume that was let go", func(context.Context) error {
		if _, err := os.Stat(v.File); err == nil {
			return errors.New("its file is still there")
		}
		return nil
	})
}

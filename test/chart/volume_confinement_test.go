package chart_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
	"example.com/handover/test/volumetest"
)

func TestAVolumeMoverIsConfinedWithoutTheWebhook(t *testing.T) {
	objects := slices.DeleteFunc(render(t, "roles: {allowedKeys: [example.com/edited-by]}"), func(object *unstructured.Unstructured) bool {
		return !slices.Contains([]string{"handover-volumes", "handover-volume-mover", "handover-mover"}, object.GetName())
	})
	require.NoError(t, c.ApplyObjects(t.Context(), objects...))
	defer func() {
		for _, object := range objects {
			assert.NoError(t, c.Client.Delete(t.Context(), object))
		}
	}()
	v, theirs := volumetest.New(t, c), volumetest.New(t, c)
	for _, binding := range []string{
		"clusterrolebinding volume-admin --clusterrole cluster-admin --user admin",
		"rolebinding mover --clusterrole handover-mover --user mover --user half --namespace " + v.From,
		"rolebinding mover --clusterrole handover-mover --user mover --namespace " + v.To,
		"clusterrolebinding volume-movers --clusterrole handover-volume-mover --user mover --user half --user admin",
	} {
		require.NoError(t, c.Kubectl(t.Context(), "", strings.Fields("create "+binding)...).Err)
	}
	mover, half := c.As(t, "mover"), c.As(t, "half")
	cluster.Eventually(t, "the policy is in force", func(context.Context) error {
		if err := v.Patch(mover, label("team", `"a"`), client.DryRunAll); err == nil || !strings.Contains(err.Error(), "handover-volumes") {
			return errors.Join(errors.New("not yet"), err)
		}
		return nil
	})
	refused := func(v *volumetest.Volume, user *cluster.Access, patch, why string) {
		t.Helper()
		assert.ErrorContains(t, v.Patch(user, patch, client.DryRunAll), why, patch)
	}
	hold := func(old, changed string) string { return strings.Replace(v.Hold(), old, changed, 1) }
	const (
		unmarked = "only a volume that is marked"
		strange  = "names one of its two marked claims"
		together = "four marks only together"
		retain   = "must keep a marked volume on Retain"
		beyond   = "only a volume's marks, claimRef and reclaim policy"
	)

	refused(v, mover, v.Turn(v.To), unmarked)
	refused(v, mover, hold(v.To+"/data", v.To+"/other"), unmarked)
	refused(v, mover, hold(v.To+"/data", v.To), unmarked)
	refused(v, mover, hold(v.From+"/db", theirs.From+"/db"), unmarked)
	refused(v, mover, hold(`"Delete"`, `"Recycle"`), "must record the reclaim policy that it has")
	refused(v, mover, hold(`"Retain"`, `"Delete"`), retain)
	refused(v, mover, hold(`"spec": {`, `"spec": {"claimRef": {"namespace": "`+v.To+`"}, `), together)
	refused(v, mover, hold(v.To, theirs.To), "may move in namespace "+theirs.To)
	refused(v, half, v.Hold(), "may move in namespace "+v.To)
	refused(theirs, mover, v.Hold(), strange)
	refused(theirs, mover, theirs.Hold(), "may move in namespace "+theirs.From)

	require.NoError(t, v.Patch(mover, v.Hold()))
	for patch, why := range map[string]string{
		`{"spec": {"claimRef": null}}`:                                     strange,
		`{"spec": {"claimRef": {"uid": null}}}`:                            strange,
		theirs.Turn(theirs.To):                                             strange,
		`{"spec": {"persistentVolumeReclaimPolicy": "Delete"}}`:            retain,
		volumetest.LetGo("Recycle"):                                        retain,
		annotation("policy.example.com/move-reclaim-policy", `"Recycle"`):  together,
		annotation("policy.example.com/moving-to", `"`+theirs.To+`/data"`): together,
		annotation("policy.example.com/move-held-by", "null"):              together,
		annotation("pv.kubernetes.io/provisioned-by", `"a"`):               beyond,
		label("team", `"a"`):                                               beyond,
		`{"spec": {"capacity": {"storage": "2Gi"}}}`:                       beyond,
		`{"spec": {"storageClassName": "other"}}`:                          beyond,
		`{"metadata": {"finalizers": null}}`:                               beyond,
		`{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": "a", "uid": "1"}]}}`: beyond,
	} {
		refused(v, mover, patch, why)
	}
	refused(v, half, v.Turn(v.To), "may move in namespace "+v.To)
	refused(v, half, volumetest.LetGo("Delete"), "may move in namespace "+v.To)
	assert.ErrorContains(t, mover.Client.Delete(t.Context(), v.Object(), client.DryRunAll), "forbidden")
	assert.NoError(t, v.Patch(mover, annotation("example.com/edited-by", `"mover"`)))
	assert.NoError(t, v.Patch(c.As(t, "admin"), label("team", `"a"`)), "an administrator who also holds the role")

	require.NoError(t, v.Patch(mover, v.Turn(v.To)))
	v.AwaitBound(v.To)
	require.NoError(t, mover.Client.Delete(t.Context(), v.ClaimIn(v.From)))
	require.NoError(t, v.Patch(mover, volumetest.LetGo("Delete")))
	assert.FileExists(t, v.File)

	require.NoError(t, v.Patch(c.Access, `{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}`))
	require.NoError(t, mover.Client.Delete(t.Context(), v.ClaimIn(v.To)))
	v.AwaitReleased()
	refused(v, mover, hold(`"Delete"`, `"Retain"`), "may mark only a Bound volume")
}

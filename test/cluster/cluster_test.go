package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

var c *cluster.Cluster

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{}, func(_ context.Context, started *cluster.Cluster) error {
		c = started
		return nil
	})
}

func TestPodsBecomeEndpointsAndGoWithTheirOwner(t *testing.T) {
	t.Parallel()
	namespace := c.Namespace(t, "pods")
	kubectl := func(args ...string) {
		require.NoError(t, c.Kubectl(t.Context(), "", append(args, "-n", namespace)...).Err)
	}
	kubectl("create", "deployment", "web", "--image=web")
	kubectl("expose", "deployment", "web", "--port=80")
	cluster.Eventually(t, "an endpoint is ready", func(ctx context.Context) error {
		var list discoveryv1.EndpointSliceList
		require.NoError(t, c.Client.List(ctx, &list, client.InNamespace(namespace)))
		if len(list.Items) != 1 || len(list.Items[0].Endpoints) != 1 || !*list.Items[0].Endpoints[0].Conditions.Ready {
			return fmt.Errorf("slices: %v", list.Items)
		}
		return nil
	})
	kubectl("delete", "deployment", "web")
	cluster.Eventually(t, "the Pod is gone", func(ctx context.Context) error {
		var pods corev1.PodList
		require.NoError(t, c.Client.List(ctx, &pods, client.InNamespace(namespace)))
		if len(pods.Items) > 0 {
			return errors.New("it is still there")
		}
		return nil
	})
}

func TestNeverReadyImage(t *testing.T) {
	t.Parallel()
	namespace := c.Namespace(t, "stuck")
	require.NoError(t, c.Kubectl(t.Context(), "", "run", "web", "--image=web:never-ready", "-n", namespace).Err)
	var pod corev1.Pod
	cluster.Eventually(t, "the Pod has a status", func(ctx context.Context) error {
		require.NoError(t, c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "web"}, &pod))
		if len(pod.Status.ContainerStatuses) == 0 {
			return errors.New("it has none")
		}
		return nil
	})
	assert.False(t, pod.Status.ContainerStatuses[0].Ready)
	assert.Equal(t, "ImagePullBackOff", pod.Status.ContainerStatuses[0].State.Waiting.Reason)
}

func TestUsersAreSubjectToRBAC(t *testing.T) {
	t.Parallel()
	err := c.As(t, "developer", "shop").Client.List(t.Context(), &corev1.SecretList{})
	require.EqualError(t, err, `secrets is forbidden: User "developer" cannot list resource "secrets" in API group "" at the cluster scope`)
}

func TestAPodWaitsForItsVolumeWhichGoesWithItsClaim(t *testing.T) {
	t.Parallel()
	namespace := c.Namespace(t, "volume")
	kubectl := func(args ...string) string {
		got := c.Kubectl(t.Context(), "", append(args, "-n", namespace)...)
		require.NoError(t, got.Err)
		return got.Stdout
	}
	const (
		pod   = "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: db, image: db}], volumes: [%s]}}"
		claim = "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, " +
			"spec: {storageClassName: folders, volumeName: %q, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	)
	waits := func(name, claim string) {
		c.Apply(t, namespace, fmt.Sprintf(pod, name, "{name: data, persistentVolumeClaim: {claimName: "+claim+"}}"))
		c.Apply(t, namespace, fmt.Sprintf(pod, "after-"+name, ""))
		kubectl("wait", "pod/after-"+name, "--for=condition=Ready", "--timeout=3m")
		assert.Equal(t, "Pending", kubectl("get", "pod", name, "-o=jsonpath={.status.phase}"))
	}
	require.NoError(t, c.StartProvisioner(t.Context(), false))

	waits("first", "data")
	c.Apply(t, namespace, fmt.Sprintf(claim, "data", ""))
	kubectl("wait", "pod/first", "--for=condition=Ready", "--timeout=3m")
	folder, err := c.Folder(t.Context(), namespace, "data")
	require.NoError(t, err)
	require.DirExists(t, folder)

	volume := kubectl("get", "pvc", "data", "-o=jsonpath={.spec.volumeName}")
	c.Apply(t, namespace, fmt.Sprintf(claim, "rival", volume))
	waits("second", "rival")

	kubectl("delete", "pod/first", "pvc/data")
	kubectl("wait", "pv/"+volume, "--for=delete", "--timeout=3m")
	assert.NoDirExists(t, folder)
}

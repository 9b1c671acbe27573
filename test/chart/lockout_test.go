package chart_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
	"example.com/handover/test/cluster"
	"example.com/handover/test/volumetest"
)

// What a write meets while the webhook is down.
const (
	passes     = "passes unseen"
	failsOpen  = "is sent, and passes"
	ingresses  = "failed calling webhook \"ingresses.handover.policy.example.com\""
	services   = "failed calling webhook \"services.handover.policy.example.com\""
	volumes    = "failed calling webhook \"volumes.handover.policy.example.com\""
	exceptions = "failed calling webhook \"exceptions.handover.policy.example.com\""
)

func TestWithTheWebhookDown(t *testing.T) {
	for _, object := range []client.Object{
		namespace("plain"), namespace("moving"), namespace("doomed"), namespace("legacy"), excepted("excepted"),
		ingress("plain", "web"), service("plain", "web"), alias("plain", "alias"),
		marked(policy.AnnotationMovingTo, ingress("moving", "old")), marked(policy.AnnotationMovedFrom, ingress("moving", "new")),
		marked(policy.AnnotationMovingTo, service("moving", "old")), marked(policy.AnnotationMovedFrom, service("moving", "new")),
		marked(policy.AnnotationMovingTo, ingress("doomed", "old")), marked(policy.AnnotationMovingTo, alias("doomed", "old")),
	} {
		require.NoError(t, c.Client.Create(t.Context(), object))
	}
	held, plain := volumetest.New(t, c), volumetest.New(t, c)
	require.NoError(t, held.Patch(c.Access, held.Hold()))
	options := cluster.WebhookOptions{Values: "webhook: {excludedNamespaces: [legacy]}"}
	webhook, err := c.InstallWebhook(t.Context(), options)
	require.NoError(t, err)
	defer func() { require.NoError(t, webhook.Uninstall(t.Context())) }()
	webhook.Replicas[0].Kill()

	t.Run("only writes that can break a rule wait for it", testWhichWritesWait)
	t.Run("only what decides a held volume's fate waits", func(t *testing.T) { testWhichVolumesWait(t, held, plain) })
	t.Run("a namespace is emptied", testNamespaceIsEmptied)
	t.Run("garbage is collected", testGarbageIsCollected)
	t.Run("it can be installed again", func(t *testing.T) {
		require.NoError(t, webhook.Upgrade(t.Context(), options))
		assert.NoError(t, create(ingress("plain", "other"))(t.Context()))
		_, err := cluster.Get(t.Context(), http.DefaultClient, webhook.Replicas[0].LiveURL)
		assert.NoError(t, err, "the chart's liveness probe")
	})
}

func testWhichWritesWait(t *testing.T) {
	const newPort, newHost = `{"spec": {"ports": [{"port": 81}]}}`, `{"spec": {"rules": [{"host": "b.example.com"}]}}`
	const legacyClass, serverAlias = "kubernetes.io/ingress.class", "nginx.ingress.kubernetes.io/server-alias"
	leftOver := service("plain", "other")
	leftOver.Spec.ExternalName = "a.example.com"
	ignored := failedOpen(t)
	for _, row := range []struct {
		name  string
		write write
		want  string
	}{
		{"create an Ingress", create(ingress("plain", "other")), ingresses},
		{"create one in kube-system", create(ingress("kube-system", "other")), passes},
		{"create one in the release's namespace", create(ingress(cluster.ReleaseNamespace, "other")), passes},
		{"create one in an excluded namespace", create(ingress("legacy", "other")), passes},
		{"change its host", patch(ingress("plain", "web"), newHost), ingresses},
		{"change its legacy class", patch(ingress("plain", "web"), annotation(legacyClass, `"b"`)), ingresses},
		{"add a server alias through its status", patchStatus(ingress("plain", "web"), annotation(serverAlias, `"b"`)), ingresses},
		{"annotate it", patch(ingress("plain", "web"), annotation("note", `"b"`)), passes},
		{"report its address", patchStatus(ingress("plain", "web"), `{"status": {"loadBalancer": {"ingress": [{"hostname": "lb"}]}}}`), passes},
		{"delete it", remove(ingress("plain", "web")), passes},
		{"delete all Ingresses", removeAll(&networkingv1.Ingress{}, "plain"), passes},
		{"delete a moving Ingress", remove(ingress("moving", "old")), ingresses},
		{"delete it with all others", removeAll(&networkingv1.Ingress{}, "moving"), ingresses},
		{"remove its mark", patch(ingress("moving", "old"), annotation(policy.AnnotationMovingTo, "null")), passes},
		{"delete its counterpart", remove(ingress("moving", "new")), passes},

		{"create a Service", create(service("plain", "other")), passes},
		{"create one with a left-over externalName", create(leftOver), passes},
		{"change its port", patch(service("plain", "web"), newPort), passes},
		{"delete it", remove(service("plain", "web")), passes},
		{"turn it into an alias", patch(service("plain", "web"), `{"spec": {"type": "ExternalName", "externalName": "b"}}`), services},
		{"create an alias", create(alias("plain", "other")), services},
		{"change its target", patch(service("plain", "alias"), `{"spec": {"externalName": "b"}}`), services},
		{"change its port", patch(service("plain", "alias"), newPort), passes},
		{"turn it into a Service", patch(service("plain", "alias"), `{"spec": {"type": "ClusterIP"}}`), passes},
		{"delete it", remove(service("plain", "alias")), passes},
		{"change a moving Service", patch(service("moving", "old"), newPort), services},
		{"change it and remove its mark at once", patch(service("moving", "old"), `{"metadata": {"annotations": null}, `+newPort[1:]), services},
		{"remove its mark", patch(service("moving", "old"), annotation(policy.AnnotationMovingTo, "null")), passes},
		{"delete it", remove(service("moving", "old")), services},
		{"change its counterpart", patch(service("moving", "new"), newPort), passes},
		{"delete its counterpart", remove(service("moving", "new")), services},
		{"delete both at once", removeAll(&corev1.Service{}, "moving"), services},

		{"create a Namespace", create(namespace("other")), passes},
		{"label it", patch(namespace("plain"), label("team", `"b"`)), passes},
		{"give it an expiry but no exception", patch(namespace("plain"), annotation(policy.AnnotationExpires, `"b"`)), passes},
		{"delete it", remove(namespace("plain")), passes},
		{"create one with an exception", create(excepted("other")), exceptions},
		{"add an exception", patch(namespace("plain"), label(policy.LabelException, `"true"`)), exceptions},
		{"add one through the status", patchStatus(namespace("plain"), label(policy.LabelException, `"true"`)), exceptions},
		{"add one through finalize", finalize(excepted("plain")), exceptions},
		{"change its label", patch(namespace("excepted"), label(policy.LabelException, `"false"`)), exceptions},
		{"change its expiry", patch(namespace("excepted"), annotation(policy.AnnotationExpires, `"b"`)), exceptions},
		{"remove its reason", patch(namespace("excepted"), annotation(policy.AnnotationReason, "null")), exceptions},
		{"add paths", patch(namespace("excepted"), annotation(policy.AnnotationPaths, `"/pay"`)), exceptions},
		{"add empty hosts", patch(namespace("excepted"), annotation(policy.AnnotationHosts, `""`)), exceptions},
		{"add peers", patch(namespace("excepted"), annotation(policy.AnnotationPeers, `"b"`)), exceptions},
		{"add a grant", patch(namespace("excepted"), annotation(policy.AnnotationFurtherGrants, `"[]"`)), exceptions},
		{"leave it as it is", patch(namespace("excepted"), label("team", `"b"`)), failsOpen},
		{"revoke it", patch(namespace("excepted"), label(policy.LabelException, "null")), failsOpen},
		{"revoke it through finalize", finalize(namespace("excepted")), failsOpen},
		{"delete its Namespace", remove(namespace("excepted")), failsOpen},
	} {
		err := row.write(t.Context())
		if row.want != passes && row.want != failsOpen {
			assert.ErrorContains(t, err, row.want, row.name)
			continue
		}
		assert.NoError(t, err, row.name)
		before := ignored
		ignored = failedOpen(t)
		assert.Equal(t, row.want == failsOpen, ignored != before, row.name)
	}
}

func testWhichVolumesWait(t *testing.T, held, plain *volumetest.Volume) {
	const cleared = `{"spec": {"claimRef": null}}`
	for _, waits := range []write{
		patch(plain.Object(), plain.Hold()), patch(held.Object(), held.Turn(held.To)), patch(held.Object(), cleared),
		patch(held.Object(), volumetest.LetGo("Delete")), remove(held.Object()), removeAll(held.Object(), ""),
	} {
		assert.ErrorContains(t, waits(t.Context()), volumes)
	}
	for _, goes := range []write{
		patch(plain.Object(), cleared), remove(plain.Object()), patch(held.Object(), volumetest.LetGo("Retain")),
		patch(held.Object(), `{"metadata": {"finalizers": null}, "spec": {"claimRef": {"resourceVersion": "1"}}}`),
		patch(held.Object(), annotation("pv.kubernetes.io/bound-by-controller", `"yes"`)),
	} {
		assert.NoError(t, goes(t.Context()))
	}
	held.DeleteClaim(held.From)
	held.AwaitReleased()
	assert.FileExists(t, held.File)
}

// failedOpen returns the API server's count of the calls whose failure it ignored.
func failedOpen(t *testing.T) string {
	t.Helper()
	metrics, err := c.Clientset.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	require.NoError(t, err)
	return regexp.MustCompile(`apiserver_admission_webhook_fail_open_count\{.*`).FindString(string(metrics))
}

func testNamespaceIsEmptied(t *testing.T) {
	require.NoError(t, c.Client.Delete(t.Context(), namespace("doomed")))
	waitUntilGone(t, namespace("doomed"))
}

func testGarbageIsCollected(t *testing.T) {
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "moving", Name: "owner"}}
	require.NoError(t, c.Client.Create(t.Context(), owner))
	adopt := fmt.Appendf(nil, `{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": %q}]}}`, owner.UID)
	owned := []client.Object{ingress("moving", "old"), service("moving", "old"), service("moving", "new")}
	for _, object := range owned {
		require.NoError(t, c.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, adopt)))
	}
	require.NoError(t, c.Client.Delete(t.Context(), owner))
	for _, object := range owned {
		waitUntilGone(t, object)
	}
}

func waitUntilGone(t *testing.T, object client.Object) {
	t.Helper()
	cluster.Eventually(t, object.GetName()+" is gone", func(ctx context.Context) error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
			return fmt.Errorf("it is still there (%w)", err)
		}
		return nil
	})
}

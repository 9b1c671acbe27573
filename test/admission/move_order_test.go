package admission

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

// byHand follows the recipe with kubectl, moving the Service auth from one namespace to another.
type byHand struct {
	*testing.T
	from, to, host string
}

const pod = `---
{apiVersion: v1, kind: Pod, metadata: {name: auth, labels: {app: auth}}, spec: {containers: [{name: app, image: app}]}}`

func service(port int) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: auth}, spec: {selector: {app: auth}, ports: [{port: %d}]}}`, port)
}

func startByHand(t *testing.T) byHand {
	from, to, host := teams(t)
	m := byHand{t, from, to, host}
	c.Apply(t, from, service(80))
	m.must(from, "annotate", "service/auth", policy.AnnotationMovingTo+"="+to+"/auth")
	return m
}

func (m byHand) try(namespace string, args ...string) cluster.Result {
	return c.Kubectl(m.Context(), "", append(args, "-n", namespace)...)
}

func (m byHand) must(namespace string, args ...string) {
	m.Helper()
	require.NoError(m, m.try(namespace, args...).Err)
}

func (m byHand) denied(namespace string, args ...string) string {
	m.Helper()
	result := m.try(namespace, args...)
	require.Error(m, result.Err)
	_, message, _ := strings.Cut(strings.TrimSpace(result.Stderr), "denied the request: ")
	return strings.NewReplacer(m.host, "HOST", m.from, "OLD", m.to, "NEW").Replace(message)
}

func (m byHand) startPod(namespace string) {
	c.Apply(m, namespace, pod)
	m.must(namespace, "wait", "pod/auth", "--for=condition=Ready", "--timeout=2m")
}

func (m byHand) awaitEndpoint() {
	cluster.Eventually(m, "the new Service has a ready endpoint", func(context.Context) error {
		if !strings.Contains(m.try(m.to, "get", "endpointslices", "-o", "jsonpath={..ready}").Stdout, "true") {
			return errors.New("none")
		}
		return nil
	})
}

func patch(spec string) []string {
	return []string{"patch", "service/auth", "--type=merge", "-p", `{"spec":` + spec + `}`}
}

func aliasOf(target string) []string {
	return patch(`{"type":"ExternalName","externalName":"` + target + `"}`)
}

func TestForwardingWaitsForTheTarget(t *testing.T) {
	t.Parallel()
	m := startByHand(t)
	m.startPod(m.from)
	forward := aliasOf(fullName(m.to, "auth"))

	assert.Equal(t, `move-order: Service OLD/auth cannot forward to NEW/auth yet: that Service does not exist.
Let the move take the steps in order, or undo it: handover rollback auth --from OLD
To go on unguarded, remove the mark first: kubectl annotate service auth -n OLD policy.example.com/moving-to-`, m.denied(m.from, forward...))

	c.Apply(t, m.to, service(8080))
	assert.Contains(t, m.denied(m.from, forward...), "yet: that Service lacks port 80/TCP.")
	c.Apply(t, m.to, service(80))
	assert.Contains(t, m.denied(m.from, forward...), "yet: that Service has no ready endpoint.")
	assert.Contains(t, m.denied(m.from, patch(`{"selector":null}`)...), "yet: that Service has no ready endpoint.")

	m.startPod(m.to)
	m.awaitEndpoint()
	assert.Contains(t, m.denied(m.from, aliasOf("auth."+m.to)...), "yet: externalName auth.NEW is not that Service's full name.")
	routing := create(t, ingress(m.from, "auth", m.host+"/"))
	assert.Contains(t, m.denied(m.from, forward...), "yet: Ingress OLD/auth still routes to it")
	require.NoError(t, c.Client.Delete(t.Context(), routing))
	m.must(m.from, forward...)
}

func TestARouteStaysUntilTheTargetServesIt(t *testing.T) {
	t.Parallel()
	m := startByHand(t)
	m.startPod(m.from)
	create(t, ingress(m.from, "auth", m.host+"/", m.host+"/admin"))
	m.must(m.from, "annotate", "ingress/auth", policy.AnnotationMovingTo+"="+m.to)
	m.must(m.from, "patch", "ingress/auth", "--type=json", "-p", `[{"op":"replace","path":"/spec/rules/0/http/paths/0/pathType","value":"ImplementationSpecific"}]`)
	dropAdmin := []string{"patch", "ingress/auth", "--type=json", "-p", `[{"op":"remove","path":"/spec/rules/1"}]`}

	assert.Equal(t, `move-order: Ingress OLD/auth cannot give up HOST/admin (class nginx) yet: no Ingress in namespace NEW holds it.
Let the move take the steps in order, or undo it: handover rollback auth --from OLD
To go on unguarded, remove the mark first: kubectl annotate ingress auth -n OLD policy.example.com/moving-to-`, m.denied(m.from, dropAdmin...))
	assert.Contains(t, m.denied(m.from, "delete", "ingress/auth"), "cannot give up HOST/ (class nginx) yet")
	assert.Contains(t, m.denied(m.from, "delete", "--raw", "/apis/networking.k8s.io/v1/namespaces/"+m.from+"/ingresses"), "cannot give up HOST/ ")

	grant(t, m.to, time.Hour)
	create(t, ingress(m.to, "auth", m.host+"/", m.host+"/admin"))
	c.Apply(t, m.to, service(80))
	assert.Contains(t, m.denied(m.from, dropAdmin...), "yet: its new backend, Service NEW/auth, has no ready endpoint.")

	m.startPod(m.to)
	m.awaitEndpoint()
	m.must(m.from, dropAdmin...)
	m.must(m.from, "delete", "ingress/auth")
}

func TestAnIdleServiceAndItsRouteAreHandedOver(t *testing.T) {
	t.Parallel()
	m := startByHand(t)
	create(t, ingress(m.from, "auth", m.host+"/"))
	m.must(m.from, "annotate", "ingress/auth", policy.AnnotationMovingTo+"="+m.to)
	grant(t, m.to, time.Hour)
	create(t, ingress(m.to, "auth", m.host+"/"))
	assert.Contains(t, m.denied(m.from, "delete", "ingress/auth"), "has no ready endpoint", "the new Service must exist")
	c.Apply(t, m.to, service(80))

	c.Apply(t, m.from, strings.Replace(pod, "image: app", "image: 'app:never-ready'", 1))
	assert.Contains(t, m.denied(m.from, "delete", "ingress/auth"), "has no ready endpoint", "a pod that is not ready is not idle")
	assert.Contains(t, m.denied(m.from, patch(`{"selector":null}`)...), "has no ready endpoint")
	m.must(m.from, "delete", "pod/auth")
	cluster.Eventually(t, "the route is given up", func(context.Context) error { return m.try(m.from, "delete", "ingress/auth").Err })
	forward, restore := aliasOf(fullName(m.to, "auth")), patch(`{"type":"ClusterIP","externalName":null}`)
	m.must(m.from, forward...)
	m.must(m.from, restore...)
	m.must(m.from, forward...)

	m.startPod(m.to)
	assert.Contains(t, m.denied(m.from, restore...), "selects no ready pod")
	third := c.Namespace(t, "third")
	c.Apply(t, third, service(80))
	m.must(m.from, "annotate", "--overwrite", "service/auth", policy.AnnotationMovingTo+"="+third)
	assert.Contains(t, m.denied(m.from, aliasOf(fullName(third, "auth"))...), "has no ready endpoint", "the alias leads to a pod by now")
}

func forwarded(t *testing.T) byHand {
	m := startByHand(t)
	c.Apply(t, m.to, service(80))
	m.must(m.to, "annotate", "service/auth", policy.AnnotationMovedFrom+"="+m.from+"/auth")
	m.startPod(m.to)
	m.awaitEndpoint()
	m.must(m.from, aliasOf(fullName(m.to, "auth"))...)
	return m
}

func TestAnAliasOutlastsAStalePipelineAndAnUninstall(t *testing.T) {
	t.Parallel()
	m := forwarded(t)
	restore := patch(`{"type":"ClusterIP","externalName":null}`)

	assert.Equal(t, `move-order: Service OLD/auth forwards to NEW/auth, and callers of the old name would fail without it.
Once nobody uses the old name: handover cleanup auth --from OLD --remove-alias
To go on unguarded, remove the mark first: kubectl annotate service auth -n OLD policy.example.com/moving-to-`, m.denied(m.from, "delete", "service/auth"))
	assert.Contains(t, m.denied(m.to, "delete", "service/auth"), "Service NEW/auth answers for the old name or address of Service OLD/auth.")
	assert.Contains(t, m.denied(m.from, restore...), "would turn it into a Service that selects no ready pod.\nIf a pipeline sent this, point it at namespace NEW.")
	assert.Contains(t, m.denied(m.from, "patch", "service/auth", "--type=merge", "-p",
		`{"metadata":{"annotations":null},"spec":{"type":"ClusterIP","externalName":null}}`), "selects no ready pod", "the mark counts as it was before the write")

	m.startPod(m.from)
	m.must(m.from, restore...)
	m.must(m.to, "delete", "service/auth")
}

func TestAMarkGuardsOnlyItsOwnObject(t *testing.T) {
	t.Parallel()
	m := forwarded(t)
	m.must(m.to, "annotate", "service/auth", policy.AnnotationMovedFrom+"-")
	m.must(m.to, "delete", "service/auth")

	m.must(m.from, "annotate", "service/auth", policy.AnnotationMovingTo+"-")
	m.must(m.from, "delete", "service/auth")
}

func TestDeletingANamespaceIsNeverHeldUp(t *testing.T) {
	t.Parallel()
	m := forwarded(t)
	m.must("", "delete", "namespace", m.from, "--wait=false")
	cluster.Eventually(t, "the alias is gone", func(ctx context.Context) error {
		if err := c.Client.Get(ctx, client.ObjectKey{Namespace: m.from, Name: "auth"}, &corev1.Service{}); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("not yet"), err)
		}
		return nil
	})
}

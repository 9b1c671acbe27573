package move

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

// bridgedScene has finished a move by bridge.
func bridgedScene(tb testing.TB) *scene {
	s := newScene(tb)
	s.expect(0, "move", "--forward", "bridge")
	return s
}

func serviceWith(spec string) string {
	return "---\n{apiVersion: v1, kind: Service, metadata: {name: auth}, spec: {" + spec + "}}"
}

func selecting(ports string) string {
	return serviceWith("selector: {app: auth}, ports: [" + ports + "]")
}

const httpPort = "{name: http, port: 80, targetPort: 8080}"

func (s *scene) replace(namespace, manifest string) cluster.Result {
	return s.Kubectl(s.Context(), manifest, "replace", "-n", namespace, "-f", "-")
}

func (s *scene) eventuallyService(namespace, what string, holds func(*corev1.Service) bool) {
	s.Helper()
	cluster.Eventually(s, "Service "+namespace+"/auth "+what, func(context.Context) error {
		if service := s.service(namespace, "auth"); !holds(service) {
			return fmt.Errorf("it has %v and %v", service.Annotations, service.Status.Conditions)
		}
		return nil
	})
}

func (s *scene) eventuallyMarked(namespace, key string) {
	s.Helper()
	s.eventuallyService(namespace, "is marked", func(service *corev1.Service) bool { return service.Annotations[key] != "" })
}

// scale returns once the namespace's own name leads to that many pods.
func (s *scene) scale(namespace string, replicas int) {
	s.Helper()
	s.patch(s.deployment(namespace, "auth"), fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
	s.eventuallyLists(namespace, replicas)
}

// printed runs the kubectl command that ends a denial.
func (s *scene) printed(denial string) {
	s.Helper()
	_, command, found := strings.Cut(denial, ": kubectl ")
	require.True(s, found, denial)
	command, _, _ = strings.Cut(command, "\n")
	require.NoError(s, s.Kubectl(s.Context(), "", strings.Fields(command)...).Err)
}

func TestABridgeOutlastsOrdinaryWritesToEitherService(t *testing.T) {
	t.Parallel()
	s := newRelease(t, helm4)
	s.expect(0, "move", "--forward", "bridge")
	assert.Empty(t, s.unansweredDuring([]string{s.address}, func() {
		s.upgrade(s.to)
		s.must(s.to, append(s.pipeline(), "--force-replace", "--server-side=false")...)
		for _, ports := range []string{httpPort, "{name: web, port: 80, targetPort: 8080}", httpPort, "{name: http, port: 8000, targetPort: 8080}"} {
			require.NoError(t, s.replace(s.to, selecting(ports)).Err, ports)
			s.eventuallyMarked(s.to, policy.AnnotationMovedFrom)
		}
		require.NoError(t, s.replace(s.from, serviceWith("ports: ["+httpPort+"]")).Err)
		s.eventuallyMarked(s.from, policy.AnnotationMovingTo)
		s.scale(s.to, 2)
		s.eventuallyLists(s.from, 2)
	}))
	assert.Error(t, s.Client.Delete(t.Context(), s.service(s.to, "auth")), "it is still guarded")
}

func TestAWriteThatABridgeCannotFollowIsRefused(t *testing.T) {
	t.Parallel()
	s := bridgedScene(t)
	const grpcPort = "{name: grpc, port: 90, targetPort: 9090}"
	lostPort := s.replace(s.to, selecting(grpcPort)).Stderr
	assert.Contains(t, lostPort, "move-order: Service "+s.to+"/auth answers for Service "+s.from+"/auth, which this write would leave with no endpoint for port 80/TCP.\n"+
		"Keep that port's number or its name, or add the new port beside it.")
	assert.Contains(t, s.replace(s.from, serviceWith("ports: ["+grpcPort+"]")).Stderr, "which lacks port 90/TCP.\nAdd the port to Service "+s.to+"/auth first.")
	external := serviceWith("type: ExternalName, externalName: auth.example.com")
	deadEnd := s.replace(s.to, external).Stderr
	assert.Contains(t, deadEnd, "as an ExternalName would have no endpoints to give it.")

	for _, write := range [][2]string{{s.to, selecting(httpPort + "," + grpcPort)}, {s.from, serviceWith("ports: [" + httpPort + "," + grpcPort + "]")}} {
		require.NoError(t, s.replace(write[0], write[1]).Err, "the remedy")
	}
	s.eventuallyMarked(s.to, policy.AnnotationMovedFrom)
	s.eventuallyMarked(s.from, policy.AnnotationMovingTo)
	s.assertReaches(s.address, s.to)

	s.printed(deadEnd)
	s.eventuallyReaches(s.address)
	require.NoError(t, s.replace(s.to, external).Err)
}

func TestABridgeThatWasEndedStaysEnded(t *testing.T) {
	t.Parallel()
	s := bridgedScene(t)
	require.NoError(t, s.Kubectl(t.Context(), "", "annotate", "service/auth", "-n", s.to, policy.AnnotationMovedFrom+"-").Err)
	s.eventuallyReaches(s.address)
	for _, namespace := range []string{s.from, s.to} {
		s.eventuallyService(namespace, "has no condition", func(service *corev1.Service) bool { return len(service.Status.Conditions) == 0 })
	}
	assert.Nil(t, s.endpoints(s.from))
	assert.Contains(t, s.auditOf(s.from), "bridge-broken: Service "+s.from+"/auth mirrors nothing: Service "+s.to+"/auth does not name")

	// The old side writes for itself all that the controller would, and the new side's pipeline runs.
	forged := fmt.Sprintf(`{"status":{"conditions":[{"type":"policy.example.com/BridgedTo","status":"True","reason":"Mirrored","message":"%s/auth",`+
		`"lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`, s.to)
	require.NoError(t, s.replace(s.to, selecting(httpPort)).Err)
	require.NoError(t, s.Client.Status().Patch(t.Context(), s.service(s.from, "auth"), client.RawPatch(types.MergePatchType, []byte(forged))))
	s.eventuallyService(s.from, "has no condition", func(service *corev1.Service) bool { return len(service.Status.Conditions) == 0 })
	s.assertReaches(s.address)
	assert.NotContains(t, s.service(s.to, "auth").Annotations, policy.AnnotationMovedFrom)
}

func TestABridgeFollowsASecondMoveByAlias(t *testing.T) {
	t.Parallel()
	s := bridgedScene(t)
	second := s.next()
	assert.Empty(t, s.unansweredDuring([]string{s.address}, func() { second.expect(0, "move", "--forward", "alias") }))
	s.assertReaches(s.address, second.to)

	require.NoError(t, s.replace(second.to, selecting(httpPort)).Err)
	second.scale(second.to, 2)
	s.eventuallyLists(s.from, 2)
	assert.Contains(t, s.replace(second.to, selecting("{name: grpc, port: 90}")).Stderr, "no endpoint for port 80/TCP")
	assert.Empty(t, s.auditOf(s.from))

	second.expect(0, "rollback")
	s.eventuallyReaches(s.address, s.to)
}

// next is the scene of a second move, from where this one went.
func (s *scene) next() *scene {
	return &scene{TB: s.TB, Cluster: s.Cluster, user: s.user, from: s.to, to: s.Namespace(s, "newer")}
}

func TestOldManifestsThatAreAppliedAgainAreReported(t *testing.T) {
	t.Parallel()
	s := bridgedScene(t)
	s.patch(s.deployment(s.from, "auth"), `{"spec":{"replicas":1}}`)
	var admitted cluster.Result
	cluster.Eventually(t, "the old pod is ready", func(context.Context) error {
		admitted = s.replace(s.from, selecting(httpPort))
		return admitted.Err
	})
	both := "Service " + s.from + "/auth selects its own pods again, so its name leads both to them and to " + s.to + "/auth."
	assert.Contains(t, admitted.Stderr, "Warning: move-order: "+both)
	cluster.Eventually(t, "an Event says so", func(ctx context.Context) error {
		events := s.Kubectl(ctx, "", "get", "events", "-n", s.from, "--field-selector=reason=PolicyWarning")
		if !strings.Contains(events.Stdout, both) {
			return errors.New(events.Stdout)
		}
		return nil
	})
	s.eventuallyReaches(s.address, s.to, s.from)
	assert.Contains(t, s.auditOf(s.from), "bridge-both-sides: Service "+s.from+"/auth selects pods of its own")

	assert.Error(t, s.Client.Delete(t.Context(), s.service(s.from, "auth")), "as uninstalling the old release would")
	s.patch(s.deployment(s.from, "auth"), `{"spec":{"replicas":0}}`)
	s.eventuallyReaches(s.address, s.to)
}

package move

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"example.com/handover/test/cluster"
)

// The real controller sees load only on the side that has the old address, so it would shrink the other to 2.
func TestAnAutoscalerNeverShrinksTheSideThatServes(t *testing.T) {
	t.Parallel()
	const pods, load = 10, 500
	autoscaler, err := c.StartAutoscaler(t.Context())
	require.NoError(t, err)
	s := emptyScene(t, c)
	autoscaler.SetTotalCPU(s.from, load)
	autoscaler.SetTotalCPU(s.to, 0)
	s.start(strings.NewReplacer("spec:\n  selector", "spec:\n  replicas: 10\n  selector", "name: main,", "name: main, resources: {requests: {cpu: 100m}},").
		Replace(workloadOf("auth", "example.com/auth:1")) + ingressOf("auth", s.host, "/=auth") + `---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: auth}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: auth}
  minReplicas: 2
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
`)
	s.awaitAvailable(s.from, pods)

	// Before each of the CLI's requests, the load goes where the old name leads, and that side must be whole.
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	s.user = proxy.Access
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if !r.IsWrite() {
			return cluster.Forward
		}
		serving, idle := s.from, s.to
		if len(s.service(s.from, "auth").Spec.Selector) == 0 {
			serving, idle = idle, serving
		}
		autoscaler.SetTotalCPU(serving, load)
		autoscaler.SetTotalCPU(idle, 0)
		for _, namespace := range []string{s.from, s.to} {
			if namespace == serving || s.ingress(namespace, "auth") != nil && s.ingress(serving, "auth") == nil {
				assert.EqualValues(t, pods, s.deployment(namespace, "auth").Status.ReadyReplicas, "%s, before %s %s", namespace, r.Verb, r.Resource)
			}
		}
		return cluster.Forward
	})
	minimum := func(namespace string) int32 {
		return *get[autoscalingv2.HorizontalPodAutoscaler](s, namespace, "auth").Spec.MinReplicas
	}

	s.expect(0, "move", "--until", "deploy")
	assert.EqualValues(t, pods, minimum(s.to))
	s.expect(0, "move", "--soak=3s", "--probe", serve(t, func(http.ResponseWriter, *http.Request) {}))
	assert.EqualValues(t, 2, minimum(s.to))
	s.expect(0, "rollback")
	assert.EqualValues(t, 2, minimum(s.from))
	assert.EqualValues(t, pods, s.deployment(s.from, "auth").Status.ReadyReplicas)

	autoscaler.SetTotalCPU(s.from, 0) // The control: left alone, the autoscaler does shrink it.
	s.awaitAvailable(s.from, 2)
}

func (s *scene) awaitAvailable(namespace string, pods int32) {
	s.Helper()
	cluster.Eventually(s, fmt.Sprintf("%s has %d pods", namespace, pods), func(context.Context) error {
		if status := get[appsv1.Deployment](s, namespace, "auth").Status; status.AvailableReplicas != pods || status.Replicas != pods {
			return fmt.Errorf("%d of %d are available", status.AvailableReplicas, status.Replicas)
		}
		return nil
	})
}

//go:build e2e

package e2e

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/caller"
)

func TestAVersionThatNeverGetsReadyTakesNoTraffic(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	first := s.startCallers("first", s.from)
	c.Apply(t, s.to, s.workload("-readiness=503")) // It would answer whatever reached it.

	stopped := s.handover(1, "move", "--timeout=8s")
	assert.Contains(t, stopped.Stderr, "Deployment "+s.to+"/auth")
	assert.Contains(t, stopped.Stderr, "rolled back")
	first.assertAnsweredBy(s.from, "the whole attempt")
}

func TestAVersionThatAnswers500IsRolledBack(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	original, first := s.specs(s.from), s.startCallers("first", s.from)
	c.Apply(t, s.to, s.workload("-status=500"))

	stopped := s.handover(1, "move")
	assert.Contains(t, stopped.Stderr, "500")
	assert.Contains(t, stopped.Stderr, "rolled back")
	report := first.take("the attempt")
	assert.Equal(t, map[string]int{"status 500": report[caller.Ingress].Failed()}, report[caller.Ingress].Failures)
	delete(report, caller.Ingress)
	assertNoFailure(s, report, "the attempt, which ends before forward")
	first.assertAnsweredBy(s.from, "after the rollback")
	assert.Equal(t, original, s.specs(s.from))
}

// Without an Ingress, the first switch is forward.
func TestAVersionThatAnswers500InsideTheClusterIsRolledBack(t *testing.T) {
	t.Parallel()
	s := sceneWithoutIngress(t)
	first := s.startCallers("first", s.from)
	c.Apply(t, s.to, s.workload("-status=500"))

	stopped := s.handover(1, "move", "--gate-command", `kubectl get --raw "/api/v1/namespaces/$HANDOVER_TO/services/auth:http/proxy/"`)
	assert.Contains(t, stopped.Stderr, "rolled back")
	assert.Positive(t, first.take("the attempt")[caller.Fresh].Failures["status 500"])
	cluster.Eventually(t, "kube-proxy has caught up", func(context.Context) error {
		if fresh := first.take("the end of the rollback")[caller.Fresh]; fresh.Failed() > 0 {
			return errors.New(fresh.String())
		}
		return nil
	})
	first.assertAnsweredBy(s.from, "after the rollback")
}

func TestAProbeOfTheNewServiceKeepsAllTrafficFromAVersionThatAnswers500(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	first := s.startCallers("first", s.from)
	c.Apply(t, s.to, s.workload("-status=500"))

	probe := s.kubectlProxy() + "/api/v1/namespaces/" + s.to + "/services/auth:http/proxy/"
	assert.Contains(t, s.handover(1, "move", "--probe", probe).Stderr, "a gate failed at overlap: probe "+probe+" answered 500")
	first.assertAnsweredBy(s.from, "the whole attempt")
}

func (s *scene) kubectlProxy() (url string) {
	addresses, err := c.FreeAddresses(1)
	require.NoError(s, err)
	_, port, _ := strings.Cut(addresses[0], ":")
	proxy, err := c.Run(cluster.Command{Name: "kubectl-proxy", Path: cluster.Program(s, "kubectl"), Args: []string{"proxy", "--kubeconfig", c.Kubeconfig, "--port", port}})
	require.NoError(s, err)
	s.Cleanup(proxy.Kill)
	url = "http://" + addresses[0]
	require.NoError(s, proxy.WaitUntil(s.Context(), "answering", cluster.Answers(url+"/version")))
	return url
}

// A rollback stops no pod that a pipeline deployed, so it must say how to get open connections off them.
func TestOpenConnectionsLeaveAnAdoptedVersionByThePrintedCommand(t *testing.T) {
	t.Parallel()
	s := sceneWithoutIngress(t)
	first := s.startCallers("first", s.from)
	c.Apply(t, s.to, s.workload())
	s.handover(0, "move")
	said := s.handover(0, "rollback").Stderr
	first.assertNoFailure("the move and the rollback")
	assert.NotContains(t, first.assertNoFailure("after the rollback")[caller.KeepAlive].Answers, s.from)

	restart := regexp.MustCompile(`kubectl rollout restart .*`).FindString(said)
	require.NotEmpty(t, restart, said)
	c.Shell(t, t.TempDir(), restart)
	s.awaitRollout(s.to)
	first.assertNoFailure("the restart")
	first.assertAnsweredBy(s.from, "after the restart")
}

//go:build e2e

package e2e

import (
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

	// Either of two Ingresses on a route may win, so the gate fails at overlap or at switch-ingress.
	assert.Contains(t, s.handover(1, "move").Stderr, "answered 500, and must answer below 400\nThe move was rolled back.")
	for kind, tally := range first.take("the attempt") {
		assert.Equal(t, kind == caller.Ingress, tally.Failed() > 0, "%s: %s", kind, tally)
		assert.Equal(t, tally.Failures["status 500"], tally.Failed(), "%s: %s", kind, tally)
	}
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
	s.restartAsTold(stopped.Stderr)
	first.take("the restart")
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
	s.restartAsTold(said)
	first.assertNoFailure("the restart")
	first.assertAnsweredBy(s.from, "after the restart")
}

func (s *scene) restartAsTold(said string) {
	s.Helper()
	restart := regexp.MustCompile(`kubectl rollout restart .*`).FindString(said)
	require.NotEmpty(s, restart, said)
	c.Shell(s, s.TempDir(), restart)
	s.awaitRollout(s.to)
}

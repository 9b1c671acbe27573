//go:build e2e

package e2e

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	first.take("the attempt")
	first.take("kube-proxy catching up")
	first.assertAnsweredBy(s.from, "after the rollback")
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

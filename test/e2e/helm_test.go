//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHelmUpgradesInTheTargetAndUninstallsTheOldRelease(t *testing.T) {
	t.Parallel()
	s := emptyScene(t)
	chart := s.write(t.TempDir(), map[string]string{
		"Chart.yaml":              "{apiVersion: v2, name: auth, version: 1.0.0}",
		"templates/workload.yaml": s.workload("-version={{ .Values.version }}"),
		"templates/ingress.yaml":  s.ingress(),
	})
	helm := func(args ...string) {
		s.note("helm %v", args)
		require.NoError(t, c.Helm(t.Context(), "", args...).Err)
	}
	helm("install", "auth", chart, "--namespace", s.from, "--set", "version=1")
	s.awaitRollout(s.from)
	first := s.startCallers("first", s.from)

	s.handover(0, "move")
	first.assertNoFailure("the move")

	helm("upgrade", "--install", "auth", chart, "--namespace", s.to, "--set", "version=2")
	s.awaitRollout(s.to)
	assert.Contains(t, s.specs(s.to), "-version=2")
	first.assertAnsweredBy(s.to, "the upgrade")

	helm("uninstall", "auth", "--namespace", s.from)
	assert.NotContains(t, s.specs(s.from), "Deployment/")
	s.replacePods(s.to)
	first.assertAnsweredBy(s.to, "the uninstall and a rollout")
}

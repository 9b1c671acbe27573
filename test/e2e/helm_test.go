//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHelmUpgradesInTheTargetAndUninstallsTheOldRelease(t *testing.T) {
	t.Parallel()
	repeatIfStarved(t, func(t testing.TB) {
		s := emptyScene(t)
		chart := s.installChart()
		first := s.startCallers("first", s.from)

		s.handover(0, "move")
		first.assertNoFailure("the move")

		s.helm("upgrade", "--install", "auth", chart, "--namespace", s.to, "--set", "version=2")
		s.awaitRollout(s.to)
		assert.Contains(t, s.specs(s.to), "-version=2")
		first.assertAnsweredBy(s.to, "the upgrade")

		s.helm("uninstall", "auth", "--namespace", s.from)
		s.handover(0, "cleanup")
		assert.NotContains(t, s.specs(s.from), "Deployment/")
		s.replacePods(s.to)
		first.assertAnsweredBy(s.to, "the uninstall, the cleanup and a rollout")
	})
}

// installChart installs version 1 in the old namespace, and returns the chart's directory.
func (s *scene) installChart() string {
	chart := s.write(s.TempDir(), map[string]string{
		"Chart.yaml":              "{apiVersion: v2, name: auth, version: 1.0.0}",
		"templates/workload.yaml": s.workload("-version={{ .Values.version }}"),
		"templates/ingress.yaml":  s.ingress(),
	})
	s.helm("install", "auth", chart, "--namespace", s.from, "--set", "version=1")
	s.awaitRollout(s.from)
	return chart
}

func (s *scene) helm(args ...string) {
	s.Helper()
	s.note("helm %v", args)
	require.NoError(s, c.Helm(s.Context(), "", args...).Err)
}

//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// auth calls cart, which calls pricing, which calls auth. A failed call reaches the callers as a 502.
func TestThreeApplicationsGoToThreeNamespacesWithNoFailedRequest(t *testing.T) {
	for run := range *runs {
		t.Run(fmt.Sprint(run+1), func(t *testing.T) {
			t.Parallel()
			repeatIfStarved(t, moveThreeApplications)
		})
	}
}

func moveThreeApplications(t testing.TB) {
	s := emptyScene(t)
	targets := map[string]string{"auth": s.to, "cart": namespace(t, "cart"), "pricing": namespace(t, "pricing")}
	manifests := []string{s.ingress()}
	for name, callee := range map[string]string{"auth": serviceURL("cart"), "cart": serviceURL("pricing"), "pricing": serviceURL("auth") + "alone"} {
		manifests = append(manifests, strings.Replace(workload(name, "-calls="+callee), "replicas: 2", "replicas: 1", 1))
	}
	c.Apply(t, s.from, join(manifests...))
	for name := range targets {
		s.awaitDeployment(s.from, name)
	}
	handover := func(args ...string) string {
		s.note("handover %v", args)
		got := c.Exec(t.Context(), "", s.cli, args...)
		require.NoError(t, got.Err, got.Stdout)
		return got.Stdout
	}
	edited := regexp.MustCompile(`<\w+>`).ReplaceAllStringFunc(handover("survey", s.from, "-o", "movefile"), func(name string) string { return targets[strings.Trim(name, "<>")] })
	file := filepath.Join(s.write(t.TempDir(), map[string]string{"moves.yaml": edited}), "moves.yaml")

	p, sent := s.startCallers("of-auth", s.from), 0
	handover("move", "-f", file, "--soak=1s", "--yes")
	s.awaitPods(s.from, 0)
	for _, tally := range p.assertNoFailure("the moves") {
		sent += tally.Sent()
	}
	handover("cleanup", "-f", file, "--purge", "--yes")
	p.assertAnsweredBy(s.to, "the cleanup")
	for name, target := range targets {
		s.awaitDeployment(target, name)
	}
	s.note("the moves: %d requests", sent)
}

package move

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/journal"
	"example.com/handover/test/cluster"
)

// serve returns the URL of a server on loopback.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAVersionThatNeverGetsReadyTakesNoTraffic(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create(s.to, workloadOf("auth", "example.com/auth:never-ready"))
	cluster.Eventually(t, "the pod has failed to pull", func(ctx context.Context) error {
		if pods := s.Kubectl(ctx, "", "get", "pods", "-n", s.to); !strings.Contains(pods.Stdout, "ImagePullBackOff") {
			return fmt.Errorf("pods: %s", pods.Stdout)
		}
		return nil
	})
	deployed := s.snapshot(s.to)

	got := s.expect(1, "move", "--timeout=2s").stderr
	assert.Regexp(t, `a gate failed at deploy: gave up after 2s of waiting for Deployment `+s.to+`/auth: 0 of 1 replicas available; pod auth-\S+: ImagePullBackOff: Back-off pulling image`, got)
	assert.Contains(t, got, "The move was rolled back.")
	assert.Nil(t, s.journal().Step("overlap"))
	assert.Equal(t, s.original, s.snapshot(s.from))
	assert.Equal(t, deployed, s.snapshot(s.to), "what a pipeline deployed is left as it was")
}

func TestAVersionThatAnswers500IsRolledBack(t *testing.T) {
	t.Parallel()
	for step, newPodsAnswer := range map[string]func(*scene) bool{
		// A probe of the new Service itself.
		"overlap":        func(s *scene) bool { return s.ingress(s.to, "auth") == nil },
		"switch-ingress": func(s *scene) bool { return s.ingress(s.from, "auth") == nil },
		"observe": func(s *scene) bool {
			found, _ := s.reaches(s.Context(), s.address)
			return slices.Contains(found, s.to)
		},
		// As if every earlier answer had come from the old pods.
		"scale-down": func(s *scene) bool { return *s.deployment(s.from, "auth").Spec.Replicas == 0 },
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				if newPodsAnswer(s) {
					w.WriteHeader(http.StatusInternalServerError)
				}
			})
			got := s.expect(1, "move", "--probe", url+"/healthz?token=s3cret").stderr
			cause := step + ": probe " + url + "/healthz answered 500, and must answer below 400"
			assert.Contains(t, got, "a gate failed at "+cause+"\nThe move was rolled back.")
			assert.Equal(t, cause, s.journal().Cause)
			s.assertRolledBack()
		})
	}
}

func TestAMoveThatStopsAtOverlapHasProbedIt(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if s.ingress(s.to, "auth") != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	assert.Contains(t, s.expect(1, "move", "--until", "overlap", "--probe", url).stderr, "a gate failed at overlap: probe "+url+" answered 500")
	s.assertRolledBack()
}

func TestAnExportIsGatedAtEachCommitThatMayMoveTraffic(t *testing.T) {
	t.Parallel()
	s, dir := newScene(t), t.TempDir()
	failing := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	s.expect(0, "plan", "--export", dir)
	for i, step := range []string{"deploy", "overlap", "switch-ingress", "mirror", "forward"} {
		s.TakeStep(t, filepath.Join(dir, fmt.Sprintf("%02d-%s", i+1, step)))
		assert.Contains(t, s.expect(1, "status", "--wait", step, "--settle=0s", "--drain=0s", "--probe", failing).stderr, "answered 500", step)
	}
}

func TestAnAnswerFromTheOldPodsPassesNoGate(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	var answering atomic.Pointer[string]
	answering.Store(&s.from)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Namespace", *answering.Load()) })
	gate := []string{"--probe", url, "--probe-expect", "X-Namespace: ${to}"}

	got := s.expect(1, "move", gate...).stderr
	assert.Contains(t, got, `answered without "X-Namespace: `+s.to+`", so perhaps from the old pods`)
	assert.Contains(t, got, "The move is paused at switch-ingress.")
	assert.Contains(t, s.expect(1, "move").stderr, "so perhaps from the old pods", "a run without the flags keeps the gate")

	answering.Store(&s.to)
	s.expect(0, "move", gate...)
	s.assertMoved()
}

func TestGateCommand(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	assert.Contains(t, s.expect(1, "move", "--gate-command", "exit 3").stderr, "gate command 1 cannot tell (exit status 3)\nThe move is paused")
	s.expect(1, "move", "--gate-command", `test "$HANDOVER_STEP" != observe || { echo "$HANDOVER_TO has 7 alerts, above 0"; exit 1; }`)
	assert.Equal(t, "observe: gate command 1 failed: "+s.to+" has 7 alerts, above 0", s.journal().Cause)
	s.assertRolledBack()
}

func startPrometheus(t *testing.T, target string) (process *cluster.Process, url string) {
	dir := t.TempDir()
	config := fmt.Sprintf("{global: {scrape_interval: 250ms}, scrape_configs: [{job_name: auth, static_configs: [{targets: [%q]}]}]}", target)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	addresses, err := c.FreeAddresses(1)
	require.NoError(t, err)
	process, err = c.Run(cluster.Command{Name: "prometheus", Path: cluster.Program(t, "prometheus"), Args: []string{
		"--config.file=" + filepath.Join(dir, "config.yaml"), "--storage.tsdb.path=" + dir, "--web.listen-address=" + addresses[0],
	}})
	require.NoError(t, err)
	t.Cleanup(process.Kill)
	url = "http://" + addresses[0]
	require.NoError(t, process.WaitUntil(t.Context(), "it has a rate", func(ctx context.Context) error {
		body, err := cluster.Get(ctx, http.DefaultClient, url+"/api/v1/query?query=rate(requests_total[1m])")
		if err == nil && !strings.Contains(body, "namespace") {
			err = fmt.Errorf("it answers %s", body)
		}
		return err
	}))
	return process, url
}

func TestPrometheusGates(t *testing.T) {
	t.Parallel()
	good, bad, idle, unknown := newScene(t), newScene(t), newScene(t), newScene(t)
	start := time.Now()
	exporter := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		n := time.Since(start).Milliseconds() + 1e6
		for namespace, counts := range map[string][2]int64{good.to: {4 * n, 0}, bad.to: {4 * n, n}, idle.to: {1, 0}} {
			_, _ = fmt.Fprintf(w, "requests_total{namespace=%[1]q} %[2]d\nerrors_total{namespace=%[1]q} %[3]d\n", namespace, counts[0], counts[1])
		}
	})
	prometheus, url := startPrometheus(t, strings.TrimPrefix(exporter, "http://"))
	errors := `sum(rate(errors_total{namespace="${to}"}[1m])) / sum(rate(requests_total{namespace="${to}"}[1m]))`
	traffic := `sum(rate(requests_total{namespace="${to}"}[1m]))`
	gates := []string{"--soak=500ms", "--prometheus", url, "--gate-query", errors + " <= 0.01", "--gate-query", traffic + " >= 1"}

	good.expect(0, "move", gates...)
	good.assertMoved()

	assert.Contains(t, bad.expect(1, "move", gates...).stderr, "[1m])) is 0.25, above the maximum of 0.01\nThe move was rolled back.")
	bad.assertRolledBack()

	assert.Contains(t, idle.expect(1, "move", "--prometheus", url, "--gate-query", traffic+">=1").stderr, "is 0, below the minimum of 1\nThe move was rolled back.")

	assert.Contains(t, unknown.expect(1, "move", gates...).stderr, "error: Prometheus has no data for sum(")
	prometheus.Kill()
	assert.Contains(t, unknown.expect(1, "move", gates...).stderr, "error: Prometheus gave no answer for sum(")
	assert.Equal(t, journal.Moving, unknown.journal().Phase)
	assert.Contains(t, unknown.expect(0, "status").stdout, "moving, at switch-ingress\nStopped:  Prometheus gave no answer")
}

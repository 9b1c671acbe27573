//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/podnet"
	"example.com/handover/test/internal/traffic"
)

// headless is workload with a Service that has no address, so that callers dial the pods' own port.
func headless() string {
	return strings.Replace(workload("auth"), fmt.Sprintf("ports: [{name: http, port: %d,", podnet.ServicePort),
		fmt.Sprintf("clusterIP: None\n  ports: [{name: http, port: %d,", podnet.PodPort), 1)
}

// DNS gives the pods' own addresses for 30 s, so the idle side's pods must outlast that.
func TestADeploymentBehindAHeadlessServiceMovesWithNoFailedRequest(t *testing.T) {
	t.Parallel()
	repeatIfStarved(t, func(t testing.TB) {
		s := emptyScene(t)
		s.host = ""
		c.Apply(s, s.from, headless())
		s.awaitRollout(s.from)
		var all []*callers
		for _, step := range []struct{ verb, serving, idle string }{{"move", s.to, s.from}, {"rollback", s.from, s.to}} {
			host := serviceHost("auth", step.idle) // The new name has callers too, once it serves.
			all = append(all, s.startCallersOf("before-"+step.verb, host, "", "-headless", "-service="+podURL(host)))
			s.handover(0, step.verb)
			s.awaitPods(step.idle, 0)
			for _, p := range all {
				s.note("%s, %s: %v", step.verb, p.name, p.assertNoFailure("the "+step.verb))
				p.assertAnsweredBy(step.serving, "the time after the "+step.verb)
			}
		}
	})
}

func TestOwnClusterNamesEachMemberOnBothSides(t *testing.T) {
	requireOwnCluster(t)
	t.Parallel()
	s := emptyScene(t)
	s.host = ""
	c.Apply(s, s.from, strings.NewReplacer("kind: Deployment", "kind: StatefulSet", "replicas: 2", "replicas: 2\n  serviceName: auth").Replace(headless()))
	s.awaitSet("auth")

	// The CLI is frozen between two members, so that the names are seen in that state however slow the machine.
	ttl := 2 * traffic.ShortTTL
	var printed strings.Builder
	move := c.Command(s.Context(), s.cli, append([]string{"move", "auth", "--from", s.from, "--yes", "--accept=downtime", "--dns-ttl=" + ttl.String()}, s.gates()...)...)
	move.Stdout, move.Stderr = &printed, &printed
	require.NoError(t, move.Start())
	t.Cleanup(func() {
		if _ = move.Wait(); t.Failed() {
			t.Log(&printed)
		}
	})
	cluster.Eventually(t, "the last member runs in the new namespace", func(ctx context.Context) error {
		_, err := c.Clientset.CoreV1().Pods(s.to).Get(ctx, "auth-1", metav1.GetOptions{})
		return err
	})
	require.NoError(t, move.Process.Signal(syscall.SIGSTOP))
	s.awaitNames([]string{s.from, s.to}, s.from, s.to)
	require.NoError(t, move.Process.Signal(syscall.SIGCONT))
	require.NoError(t, move.Wait())
	s.awaitNames([]string{s.to, s.to}, s.from, s.to)

	s.swap("rollback", traffic.ShortTTL)
	s.awaitNames([]string{s.from, s.from}, s.from, s.to)
}

// awaitNames returns once, in each namespace, the SRV records name every member, and each name leads to where that member runs.
func (s *scene) awaitNames(runsIn []string, namespaces ...string) {
	s.Helper()
	for _, namespace := range namespaces {
		var want []string
		for i, answer := range runsIn {
			want = append(want, fmt.Sprintf("%s.:%d is in %s", memberHost("auth", i, "auth", namespace), podnet.PodPort, answer))
		}
		cluster.Eventually(s, strings.Join(want, " and "), func(ctx context.Context) error {
			_, records, err := own.Dialer(traffic.ShortTTL).Resolver().LookupSRV(ctx, "http", "tcp", serviceHost("auth", namespace)+".")
			var got []string
			for _, record := range records {
				address := fmt.Sprintf("%s:%d", record.Target, record.Port)
				answer, failure := cluster.Get(ctx, clientWith(traffic.ShortTTL), "http://"+address)
				got, err = append(got, address+" is in "+answer), errors.Join(err, failure)
			}
			if slices.Sort(got); err == nil && !slices.Equal(want, got) {
				err = fmt.Errorf("found %q", got)
			}
			return err
		})
	}
}

// Package move tests the verbs of a move on a real control plane with the webhook. No pod runs and no
// request crosses a Service: what is checked is the objects from which kube-proxy would route.
package move

import (
	"context"
	"flag"
	"os"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

var c *cluster.Cluster

var full = flag.Bool("full", false, "also run the cases that repeat others with the other way of forwarding or version of Helm, or at every other write or step")

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	// Garbage collection is much of the work of the servers, which inherit this.
	_ = os.Setenv("GOGC", "300")
	debug.SetGCPercent(300)
	cluster.Main(m, cluster.Options{}, func(ctx context.Context, started *cluster.Cluster) error {
		c = started
		if _, err := c.InstallWebhook(ctx, cluster.WebhookOptions{}); err != nil {
			return err
		}
		return c.StartProvisioner(ctx, false)
	})
}

var startBare = sync.OnceValues(func() (*cluster.Cluster, error) {
	bare, err := cluster.Start(context.Background(), cluster.Options{})
	if err == nil {
		c.OnStop(bare.Stop)
	}
	return bare, err
})

// bareCluster is a second control plane, without Handover.
func bareCluster(t *testing.T) *cluster.Cluster {
	t.Helper()
	bare, err := startBare()
	require.NoError(t, err)
	return bare
}

package preflight_test

import (
	"context"
	"testing"

	"example.com/handover/internal/move/journal"
	"example.com/handover/test/cluster"
)

var c *cluster.Cluster

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{}, func(ctx context.Context, started *cluster.Cluster) error {
		c = started
		if err := installUpstream(ctx, c, upstream...); err != nil {
			return err
		}
		if err := c.StartProvisioner(ctx, false); err != nil {
			return err
		}
		// The first move would define it otherwise, and what a mover must be allowed would depend on the tests' order.
		moves, err := cluster.DecodeObjects(string(journal.CRD))
		if err == nil {
			err = c.ApplyObjects(ctx, moves...)
		}
		if err != nil {
			return err
		}
		return serveInjector(ctx, c)
	})
}

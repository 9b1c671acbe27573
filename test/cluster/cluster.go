// Package cluster runs a real Kubernetes control plane on loopback: etcd, kube-apiserver and
// kube-controller-manager, with RBAC. No container runs. Pod and Service addresses are only data: never dial them.
// It serves Handover's own tests and is no API: it may change in any release.
//
// A test package shares one control plane:
//
//	var c *cluster.Cluster
//
//	func TestMain(m *testing.M) {
//		cluster.Main(m, cluster.Options{}, func(ctx context.Context, started *cluster.Cluster) error {
//			c = started
//			_, err := c.InstallWebhook(ctx, cluster.WebhookOptions{})
//			return err
//		})
//	}
package cluster

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"example.com/handover/test/internal/kubelet"
)

// Options change the control plane. The zero value suits most tests.
type Options struct {
	// Dir holds state, kubeconfigs and logs, and is kept. By default it is temporary, and Stop removes it
	// unless HANDOVER_KEEP_LOGS is set.
	Dir string
	// Fsync makes etcd write through to disk, as a benchmark may want.
	Fsync bool
	// APIServerFlags are added after the usual ones, and so override them.
	APIServerFlags []string
	// NoKubelet leaves Pods pending, for a test that sets their status itself.
	NoKubelet bool
}

// Cluster is a running control plane. It embeds an administrator's access.
type Cluster struct {
	*Access
	Dir string
	// CA signs the API server's certificate and those of its users.
	CA *Authority
	// EtcdURL is for loading more objects than the API server takes in good time.
	EtcdURL string

	apiServer *Process

	mu       sync.Mutex
	cleanups []func()
}

// Start returns once the API server and the controllers work. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	c := &Cluster{Dir: options.Dir}
	if err := c.start(ctx, options); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) error {
	if err := c.makeDir(); err != nil {
		return err
	}
	etcdURL, err := c.startEtcd(ctx, options)
	if err != nil {
		return err
	}
	c.EtcdURL = etcdURL
	if err := c.startAPIServer(ctx, etcdURL, options); err != nil {
		return err
	}
	if err := c.startControllers(ctx); err != nil || options.NoKubelet {
		return err
	}
	stop, err := kubelet.Start(ctx, c.Clientset)
	if err != nil {
		return err
	}
	c.OnStop(stop)
	return nil
}

func (c *Cluster) makeDir() error {
	if c.Dir != "" {
		return os.MkdirAll(c.Dir, 0o700)
	}
	dir, err := os.MkdirTemp("", "handover-cluster-")
	if err != nil {
		return err
	}
	c.Dir = dir
	if os.Getenv("HANDOVER_KEEP_LOGS") != "" {
		fmt.Fprintln(os.Stderr, "logs are kept in", dir)
		return nil
	}
	c.OnStop(func() { _ = os.RemoveAll(dir) })
	return nil
}

// OnStop adds something for Stop to do. The last added runs first.
func (c *Cluster) OnStop(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

// Stop ends the control plane and every process started through it.
func (c *Cluster) Stop() {
	c.mu.Lock()
	cleanups := c.cleanups
	c.cleanups = nil
	c.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

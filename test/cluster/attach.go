package cluster

import (
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
)

// Attach reaches a cluster that something else runs, by the current context of a kubeconfig.
// Its CA is good only for a Proxy, and Stop leaves the cluster running.
func Attach(kubeconfig string) (*Cluster, error) {
	c := &Cluster{}
	if err := c.attach(kubeconfig); err != nil {
		c.Stop()
		return nil, fmt.Errorf("kubeconfig %s: %w", kubeconfig, err)
	}
	return c, nil
}

func (c *Cluster) attach(path string) error {
	kubeconfig, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return err
	}
	if err := c.makeDir(); err != nil {
		return err
	}
	if err := c.makeAuthority(); err != nil {
		return err
	}
	c.Access, err = c.accessBy(*kubeconfig)
	return err
}

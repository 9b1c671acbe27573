//go:build e2e

// Package e2e moves Services under traffic, and counts each caller's failed requests. It needs a cluster whose
// Pods run, with Handover's chart installed: make e2e starts one. docs/traffic.md says how to use another.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/handover/test/cluster"
)

var c *cluster.Cluster

var (
	image  = flag.String("image", "example.com/testpod", "image of test/cmd/testpod")
	domain = flag.String("domain", "ingress.test", "domain whose every name leads to the ingress controller, from here and from Pods")
	class  = flag.String("class", "traefik", "IngressClass of that controller")

	runs = flag.Int("runs", 1, "moves and rollbacks for each column of the table")
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	kubeconfig := os.Getenv("HANDOVER_E2E_KUBECONFIG")
	if kubeconfig == "" {
		fmt.Fprintln(os.Stderr, "HANDOVER_E2E_KUBECONFIG is not set: run make e2e")
		os.Exit(1)
	}
	var err error
	if c, err = cluster.Attach(kubeconfig); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer c.Stop()
	m.Run()
}

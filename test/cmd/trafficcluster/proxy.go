//go:build linux

package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/kubelet"
	"example.com/handover/test/internal/serviceproxy"
)

// A proxy carries connections from a Service's address to its Pods, and decides the network that they need.
type proxy struct {
	// tools must be installed by the user. Each is given with its Debian package.
	tools map[string]string
	// programs are found or installed by test/program.
	programs []string
	// device holds the addresses of the Node and its Pods, once these ip commands have run.
	device  string
	network []string
	start   func(context.Context, *cluster.Cluster, setup) error
}

// chosenProxy defaults to the stand-in, which needs no bridge, packet filter or connection tracking.
// docs/traffic.md says why.
func chosenProxy() (proxy, error) {
	switch name := os.Getenv("HANDOVER_PROXY"); name {
	case "", "stand-in":
		return proxy{
			tools: map[string]string{"ip": "iproute2"}, device: "lo", start: startStandIn,
			network: []string{
				"address add " + nodeAddress + "/32 dev lo",
				"route add local " + cluster.ServiceRange + " dev lo src " + nodeAddress,
			},
		}, nil
	case "kube-proxy":
		// The bridge has no port. What is sent to an address that nobody holds gets no answer.
		const bridge = "pods0"
		return proxy{
			tools: map[string]string{"ip": "iproute2", "nft": "nftables"}, programs: []string{"kube-proxy"}, device: bridge, start: startKubeProxy,
			network: []string{
				"link add " + bridge + " type bridge",
				"address add " + nodeAddress + "/24 dev " + bridge,
				"link set " + bridge + " up",
				"route add " + cluster.ServiceRange + " dev " + bridge + " src " + nodeAddress,
			},
		}, nil
	default:
		return proxy{}, fmt.Errorf("HANDOVER_PROXY is %q: use stand-in or kube-proxy", name)
	}
}

func proxyFlags() []string { return strings.Fields(os.Getenv("HANDOVER_KUBE_PROXY_FLAGS")) }

func startStandIn(ctx context.Context, c *cluster.Cluster, _ setup) error {
	flags := flag.NewFlagSet("the stand-in", flag.ContinueOnError)
	minSyncPeriod := flags.Duration("iptables-min-sync-period", time.Second, "as kube-proxy's, in every mode")
	if err := flags.Parse(proxyFlags()); err != nil {
		return fmt.Errorf("HANDOVER_KUBE_PROXY_FLAGS: %w; only HANDOVER_PROXY=kube-proxy takes others", err)
	}
	access, err := c.Login("system:kube-proxy")
	if err != nil {
		return err
	}
	stop, err := serviceproxy.Start(ctx, access.Clientset, *minSyncPeriod)
	if err == nil {
		c.OnStop(stop)
	}
	return err
}

// startKubeProxy leaves its timing at the defaults. The zeros keep it from settings that belong to the host.
func startKubeProxy(ctx context.Context, c *cluster.Cluster, s setup) error {
	const health = "127.0.0.1:10256"
	access, err := c.Login("system:kube-proxy")
	if err != nil {
		return err
	}
	process, err := c.Run(cluster.Command{Name: "kube-proxy", Path: s.paths["kube-proxy"], Args: append([]string{
		"--kubeconfig=" + access.Kubeconfig, "--hostname-override=" + kubelet.NodeName, "--healthz-bind-address=" + health,
		"--proxy-mode=nftables", "--cluster-cidr=" + podRange, "--v=2",
		"--oom-score-adj=0", "--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0",
	}, proxyFlags()...)})
	if err != nil {
		return err
	}
	return process.WaitUntil(ctx, "healthy", cluster.Answers("http://"+health+"/healthz"))
}

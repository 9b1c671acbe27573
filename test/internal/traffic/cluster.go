// Package traffic makes the local control plane carry requests. It adds the webhook, CoreDNS, Traefik, Pods that
// run as processes, and a stand-in for kube-proxy, all on loopback. docs/traffic.md describes it.
package traffic

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/podnet"
	"example.com/handover/test/program"
)

const (
	// Domain is one whose every name leads to Traefik, which listens on IngressPort.
	Domain      = "ingress.test"
	IngressPort = 19082

	traefikAPIPort = 19083
	dnsPort        = 19084
	bastionPort    = 19085
	shortDNSPort   = 19086

	nodeAddress    = "10.244.0.1"
	testpodPackage = "./test/cmd/testpod"
)

// Cluster is a control plane whose Services and routes answer.
type Cluster struct {
	*cluster.Cluster
	Webhook *cluster.Webhook
	// Inside makes requests as a Pod does. Use it in place of the API server's proxy, which is cut off.
	Inside *http.Client

	network network
	dialer  podnet.Dialer
	pods    *podRunner
}

// A network carries connections to the addresses that the API server gives Pods and Services.
type network interface {
	// controlPlane returns the options that the control plane needs.
	controlPlane() cluster.Options
	// local is where such an address is found on this machine.
	local(address string) string
	// view is how a program that dials them must read the API.
	view(*cluster.Cluster, *cluster.Access) (*cluster.Access, error)
	nodeStatusAddress() string
	addPod(ctx context.Context, address string) error
	removePod(ctx context.Context, address string) error
	startServiceProxy(context.Context, *cluster.Cluster) error
	close()
}

// Prepare installs and builds all that Start runs.
func Prepare(ctx context.Context) error {
	for _, name := range []string{"coredns", "traefik", "postgres"} {
		if _, err := program.Find(ctx, name); err != nil {
			return err
		}
	}
	for _, pkg := range []string{"./cmd/handover", testpodPackage} {
		if _, err := program.BuildPackage(ctx, pkg); err != nil {
			return err
		}
	}
	if _, err := cluster.GatewayAPIDefinitions(ctx); err != nil {
		return err
	}
	return cluster.Prepare(ctx)
}

// Start returns once every part is ready. The context bounds only the start.
func Start(ctx context.Context) (*Cluster, error) {
	if err := Prepare(ctx); err != nil {
		return nil, err
	}
	chosen, err := chooseNetwork(ctx)
	if err != nil {
		return nil, err
	}
	controlPlane, err := cluster.Start(ctx, chosen.controlPlane())
	if err != nil {
		chosen.close()
		return nil, err
	}
	controlPlane.OnStop(chosen.close)
	c := &Cluster{Cluster: controlPlane, network: chosen}
	c.dialer = podnet.Dialer{Source: netip.MustParseAddr(chosen.local(nodeAddress)), Nameserver: c.onNode(dnsPort)}
	c.Inside = &http.Client{Transport: &http.Transport{DialContext: c.dialer.DialContext, DisableKeepAlives: true}}
	for _, step := range []func(context.Context) error{
		c.installGatewayAPI, c.startProvisioner, c.startPodRunner, c.startServiceProxy, c.startCoreDNS, c.startBastion, c.startTraefik, c.installWebhook,
	} {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

func chooseNetwork(ctx context.Context) (network, error) {
	switch name := os.Getenv("HANDOVER_PROXY"); name {
	case "", "stand-in":
		return claimLoopback()
	case "kube-proxy":
		return buildKernelNetwork(ctx)
	default:
		return nil, fmt.Errorf("HANDOVER_PROXY is %q: use stand-in or kube-proxy", name)
	}
}

func (c *Cluster) startServiceProxy(ctx context.Context) error {
	return c.network.startServiceProxy(ctx, c.Cluster)
}

func (c *Cluster) startProvisioner(ctx context.Context) error { return c.StartProvisioner(ctx, false) }

func (c *Cluster) installWebhook(ctx context.Context) (err error) {
	c.Webhook, err = c.InstallWebhook(ctx, cluster.WebhookOptions{Replicas: 2})
	return err
}

// PodURL leads Inside to a port of the Pod whose status gives that address.
func (c *Cluster) PodURL(address string, port int) string {
	return "http://" + net.JoinHostPort(c.network.local(address), strconv.Itoa(port))
}

func (c *Cluster) onNode(port int) string {
	return net.JoinHostPort(c.network.local(nodeAddress), strconv.Itoa(port))
}

package traffic

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/podnet"
	"example.com/handover/test/internal/relay"
	"example.com/handover/test/program"
)

// TTL is that of kubeadm's CoreDNS, and Pods get it. A second port gives ShortTTL, for a test that must wait it out.
const (
	TTL      = 30 * time.Second
	ShortTTL = 3 * time.Second
)

// Neither zone forwards, so any other name is refused.
const (
	clusterZone = `cluster.local:%[2]d {
	bind %[1]s
	errors
	kubernetes cluster.local {
		kubeconfig %[3]s handover-local
		ttl %[4]d
	}
	cache %[4]d
}
`
	ingressZone = Domain + `:%[2]d {
	bind %[1]s
	template IN A {
		answer "{{ .Name }} 30 IN A %[1]s"
	}
}
`
)

func (c *Cluster) startCoreDNS(ctx context.Context) error {
	path, err := program.Find(ctx, "coredns")
	if err != nil {
		return err
	}
	access, err := c.network.view(c.Cluster, c.Access)
	if err != nil {
		return err
	}
	config := filepath.Join(c.Dir, "Corefile")
	node := c.network.local(nodeAddress)
	zones := fmt.Appendf(nil, ingressZone, node, dnsPort)
	zones = fmt.Appendf(zones, clusterZone, node, dnsPort, access.Kubeconfig, TTL/time.Second)
	zones = fmt.Appendf(zones, clusterZone, node, shortDNSPort, access.Kubeconfig, ShortTTL/time.Second)
	if err := os.WriteFile(config, zones, 0o600); err != nil {
		return err
	}
	process, err := c.Run(cluster.Command{Name: "coredns", Path: path, Args: []string{"-conf", config}})
	if err != nil {
		return err
	}
	return process.WaitUntil(ctx, "answering", func(ctx context.Context) error {
		_, err := c.dialer.LookupHost(ctx, "kubernetes.default.svc")
		return err
	})
}

// Dialer looks names up and connects as a Pod does, with answers that last for TTL or for ShortTTL.
func (c *Cluster) Dialer(ttl time.Duration) podnet.Dialer {
	dialer := c.dialer
	if ttl == ShortTTL {
		dialer.Nameserver = c.onNode(shortDNSPort)
	}
	return dialer
}

// Relay returns an address that leads to a host and port, for a program that cannot be given a nameserver.
// It asks CoreDNS for each connection.
func (c *Cluster) Relay(ttl time.Duration, host string, port int) (string, error) {
	listener, err := net.Listen("tcp", c.onNode(0))
	if err != nil {
		return "", err
	}
	c.OnStop(func() { _ = listener.Close() })
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go relay.Through(c.Dialer(ttl), net.JoinHostPort(host, strconv.Itoa(port)), caller)
		}
	}()
	return listener.Addr().String(), nil
}

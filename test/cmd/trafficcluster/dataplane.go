//go:build linux

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/kubelet"
)

// startKubeProxy leaves its timing at the defaults. The zeros keep it from settings that belong to the host.
func startKubeProxy(ctx context.Context, c *cluster.Cluster, paths programs) error {
	const health = "127.0.0.1:10256"
	access, err := c.Login("system:kube-proxy")
	if err != nil {
		return err
	}
	process, err := c.Run(cluster.Command{Name: "kube-proxy", Path: paths.kubeProxy, Args: append([]string{
		"--kubeconfig=" + access.Kubeconfig, "--hostname-override=" + kubelet.NodeName, "--healthz-bind-address=" + health,
		"--proxy-mode=nftables", "--cluster-cidr=" + podRange, "--v=2",
		"--oom-score-adj=0", "--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0",
	}, strings.Fields(os.Getenv("HANDOVER_KUBE_PROXY_FLAGS"))...)})
	if err != nil {
		return err
	}
	return process.WaitUntil(ctx, "healthy", cluster.Answers("http://"+health+"/healthz"))
}

// corefile has the timing of kubeadm's. Every name under ingress.test leads to Traefik.
const corefile = `cluster.local {
	bind %[1]s
	errors
	kubernetes cluster.local {
		kubeconfig %[2]s handover-local
		ttl 30
	}
	cache 30
}
ingress.test {
	bind %[1]s
	template IN A {
		answer "{{ .Name }} 30 IN A %[1]s"
	}
	template IN AAAA {
		rcode NOERROR
	}
}
`

func startCoreDNS(ctx context.Context, c *cluster.Cluster, paths programs) error {
	path := filepath.Join(c.Dir, "Corefile")
	if err := os.WriteFile(path, fmt.Appendf(nil, corefile, nodeAddress, c.Kubeconfig), 0o600); err != nil {
		return err
	}
	if err := useClusterDNS(c.Dir); err != nil {
		return err
	}
	process, err := c.Run(cluster.Command{Name: "coredns", Path: paths.coreDNS, Args: []string{"-conf", path}})
	if err != nil {
		return err
	}
	return process.WaitUntil(ctx, "answering", func(ctx context.Context) error {
		_, err := net.DefaultResolver.LookupHost(ctx, "kubernetes.default.svc.cluster.local")
		return err
	})
}

func startTraefik(ctx context.Context, c *cluster.Cluster, paths programs) error {
	const health = "127.0.0.1:8082"
	err := c.Client.Create(ctx, &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: "traefik"}, Spec: networkingv1.IngressClassSpec{Controller: "traefik.io/ingress-controller"},
	})
	if err != nil {
		return err
	}
	process, err := c.Run(cluster.Command{Name: "traefik", Path: paths.traefik, Env: []string{"KUBECONFIG=" + c.Kubeconfig}, Args: []string{
		"--providers.kubernetesingress", "--providers.kubernetesingress.ingressendpoint.ip=" + nodeAddress,
		"--entrypoints.web.address=" + nodeAddress + ":80", "--entrypoints.traefik.address=" + health, "--ping",
		"--global.checknewversion=false", "--global.sendanonymoususage=false",
	}})
	if err != nil {
		return err
	}
	return process.WaitUntil(ctx, "healthy", cluster.Answers("http://"+health+"/ping"))
}

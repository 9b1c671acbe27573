//go:build linux

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/test/cluster"
)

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

func startCoreDNS(ctx context.Context, c *cluster.Cluster, s setup) error {
	path := filepath.Join(c.Dir, "Corefile")
	if err := os.WriteFile(path, fmt.Appendf(nil, corefile, nodeAddress, c.Kubeconfig), 0o600); err != nil {
		return err
	}
	if err := useClusterDNS(c.Dir); err != nil {
		return err
	}
	process, err := c.Run(cluster.Command{Name: "coredns", Path: s.paths["coredns"], Args: []string{"-conf", path}})
	if err != nil {
		return err
	}
	return process.WaitUntil(ctx, "answering", func(ctx context.Context) error {
		_, err := net.DefaultResolver.LookupHost(ctx, "kubernetes.default.svc.cluster.local")
		return err
	})
}

func startTraefik(ctx context.Context, c *cluster.Cluster, s setup) error {
	const health = "127.0.0.1:8082"
	err := c.Client.Create(ctx, &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: "traefik"}, Spec: networkingv1.IngressClassSpec{Controller: "traefik.io/ingress-controller"},
	})
	if err != nil {
		return err
	}
	process, err := c.Run(cluster.Command{Name: "traefik", Path: s.paths["traefik"], Env: []string{"KUBECONFIG=" + c.Kubeconfig}, Args: []string{
		"--providers.kubernetesingress", "--providers.kubernetesingress.ingressendpoint.ip=" + nodeAddress,
		"--entrypoints.web.address=" + nodeAddress + ":80", "--entrypoints.traefik.address=" + health, "--ping",
		"--global.checknewversion=false", "--global.sendanonymoususage=false",
	}})
	if err != nil {
		return err
	}
	return process.WaitUntil(ctx, "healthy", cluster.Answers("http://"+health+"/ping"))
}

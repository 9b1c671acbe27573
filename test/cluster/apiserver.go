package cluster

import (
	"context"
	"net"
	"path/filepath"

	"example.com/handover/test/program"
)

func (c *Cluster) startAPIServer(ctx context.Context, etcdURL string, options Options) error {
	path, err := program.Find(ctx, "kube-apiserver")
	if err != nil {
		return err
	}
	addresses, err := c.FreeAddresses(1)
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(addresses[0])
	if err != nil {
		return err
	}
	if err := c.makeAuthority(); err != nil {
		return err
	}
	if c.Access, err = c.login("https://"+addresses[0], "admin", "system:masters"); err != nil {
		return err
	}
	// The API server calls a Service over HTTP/1.1, so that calls spread over replicas. Loopback would get HTTP/2.
	env := []string{"DISABLE_HTTP2=1"}
	c.apiServer, err = c.Run(Command{Name: "kube-apiserver", Path: path, Env: env, Args: append([]string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		"--endpoint-reconciler-type=none", // endpoints may not be loopback
		"--tls-cert-file=" + c.pki("tls.crt"), "--tls-private-key-file=" + c.pki("tls.key"),
		"--client-ca-file=" + c.pki("ca.crt"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.pki("tls.key"), "--service-account-signing-key-file=" + c.pki("tls.key"),
		"--service-cluster-ip-range=" + ServiceRange,
		"--allow-privileged", "--profiling=false",
	}, options.APIServerFlags...)})
	if err != nil {
		return err
	}
	return c.waitForAPIServer(ctx)
}

// RestartAPIServer kills the API server and returns once another is ready at the same address.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	if err := c.apiServer.Restart(); err != nil {
		return err
	}
	return c.waitForAPIServer(ctx)
}

func (c *Cluster) waitForAPIServer(ctx context.Context) error {
	return c.apiServer.WaitUntil(ctx, "ready", func(ctx context.Context) error {
		return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

func (c *Cluster) makeAuthority() (err error) {
	if c.CA, err = NewAuthority("local-cluster"); err != nil {
		return err
	}
	return c.CA.WriteServingCertificate(c.pki(""))
}

func (c *Cluster) pki(file string) string { return filepath.Join(c.Dir, "pki", file) }

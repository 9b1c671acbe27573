//go:build linux

// Command trafficcluster runs a command beside a cluster that carries traffic: the local control plane with the
// webhook, kube-proxy, CoreDNS and Traefik, in a network namespace with no route out. Pods are plain processes.
// The command finds the cluster in HANDOVER_E2E_KUBECONFIG.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"example.com/handover/test/cluster"
	"example.com/handover/test/program"
)

func main() {
	err := run(os.Args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && err == error(exit) { //nolint:errorlint // The command itself has said why.
		os.Exit(max(1, exit.ExitCode()))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "trafficcluster:", err)
		os.Exit(1)
	}
}

func run(command []string) error {
	if len(command) == 0 {
		return errors.New("usage: trafficcluster COMMAND [ARG...]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// Outside, this installs the programs. Inside, where nothing can be fetched, it finds them.
	paths, err := prepare(ctx)
	if err != nil {
		return err
	}
	if !isolated() {
		return isolate(ctx)
	}
	c, err := start(ctx, paths)
	if err != nil {
		return err
	}
	defer c.Stop()
	cmd := attached(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "HANDOVER_E2E_KUBECONFIG="+c.Kubeconfig)
	return cmd.Run()
}

type programs struct{ kubeProxy, coreDNS, traefik, testpod string }

func prepare(ctx context.Context) (paths programs, err error) {
	if err := findNetworkTools(); err != nil {
		return paths, err
	}
	if err := cluster.Prepare(ctx); err != nil {
		return paths, err
	}
	for name, path := range map[string]*string{"kube-proxy": &paths.kubeProxy, "coredns": &paths.coreDNS, "traefik": &paths.traefik} {
		if *path, err = program.Find(ctx, name); err != nil {
			return paths, err
		}
	}
	if _, err := program.Build(ctx, "handover"); err != nil {
		return paths, err
	}
	paths.testpod, err = program.BuildPackage(ctx, "./test/cmd/testpod")
	return paths, err
}

func start(ctx context.Context, paths programs) (*cluster.Cluster, error) {
	if err := buildNetwork(ctx); err != nil {
		return nil, err
	}
	c, err := cluster.Start(ctx, cluster.Options{NoKubelet: true})
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context, *cluster.Cluster, programs) error{
		startPodRunner, startKubeProxy, startCoreDNS, startTraefik, installWebhook,
	} {
		if err := step(ctx, c, paths); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

func installWebhook(ctx context.Context, c *cluster.Cluster, _ programs) error {
	_, err := c.InstallWebhook(ctx, cluster.WebhookOptions{Replicas: 2})
	return err
}

// attached prepares a command that shares this process's terminal, and ends with it.
func attached(ctx context.Context, path string, args ...string) *exec.Cmd {
	runtime.LockOSThread() // The command gets its signal when the thread that started it ends.
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

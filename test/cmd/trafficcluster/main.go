//go:build linux

// Command trafficcluster runs a command beside a cluster that carries traffic: the local control plane with the
// webhook, CoreDNS, Traefik and kube-proxy or its stand-in, in a network namespace with no route out.
// Pods are plain processes. The command finds the cluster in HANDOVER_E2E_KUBECONFIG.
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
	s, err := prepare(ctx)
	if err != nil {
		return err
	}
	if !isolated() {
		return isolate(ctx)
	}
	c, err := start(ctx, s)
	if err != nil {
		return err
	}
	defer c.Stop()
	cmd := attached(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "HANDOVER_E2E_KUBECONFIG="+c.Kubeconfig)
	return cmd.Run()
}

// setup is what a cluster is made from.
type setup struct {
	proxy proxy
	// paths are those of programs, by name.
	paths map[string]string
}

func prepare(ctx context.Context) (s setup, err error) {
	if s.proxy, err = chosenProxy(); err != nil {
		return s, err
	}
	if err := findTools(s.proxy.tools); err != nil {
		return s, err
	}
	if err := cluster.Prepare(ctx); err != nil {
		return s, err
	}
	s.paths = map[string]string{}
	for _, name := range append([]string{"coredns", "traefik"}, s.proxy.programs...) {
		if s.paths[name], err = program.Find(ctx, name); err != nil {
			return s, err
		}
	}
	if _, err := program.Build(ctx, "handover"); err != nil {
		return s, err
	}
	s.paths["testpod"], err = program.BuildPackage(ctx, "./test/cmd/testpod")
	return s, err
}

func start(ctx context.Context, s setup) (*cluster.Cluster, error) {
	if err := buildNetwork(ctx, s.proxy.network); err != nil {
		return nil, err
	}
	c, err := cluster.Start(ctx, cluster.Options{NoKubelet: true})
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context, *cluster.Cluster, setup) error{
		startPodRunner, s.proxy.start, startCoreDNS, startTraefik, installWebhook,
	} {
		if err := step(ctx, c, s); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

func installWebhook(ctx context.Context, c *cluster.Cluster, _ setup) error {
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

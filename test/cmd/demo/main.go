// Command demo shows the rules, moves and a rollback on a throwaway control plane. It fails on any surprise.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"example.com/handover/test/cluster"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "the demo failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) error {
	fmt.Fprintln(out, "Starting etcd, kube-apiserver and kube-controller-manager on loopback, and installing the chart.")
	fmt.Fprintln(out, "No container runs: Pods are only reported ready, and a volume is a folder.")
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	defer c.Stop()
	if _, err := c.InstallWebhook(ctx, cluster.WebhookOptions{Replicas: 2}); err != nil {
		return err
	}
	if err := c.StartProvisioner(ctx, true); err != nil {
		return err
	}
	t, err := newTerminal(ctx, out, c.Access)
	if err != nil {
		return err
	}
	for i, scene := range scenes() {
		fmt.Fprintf(out, "\n== %d. %s\n", i+1, scene.title)
		if scene.play(ctx, t); t.err != nil {
			return t.err
		}
	}
	fmt.Fprintln(out, "\nFor a cluster that stays: make up")
	return nil
}

//go:build linux

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
)

const (
	nodeAddress = "10.244.0.1"
	podRange    = "10.244.0.0/24"
)

func findTools(packages map[string]string) error {
	if err := os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin"); err != nil {
		return err
	}
	for tool, debianPackage := range packages {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%w; on Debian: apt-get install %s", err, debianPackage)
		}
	}
	return nil
}

func buildNetwork(ctx context.Context, commands []string) error {
	if err := requireUnusedNetwork(); err != nil {
		return err
	}
	for _, command := range append([]string{"link set lo up"}, commands...) {
		if err := ip(ctx, command); err != nil {
			return err
		}
	}
	return nil
}

// requireUnusedNetwork guards the host: only in a new namespace is even loopback down.
func requireUnusedNetwork() error {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 {
			return fmt.Errorf("%s is up, so this network namespace is in use: unset %s", i.Name, outerNetwork)
		}
	}
	return err
}

func ip(ctx context.Context, command string) error {
	if out, err := exec.CommandContext(ctx, "ip", strings.Fields(command)...).CombinedOutput(); err != nil {
		return fmt.Errorf("ip %s: %w: %s", command, err, out)
	}
	return nil
}

//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// outerNetwork is the variable that names the network namespace which isolate left.
const outerNetwork = "HANDOVER_OUTER_NETWORK"

func networkNamespace() string {
	name, _ := os.Readlink("/proc/self/ns/net")
	return name
}

func isolated() bool {
	outer := os.Getenv(outerNetwork)
	return outer != "" && outer != networkNamespace()
}

// isolate runs this program again with a network and mounts of its own. In a user namespace that needs no root,
// and even under root, kube-proxy cannot change a setting of the host.
func isolate(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if networkNamespace() == "" {
		return fmt.Errorf("cannot read /proc/self/ns/net: %w", os.ErrNotExist)
	}
	cmd := attached(ctx, self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), outerNetwork+"="+networkNamespace(), "GOPROXY=off", "NO_PROXY=*")
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot make namespaces; allow unprivileged user namespaces, or run as root: %w", err)
	}
	return cmd.Wait()
}

// useClusterDNS gives every process in the namespace a Pod's resolver.
func useClusterDNS(dir string) error {
	for name, content := range map[string]string{"resolv.conf": "nameserver " + nodeAddress + "\n", "nsswitch.conf": "hosts: files dns\n"} {
		own := filepath.Join(dir, name)
		if err := os.WriteFile(own, []byte(content), 0o600); err != nil {
			return err
		}
		// The kernel keeps the mounts of a new user namespace from spreading to the host.
		if err := syscall.Mount(own, filepath.Join("/etc", name), "", syscall.MS_BIND, ""); err != nil {
			return fmt.Errorf("cover /etc/%s: %w", name, err)
		}
	}
	return nil
}

//go:build !linux

package cluster

import "syscall"

// Only Linux can tie a child's life to its parent's.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

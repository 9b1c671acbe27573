package cluster

import (
	"errors"
	"math/rand/v2"
	"net"
	"path/filepath"
	"strconv"
	"syscall"

	"example.com/handover/test/internal/filelock"
	"example.com/handover/test/program"
)

// ServiceRange holds the address of every Service.
const ServiceRange = "10.96.0.0/16"

const (
	loopback = "127.0.0.1"
	// These ports lie below the ephemeral range, so no outgoing connection takes one while its server restarts.
	firstPort, portCount = 20000, 10000
)

// FreeAddresses returns n loopback addresses, as host:port, that no other cluster uses until this one stops.
func (c *Cluster) FreeAddresses(n int) ([]string, error) {
	var addresses []string
	for _, offset := range rand.Perm(portCount) {
		if len(addresses) == n {
			return addresses, nil
		}
		port := strconv.Itoa(firstPort + offset)
		lock, err := filelock.TryLock(filepath.Join(program.CacheDir(), "ports", port))
		if errors.Is(err, syscall.EWOULDBLOCK) {
			continue
		}
		if err != nil {
			return nil, err
		}
		c.OnStop(func() { _ = lock.Close() })
		address := net.JoinHostPort(loopback, port)
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close()
			addresses = append(addresses, address)
		}
	}
	return nil, errors.New("no free port on loopback")
}

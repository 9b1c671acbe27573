package cluster

import (
	"context"
	"net"
	"sync/atomic"

	"example.com/handover/test/internal/relay"
)

// balancer stands in for a Service: each new connection goes to the next ready replica, and stays there.
type balancer struct {
	listener net.Listener
	used     atomic.Bool
}

func (c *Cluster) startBalancer() (*balancer, error) {
	addresses, err := c.FreeAddresses(1)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", addresses[0])
	if err != nil {
		return nil, err
	}
	b := &balancer{listener: listener}
	c.OnStop(b.close)
	return b, nil
}

func (b *balancer) address() string { return b.listener.Addr().String() }

func (b *balancer) close() { _ = b.listener.Close() }

func (b *balancer) serve(replicas []*Replica) {
	go func() {
		for turn := 0; ; turn++ {
			caller, err := b.listener.Accept()
			if err != nil {
				return
			}
			b.used.Store(true)
			go connect(caller, replicas, turn)
		}
	}()
}

func connect(caller net.Conn, replicas []*Replica, turn int) {
	defer caller.Close()
	for i := range replicas {
		if replica := replicas[(turn+i)%len(replicas)]; replica.takesConnections(context.Background()) {
			relay.To(replica.address, caller)
			return
		}
	}
}

// Package relay joins a connection to a server on loopback.
package relay

import (
	"context"
	"io"
	"net"

	"example.com/handover/test/internal/podnet"
)

// To passes bytes both ways until either side ends, and then closes both.
func To(address string, caller net.Conn) { Through(podnet.Dialer{}, address, caller) }

// Through is To for a name, which the dialer looks up.
func Through(dialer podnet.Dialer, address string, caller net.Conn) {
	defer caller.Close()
	server, err := dialer.DialContext(context.Background(), "tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, caller)
	}()
	_, _ = io.Copy(caller, server)
}

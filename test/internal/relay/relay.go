// Package relay joins a connection to a server.
package relay

import (
	"io"
	"net"
)

// To passes bytes both ways until either side ends, and then closes both.
func To(address string, caller net.Conn) {
	defer caller.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, caller)
	}()
	_, _ = io.Copy(caller, server)
}

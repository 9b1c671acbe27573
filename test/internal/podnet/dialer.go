// Package podnet looks names up and connects as a Pod does, and keeps a cluster on loopback from leaving it.
package podnet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"syscall"
)

// These ports need no root, and a developer's own servers are unlikely to hold them.
const (
	ServicePort = 19080
	PodPort     = 19081
)

// Dialer connects only to loopback, unless Source lies outside it, as on a real cluster.
type Dialer struct {
	Source netip.Addr
	// Nameserver is a host and port. A Pod of a real cluster has none, and uses its own resolv.conf.
	Nameserver string
	// Namespace completes a bare name.
	Namespace string
}

// RequireLoopback fails unless a host, with or without a port, is an address in 127.0.0.0/8.
func RequireLoopback(address string) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	if parsed, err := netip.ParseAddr(host); err != nil || !parsed.Is4() || !parsed.IsLoopback() {
		return fmt.Errorf("%s is not on loopback", address)
	}
	return nil
}

// Confined reports whether the Dialer refuses addresses outside loopback.
func (d Dialer) Confined() bool { return !d.Source.IsValid() || d.Source.IsLoopback() }

// DialContext connects to the first address of a host.
func (d Dialer) DialContext(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	addresses, err := d.LookupHost(ctx, host)
	if err != nil {
		return nil, err
	}
	dialer := d.guarded()
	// On loopback the kernel picks the source, and can then share a port among connections to different Services.
	if !d.Confined() {
		dialer.LocalAddr = &net.TCPAddr{IP: d.Source.AsSlice()}
	}
	return dialer.DialContext(ctx, network, net.JoinHostPort(addresses[0], port))
}

func (d Dialer) guarded() *net.Dialer {
	if !d.Confined() {
		return &net.Dialer{}
	}
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return RequireLoopback(address) }}
}

// LookupHost returns at least one address.
func (d Dialer) LookupHost(ctx context.Context, host string) (addresses []string, err error) {
	switch {
	case net.ParseIP(host) != nil:
		return []string{host}, nil
	case d.Nameserver == "" && d.Confined():
		return nil, fmt.Errorf("no nameserver to ask for %s", host)
	case d.Nameserver == "":
		return net.DefaultResolver.LookupHost(ctx, host)
	}
	for _, name := range d.candidates(host) {
		var found []netip.Addr
		found, err = d.Resolver().LookupNetIP(ctx, "ip4", name)
		for _, address := range found {
			addresses = append(addresses, address.Unmap().String())
		}
		if failure, ok := errors.AsType[*net.DNSError](err); !ok || !failure.IsNotFound {
			break
		}
	}
	return addresses, err
}

// Resolver asks Nameserver.
func (d Dialer) Resolver() *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return d.guarded().DialContext(ctx, network, d.Nameserver)
	}}
}

// candidates are a Pod's search list, less the names that never exist: auth.shop.svc.cluster.local is asked as it is.
func (d Dialer) candidates(host string) []string {
	const domain = "cluster.local."
	switch {
	case strings.HasSuffix(host, "."):
		return []string{host}
	case !strings.Contains(host, "."):
		return []string{host + "." + d.Namespace + ".svc." + domain}
	case strings.HasSuffix(host, ".svc"):
		return []string{host + "." + domain}
	case strings.Count(host, ".") == 1:
		return []string{host + ".svc." + domain, host + "."}
	}
	return []string{host + "."}
}

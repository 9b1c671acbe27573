// Package lookup asks DNS what a host points at and for how long, which the standard library does not tell.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// Answer is where a host leads.
type Answer struct {
	// Targets are the names in its CNAME chain and the addresses at the end.
	Targets []string
	// TTL is the longest among the records, in seconds.
	TTL uint32
}

// Host asks server, as host or host:port, or else this machine's first name server. For a wildcard it asks for a
// name that the wildcard's record answers.
func Host(ctx context.Context, server, host string) (answer Answer, err error) {
	if server, err = address(server); err != nil {
		return answer, err
	}
	host = strings.Replace(host, "*", "handover-check", 1)
	for _, kind := range []uint16{dns.TypeA, dns.TypeAAAA} {
		reply, err := exchange(ctx, server, new(dns.Msg).SetQuestion(dns.Fqdn(host), kind))
		if err != nil {
			return Answer{}, fmt.Errorf("looking up %s at %s: %w", host, server, err)
		}
		for _, record := range reply.Answer {
			switch record := record.(type) {
			case *dns.A:
				answer.Targets = append(answer.Targets, record.A.String())
			case *dns.AAAA:
				answer.Targets = append(answer.Targets, record.AAAA.String())
			case *dns.CNAME:
				if kind == dns.TypeA {
					answer.Targets = append(answer.Targets, canonical(record.Target))
				}
			}
			answer.TTL = max(answer.TTL, record.Header().Ttl)
		}
	}
	return answer, nil
}

// Expand returns the addresses and names, and the addresses of the names.
func Expand(ctx context.Context, server string, targets []string) (all []string, err error) {
	for _, target := range targets {
		if ip, err := netip.ParseAddr(target); err == nil {
			all = append(all, ip.String())
			continue
		}
		answer, err := Host(ctx, server, target)
		if err != nil {
			return nil, err
		}
		all = append(append(all, canonical(target)), answer.Targets...)
	}
	return all, nil
}

// Moved reports whether a host leads to one of the addresses in taking, and to none in giving.
func Moved(ctx context.Context, server, host string, giving, taking []string) (answer Answer, moved bool, err error) {
	answer, err = Host(ctx, server, host)
	if err == nil {
		taking, err = Expand(ctx, server, taking)
	}
	if err == nil {
		giving, err = Expand(ctx, server, giving)
	}
	leadsTo := func(addresses []string) bool {
		return slices.ContainsFunc(answer.Targets, func(target string) bool { return slices.Contains(addresses, target) })
	}
	return answer, err == nil && leadsTo(taking) && !leadsTo(giving), err
}

func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func address(server string) (string, error) {
	if server == "" {
		config, err := dns.ClientConfigFromFile("/etc/resolv.conf")
		if err != nil || len(config.Servers) == 0 {
			return "", errors.New("this machine names no DNS server: pass --dns-server")
		}
		server = config.Servers[0]
	}
	if _, _, err := net.SplitHostPort(server); err != nil {
		server = net.JoinHostPort(strings.Trim(server, "[]"), "53")
	}
	return server, nil
}

func exchange(ctx context.Context, server string, question *dns.Msg) (*dns.Msg, error) {
	reply, _, err := new(dns.Client).ExchangeContext(ctx, question, server)
	if err == nil && reply.Truncated {
		reply, _, err = (&dns.Client{Net: "tcp"}).ExchangeContext(ctx, question, server)
	}
	// An authoritative server refuses a name outside its zones, such as a load balancer's.
	if err == nil && reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError && reply.Rcode != dns.RcodeRefused {
		err = errors.New(dns.RcodeToString[reply.Rcode])
	}
	return reply, err
}

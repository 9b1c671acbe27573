package consumers

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

var ipv6Candidate = regexp.MustCompile(`[0-9a-f]*(:[0-9a-f]*){2,}`)

// addressesOf returns every address at which a Service answers, or did, apart from its DNS name.
func addressesOf(service *corev1.Service, former []string) []string {
	addresses := slices.Concat(service.Spec.ClusterIPs, service.Spec.ExternalIPs, former)
	for _, balancer := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, balancer.IP, balancer.Hostname)
	}
	return slices.DeleteFunc(addresses, func(address string) bool { return address == "" || address == corev1.ClusterIPNone })
}

// PodAddresses returns the addresses of the pods that the Service selects. One on the host's network has none of its own.
func PodAddresses(v *view.View, service *corev1.Service) (addresses []string) {
	for _, pod := range workload.SelectedPods(v, service) {
		for _, ip := range pod.Status.PodIPs {
			if !pod.Spec.HostNetwork {
				addresses = append(addresses, ip.IP)
			}
		}
	}
	return addresses
}

func (m Matcher) findAddresses(text, lower string) []Match {
	var matches []Match
	found := func(start, end int) {
		matches = append(matches, Match{Address, text[start:end], m.newHost(), start})
	}
	for _, address := range m.Addresses {
		if want, err := netip.ParseAddr(address); err == nil && want.Is6() {
			// One IPv6 address has many spellings, so compare values.
			for _, span := range ipv6Candidate.FindAllStringIndex(lower, -1) {
				if got, err := netip.ParseAddr(lower[span[0]:span[1]]); err == nil && got == want {
					found(span[0], span[1])
				}
			}
			continue
		}
		for start := range occurrences(lower, strings.ToLower(address)) {
			end := start + len(address)
			if suffix, whole := hostSuffix(lower[end:]); whole && suffix == "" && startsHost(lower[:start]) {
				found(start, end)
			}
		}
	}
	return matches
}

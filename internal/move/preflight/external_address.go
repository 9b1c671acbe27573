package preflight

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/shared/text"
)

const useBridge = "Use --forward bridge."

// checkExternalAddress finds addresses that belong to the old Service object and that an alias gives up.
func checkExternalAddress(m *move) {
	var held []string
	for _, address := range externalAddresses(m.Service) {
		held = append(held, address.Kind+" "+address.Value)
	}
	if m.Forward != Alias || len(held) == 0 {
		return
	}
	m.report(Finding{
		Severity: Blocker,
		Found:    fmt.Sprintf("%s holds %s.", named(m.Service), text.Some(held)),
		Breaks:   "An alias holds no address, so callers from outside the cluster fail.",
		Fix:      useBridge + " The old Service then keeps them.",
	})
}

func externalAddresses(service *corev1.Service) []Address {
	var addresses []Address
	add := func(kind, value string) {
		addresses = append(addresses, Address{
			Kind: kind, Value: value, Owner: named(service),
			Alias:  Fate{false, "released"},
			Bridge: Fate{true, "stays with the old Service"},
		})
	}
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 {
			add("node port", fmt.Sprintf("%d/%s", port.NodePort, port.Protocol))
		}
	}
	for _, ip := range service.Spec.ExternalIPs {
		add("external IP", ip)
	}
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
		if len(service.Status.LoadBalancer.Ingress) == 0 {
			add("load balancer", "(pending)")
		}
		for _, balancer := range service.Status.LoadBalancer.Ingress {
			add("load balancer", cmp.Or(balancer.Hostname, balancer.IP))
		}
	}
	return addresses
}

package preflight

import (
	"cmp"
	"io"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

// Address is one way of reaching the service, and what each way of forwarding does to it.
type Address struct {
	Kind   string `json:"kind"`
	Value  string `json:"value"`
	Owner  string `json:"owner"`
	Alias  Fate   `json:"alias"`
	Bridge Fate   `json:"bridge"`
}

// Fate says whether an address still leads to the service after the move.
type Fate struct {
	Survives bool   `json:"survives"`
	How      string `json:"how"`
}

// Addresses lists those of each Service that is to move.
func Addresses(input Input) []Address {
	addresses := []Address{}
	if input.BlockersOnly {
		return addresses
	}
	for _, m := range newMove(input).eachService() {
		addresses = append(addresses, m.addresses()...)
	}
	return addresses
}

func (m *move) addresses() []Address {
	service := m.Service
	owner := named(service)
	stays := Fate{true, "stays with the old Service"}
	addresses := []Address{{
		"DNS name", policy.ServiceHost(service.Name, service.Namespace, m.ClusterDomain), owner,
		Fate{true, "a CNAME of the new name"}, stays,
	}}
	for _, ip := range service.Spec.ClusterIPs {
		if ip != corev1.ClusterIPNone {
			addresses = append(addresses, Address{"ClusterIP", ip, owner, Fate{true, "passes to a Service in " + m.To + ", after a short gap"}, stays})
		}
	}
	addresses = append(addresses, externalAddresses(service)...)
	for _, ingress := range m.Ingresses {
		owner, fate := "the ingress controller", Fate{true, "serves the new Ingress too"}
		if m.hasOwnLoadBalancer(ingress) || m.controllerOf(ingress).Claims.NamedByTLS {
			owner, fate = named(ingress), Fate{false, "the new Ingress gets another"}
		}
		for _, balancer := range ingress.Status.LoadBalancer.Ingress {
			addresses = append(addresses, Address{"Ingress address", cmp.Or(balancer.Hostname, balancer.IP), owner, fate, fate})
		}
	}
	ends := Fate{false, "ends with the Pod"}
	for _, pod := range workload.SelectedPods(m.view, service) {
		for _, ip := range pod.Status.PodIPs {
			addresses = append(addresses, Address{"Pod IP", ip.IP, named(pod), ends, ends})
		}
	}
	return addresses
}

// WriteAddresses prints addresses as a table. Pods past the first few are only counted.
func WriteAddresses(w io.Writer, addresses []Address) error {
	const podsShown = 3
	rows := [][]string{{"ADDRESS", "", "OWNER", "WITH AN ALIAS", "WITH A BRIDGE"}}
	pods, last := 0, Address{}
	for _, a := range addresses {
		if a.Kind == "Pod IP" {
			pods, last = pods+1, a
		}
		if pods <= podsShown || a.Kind != "Pod IP" {
			rows = append(rows, []string{a.Kind, a.Value, a.Owner, a.Alias.String(), a.Bridge.String()})
		}
	}
	if pods > podsShown {
		rows = append(rows, []string{last.Kind, text.Count(pods-podsShown, "other"), "", last.Alias.String(), last.Bridge.String()})
	}
	return text.Table(w, rows)
}

func (f Fate) String() string {
	if f.Survives {
		return "kept: " + f.How
	}
	return "lost: " + f.How
}

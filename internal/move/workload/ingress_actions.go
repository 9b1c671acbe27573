package workload

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/shared/controller"
)

// pathSorter says which parts of a split get a path. An action that leads to no Service, such as a redirect, goes
// with the routes of its host. If those are divided it stays, but a redirect to HTTPS goes in both parts.
func pathSorter(ingress *networkingv1.Ingress, services []string) func(host string, backend *networkingv1.IngressBackend) (moves, stays bool) {
	actions := controller.LocalActions(ingress)
	routed := map[bool][]string{} // The hosts with routes that move, and with routes that stay.
	for _, rule := range ingress.Spec.Rules {
		for _, path := range controller.PathsOf(rule) {
			if _, local := actions.For(&path.Backend); !local {
				moves := leadsTo(&path.Backend, services)
				routed[moves] = append(routed[moves], rule.Host)
			}
		}
	}
	return func(host string, backend *networkingv1.IngressBackend) (moves, stays bool) {
		action, local := actions.For(backend)
		if !local {
			return leadsTo(backend, services), !leadsTo(backend, services)
		}
		meets := func(other string) bool { return host == "" || host == other }
		someMove, someStay := slices.ContainsFunc(routed[true], meets), slices.ContainsFunc(routed[false], meets)
		return someMove && (!someStay || action.UpgradesToHTTPS()), !someMove || someStay
	}
}

package router

import (
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

func ingressIn(s *stage.State, namespace, name string) *networkingv1.Ingress {
	return view.Get[*networkingv1.Ingress](s.View, namespace, name)
}

// routesHere reports whether an Ingress, which may be nil, routes to a Service of the move.
func routesHere(s *stage.State, ingress *networkingv1.Ingress) bool {
	return ingress != nil && workload.RoutesTo(&ingress.Spec, s.Journal.Services()...)
}

// split returns the part of an Ingress that leads to the move's Services, and the rest.
func split(s *stage.State, ingress *networkingv1.Ingress) (mine, rest networkingv1.IngressSpec) {
	return workload.SplitIngress(ingress, s.Journal.Services()...)
}

// pair is an Ingress that gives up the move's routes and the one that takes them, which may not exist yet.
type pair struct {
	entry          journal.Ingress
	giving, taking *networkingv1.Ingress
	takingKey      view.Key
}

// pairsOf returns the journal's Ingresses that still have routes to give up in a direction.
func pairsOf(s *stage.State, d stage.Direction) (pairs []pair) {
	from, to := s.Ends(d)
	for _, entry := range s.Journal.Ingresses {
		names := map[string]string{s.Journal.From: entry.Name, s.Journal.To: entry.NewName}
		if giving := ingressIn(s, from, names[from]); routesHere(s, giving) {
			pairs = append(pairs, pair{entry, giving, ingressIn(s, to, names[to]), view.KeyFor[*networkingv1.Ingress](to, names[to])})
		}
	}
	return pairs
}

// served holds when each Ingress that takes routes exists and, if its controller would give it an address by now, has one.
func served(d stage.Direction) stage.Fact {
	return func(s *stage.State) string {
		for _, p := range pairsOf(s, d) {
			switch {
			case d == stage.Backward && p.entry.Original == nil && !routesHere(s, p.taking) && !s.Journal.Exported: // Its owner has deleted it.
			case !routesHere(s, p.taking):
				return fmt.Sprintf("%s to route to the Service", p.takingKey)
			case len(addressesOf(p.giving)) > 0 && len(addressesOf(p.taking)) == 0 && !profileOf(s, p.entry, p.giving).Overlap.AddressLate:
				return fmt.Sprintf("the ingress controller to give %s an address, as it did %s", p.takingKey, view.Name(p.giving))
			}
		}
		return ""
	}
}

func addressesOf(ingress *networkingv1.Ingress) (addresses []string) {
	if ingress == nil {
		return nil
	}
	for _, point := range ingress.Status.LoadBalancer.Ingress {
		addresses = append(addresses, point.IP, point.Hostname)
	}
	return slices.DeleteFunc(addresses, func(address string) bool { return address == "" })
}

// changeEntry changes the journal's entry for an old Ingress, and adds it if need be.
func changeEntry(j *journal.Journal, name string, change func(*journal.Ingress)) {
	at := slices.IndexFunc(j.Ingresses, func(entry journal.Ingress) bool { return entry.Name == name })
	if at < 0 {
		at, j.Ingresses = len(j.Ingresses), append(j.Ingresses, journal.Ingress{Name: name})
	}
	change(&j.Ingresses[at])
}

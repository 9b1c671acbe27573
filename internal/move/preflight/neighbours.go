package preflight

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkNeighbours is for the bare names that sibling cannot find, such as those compiled into a program.
func checkNeighbours(m *move) {
	const mostNamed = 8
	var staying []string
	reported := sets.New[string]()
	for _, f := range m.earlier {
		reported.Insert(f.Subject)
	}
	for _, service := range m.stayingServices() {
		if workload.IsNeighbour(service) && !reported.Has(subject(service)) && m.serviceIn(m.To, service.Name) == nil {
			staying = append(staying, service.Name)
		}
	}
	if len(staying) == 0 {
		return
	}
	found := fmt.Sprintf("These Services stay in %s, and their bare names do not resolve from %s: %s.", m.From, m.To, text.Some(staying))
	if len(staying) > mostNamed {
		found = fmt.Sprintf("%d Services stay in %s, and their bare names do not resolve from %s.", len(staying), m.From, m.To)
	}
	m.report(Finding{
		Severity: Warning,
		Found:    found,
		Breaks:   "A program that has one of those names built in fails to call it.",
		Fix:      "Give one an alias there with --neighbour NAME, or each with --carry neighbours.",
	})
}

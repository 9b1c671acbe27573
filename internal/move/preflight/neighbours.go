package preflight

import (
	"fmt"
	"slices"

	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkNeighbours is for the bare names that sibling cannot find, such as those compiled into a program.
func checkNeighbours(m *move) {
	var staying []string
	for _, service := range m.stayingServices() {
		isReported := slices.ContainsFunc(m.earlier, func(f Finding) bool { return f.Subject == subject(service) })
		if !workload.IsNeighbour(service) || isReported {
			continue
		}
		if there := m.serviceIn(m.To, service.Name); there == nil {
			staying = append(staying, service.Name)
		}
	}
	if len(staying) == 0 {
		return
	}
	m.report(Finding{
		Severity: Warning,
		Found:    fmt.Sprintf("These Services stay in %s, and their bare names do not resolve from %s: %s.", m.From, m.To, text.Some(staying)),
		Breaks:   "A program that has one of those names built in fails to call it.",
		Fix:      "Add --carry neighbours, which gives each an alias there.",
	})
}

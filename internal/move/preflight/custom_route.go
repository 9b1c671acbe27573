package preflight

import (
	"fmt"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/text"
)

// checkCustomRoutes finds the routes that a move leaves where they are, and whose controllers read the Service's endpoints.
func checkCustomRoutes(m *move) {
	if m.Forward != Alias {
		return
	}
	fields := map[view.Key][]string{}
	for _, route := range shared(m, m.consumers)[m.name] {
		if route.NeedsEndpoints {
			fields[placeOf(route)] = append(fields[placeOf(route)], route.Field)
		}
	}
	for route, naming := range fields {
		m.report(Finding{
			Severity: Blocker, Subject: route.Path(),
			Found:  fmt.Sprintf("%s points at the Service, in %s.", route, text.Some(naming)),
			Breaks: "An alias has no endpoints, and its controller need not follow one, so these requests fail.",
			Fix:    useBridge + " It then keeps working unchanged.",
		})
	}
}

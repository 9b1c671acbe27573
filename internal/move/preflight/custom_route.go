package preflight

import (
	"fmt"

	"example.com/handover/internal/shared/text"
)

// checkCustomRoutes finds the routes that a move leaves where they are, and whose controllers read the Service's endpoints.
func checkCustomRoutes(m *move) {
	if m.Forward != Alias {
		return
	}
	fields := map[string][]string{}
	places := map[string]string{}
	for _, route := range shared(m, m.consumers)[m.name] {
		if key := subjectOf(route); route.NeedsEndpoints {
			fields[key], places[key] = append(fields[key], route.Field), placeOf(route)
		}
	}
	for key, place := range places {
		m.report(Finding{
			Severity: Blocker, Subject: key,
			Found:  fmt.Sprintf("%s points at the Service, in %s.", place, text.Some(fields[key])),
			Breaks: "An alias has no endpoints, and its controller need not follow one, so these requests fail.",
			Fix:    useBridge + " It then keeps working unchanged.",
		})
	}
}

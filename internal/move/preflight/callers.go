package preflight

import (
	"fmt"
	"strings"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkConsumers counts what will depend on the forwarding. Secrets are left to `handover consumers`.
func checkConsumers(m *move) {
	var objects, subjects []string
	for _, consumer := range shared(m, m.consumers)[m.name] {
		// The copy of such an object means the Service's copy.
		kind, name, _ := strings.Cut(consumer.Object, "/")
		if consumer.Spelling == consumers.Bare && consumer.Namespace == m.From && m.whole.Get(workload.Ref{Kind: kind, Name: name}) != nil {
			continue
		}
		// The step deploy takes over the Service that an earlier rollback left to forward.
		if consumer.Namespace == m.To && kind == workload.KindService {
			if left := m.aside().serviceIn(m.To, name); left != nil && m.owns(left) {
				continue
			}
		}
		objects, subjects = append(objects, placeOf(consumer).String()), append(subjects, placeOf(consumer).Path())
	}
	if objects = distinct(objects); len(objects) == 0 {
		return
	}
	m.report(Finding{
		Severity: Warning,
		Found:    fmt.Sprintf("The old name or address is in %s: %s.", text.Count(len(objects), "object"), text.Some(objects)),
		Breaks:   "They depend on the forwarding, and fail once it is removed.",
		Fix:      "Their owners can update them after the move. List them with the text to write:",
		Commands: []string{text.Command("handover", "consumers", m.name, "--from", m.From, "--to", m.To)},
		Explains: subjects,
	})
}

// findConsumers returns them by Service.
func findConsumers(m *move) map[string][]consumers.Consumer {
	return consumers.ByService(consumers.Search(m.view, m.query()))
}

package preflight

import (
	"fmt"
	"slices"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/shared/text"
)

func checkPodAddress(m *move) {
	addresses := consumers.PodAddresses(m.view, m.Service)
	if len(addresses) == 0 {
		return
	}
	var places []string
	for _, consumer := range shared(m, m.consumers)[m.name] {
		if consumer.Spelling == consumers.Address && slices.Contains(addresses, consumers.CanonicalAddress(consumer.Found)) {
			places = append(places, fmt.Sprintf("%s (%s)", placeOf(consumer), consumer.Found))
		}
	}
	if len(places) == 0 {
		return
	}
	m.report(Finding{
		Severity: Warning,
		Found:    fmt.Sprintf("The address of a Pod is in %s.", text.Some(distinct(places))),
		Breaks:   "A Pod's address ends with the Pod, and nothing forwards it.",
		Fix:      fmt.Sprintf("Write %s there before the move.", m.host(m.From)),
	})
}

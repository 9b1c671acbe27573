package preflight

import (
	"fmt"

	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/text"
)

// checkBridgeBalancer is quiet once the owner has chosen an overlap.
func checkBridgeBalancer(m *move) {
	signs := bridge.Balancers(m.Service)
	if _, chosen := bridge.ChosenOverlap(m.Service); m.Forward == Alias || chosen || len(signs) == 0 {
		return
	}
	m.report(Finding{
		Severity: Warning,
		Found:    fmt.Sprintf("%s has %s, which may need more than %s to find the new pods healthy.", named(m.Service), text.Some(signs), bridge.Overlap(m.Service)),
		Breaks: fmt.Sprintf("The old endpoints leave %s after the new ones are mirrored, whether or not the balancer has found those healthy. "+
			"Pod readiness gates do not work for a Service with no selector, so later rollouts do not wait for it either.", bridge.Overlap(m.Service)),
		Fix:      "Say how long the balancer takes to find a new target healthy, and send its callers to one in " + m.To + " soon after the move.",
		Commands: []string{text.Command("kubectl", "annotate", "service", m.name, "--namespace", m.From, "--overwrite", bridge.AnnotationOverlap+"=3m")},
	})
}

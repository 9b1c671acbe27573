package preflight

import (
	"fmt"
	"strings"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/refusal"
)

func checkOverlapRefused(m *move) {
	if len(m.Ingresses) == 0 {
		return
	}
	overlap := refusal.Overlap{From: m.From, To: m.To}
	for _, ingress := range m.Ingresses {
		overlap.Copies = append(overlap.Copies, workload.CopyRoutes(ingress, m.names, m.To))
	}
	ctx, c := m.view.Client()
	report, err := refusal.Find(ctx, c, overlap)
	if err != nil {
		m.view.Miss(view.NewGap("dry-run a copy of the Ingress", err))
	}
	for _, refused := range report.Refusals {
		m.report(Finding{
			Subject: refused.Name, Severity: Blocker,
			Found:  fmt.Sprintf("The %s refuses a copy of the Ingress: %s", refused.Refuser, strings.ReplaceAll(refused.Message, "\n", " ")),
			Breaks: "The two Ingresses cannot overlap, whatever exception is granted.",
			Fix:    refused.Fix, Commands: refused.Commands(),
		})
	}
	for _, unasked := range report.Unasked {
		m.report(Finding{
			Subject: unasked.Name, Severity: Warning,
			Found:  fmt.Sprintf("The %s cannot be asked about the overlap until %s exists and has its exception.", unasked.Refuser, m.To),
			Breaks: "If it refuses, the move stops at the step overlap, before any traffic has moved.",
			Fix:    "Nothing, unless it refuses. " + unasked.Fix, Commands: unasked.Commands(),
		})
	}
}

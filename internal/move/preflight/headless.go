package preflight

import "example.com/handover/internal/move/stage"

func checkHeadless(m *move) {
	if !stage.IsHeadless(m.Service) || m.Forward == Bridge {
		return
	}
	m.report(Finding{
		Severity: Blocker,
		Found:    named(m.Service) + " is headless.",
		Breaks:   "An alias keeps neither its per-pod names nor its SRV records.",
		Fix:      "Forward by a bridge: move with --forward bridge, and leave out --to-alias at cleanup.",
	})
}

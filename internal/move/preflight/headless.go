package preflight

import corev1 "k8s.io/api/core/v1"

func checkHeadless(m *move) {
	if m.Service.Spec.ClusterIP != corev1.ClusterIPNone {
		return
	}
	m.report(Finding{
		Severity: Blocker,
		Found:    named(m.Service) + " is headless.",
		Breaks:   "Its callers hold Pod addresses and per-pod names, and neither follows a move.",
		Fix:      "Move it by hand: deploy it in " + m.To + " as well, and point each caller at " + m.host(m.To) + ".",
	})
}

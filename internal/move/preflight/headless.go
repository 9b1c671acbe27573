package preflight

import corev1 "k8s.io/api/core/v1"

func checkHeadless(m *move) {
	if m.Service.Spec.ClusterIP != corev1.ClusterIPNone || m.Forward == Bridge {
		return
	}
	m.report(Finding{
		Severity: Blocker,
		Found:    named(m.Service) + " is headless.",
		Breaks:   "An alias keeps neither its per-pod names nor its SRV records.",
		Fix:      "Forward by a bridge: move with --forward bridge, and leave out --to-alias at cleanup.",
	})
}

package preflight

import "example.com/handover/internal/move/workload"

// checkSingleton finds what must not run twice and has callers. A worker has none, so it is stopped before its copy starts.
func checkSingleton(m *move) {
	for _, w := range m.Workloads {
		if !workload.RunsAlone(w.Object) || !workload.Serves(w.Object, m.Service) {
			continue
		}
		f := Finding{
			Severity: Blocker, Subject: subject(w.Object),
			Found:  named(w.Object) + " has the Recreate strategy.",
			Breaks: "Old and new pods run side by side during a move, and a lock kept in the pod's own namespace does not separate them.",
			Fix:    "If two copies may run at once, accept this finding. If not, it cannot move without a gap.",
		}
		if w.Kind != workload.KindDeployment {
			f.Found = named(w.Object) + " holds a port on each Node."
			f.Breaks, f.Fix = "Its copy cannot start until it stops, and its Service would not answer meanwhile.", "Move it by hand, at a time when a gap does no harm."
		}
		m.report(f)
	}
}

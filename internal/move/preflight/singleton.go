package preflight

import "example.com/handover/internal/move/workload"

// checkSingleton finds what must not run twice, has callers, and will run beside its copy all the same.
func checkSingleton(m *move) {
	for _, w := range m.Workloads {
		if !workload.RunsAlone(w.Object) || !workload.Serves(w.Object, m.Service) || m.Journal.StopsFirst(w.Ref) {
			continue
		}
		f := Finding{
			Severity: Blocker, Subject: subject(w.Object),
			Found:  named(w.Object) + " has the Recreate strategy.",
			Breaks: "Old and new pods run side by side during a move, and a lock kept in the pod's own namespace does not separate them.",
			Fix:    "If two may run at once, accept this finding. If not, roll back any move that has begun, and move with --accept downtime in its place.",
		}
		if workload.HoldsNodePorts(w.Object) {
			f.Found = named(w.Object) + " holds a port on each Node."
			f.Breaks = "Its copy cannot start on a Node until the old pod there has stopped."
		}
		m.report(f)
	}
}

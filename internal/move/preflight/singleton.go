package preflight

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/ownstate"
	"example.com/handover/internal/move/workload"
)

// checkSingleton finds what must not run twice, has callers, and will run beside its copy all the same.
func checkSingleton(m *move) {
	for _, c := range ownstate.Controllers(m.view, m.In(workload.Workload)) {
		c.Leads(m.view) // The journal has the answer. This notes the Leases that could not be read.
		w := podsOfWorkload(c.Object)
		why := m.Journal.WhyAlone(w.Object)
		if why == "" || m.Journal.StopsFirst(w.Ref) || !slices.ContainsFunc(m.Services, func(service *corev1.Service) bool { return workload.Serves(w.Object, service) }) {
			continue
		}
		f := Finding{
			Severity: Blocker, Subject: subject(w.Object),
			Found:  named(w.Object) + strings.TrimPrefix(why, "it") + ".",
			Breaks: "Old and new pods run side by side during a move, and a lock kept in the pod's own namespace does not separate them.",
			Fix:    "If two may run at once, accept this finding. If not, roll back any move that has begun, and move with --accept downtime in its place.",
		}
		if workload.HoldsNodePorts(w.Object) {
			f.Breaks = "Its copy cannot start on a Node until the old pod there has stopped."
		}
		m.report(f)
	}
}

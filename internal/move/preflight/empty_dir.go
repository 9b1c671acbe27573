package preflight

import "example.com/handover/internal/move/stage"

// checkEmptyDirs takes no comfort from replicas: the move ends them all.
func checkEmptyDirs(m *move) {
	for _, w := range m.Workloads {
		if f, has := stage.PodDataFinding(w.Object, m.From); has {
			m.report(f)
		}
	}
}

package preflight

import (
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/workload"
)

// Once a move has begun, the guard on each write takes the place of this check.
var emptyDirCheck = check{
	id: stage.PodDataLoss, about: "data that pods keep", canBlock: true, run: checkEmptyDirs, wholeSet: true,
	reads: []string{workload.KindDeployment},
	when:  beforeCopying,
}

// checkEmptyDirs takes no comfort from replicas: the move ends them all.
func checkEmptyDirs(m *move) {
	for _, w := range m.Workloads {
		if f, has := stage.PodDataFinding(w.Object, m.From); has {
			m.report(f)
		}
	}
}

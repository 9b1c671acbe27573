package preflight

import (
	"context"
	"fmt"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/workload"
)

// Once a move has begun, the guard on each write takes the place of this check.
var emptyDirCheck = check{
	id: "empty-dir", about: "data that pods keep", canBlock: true, run: checkEmptyDirs, wholeSet: true,
	reads: []string{workload.KindDeployment},
	when:  beforeCopying,
}

// checkEmptyDirs takes no comfort from replicas: the move ends them all.
func checkEmptyDirs(_ context.Context, m *move) []Finding {
	var findings []Finding
	for _, w := range m.Workloads {
		var folders []string
		severity := Warning
		for _, folder := range storage.PodData(w.Object) {
			if folders = append(folders, folder.String()); !folder.Doubtful {
				severity = Blocker
			}
		}
		if len(folders) == 0 || workload.ScaleOf(w.Object) == 0 {
			continue
		}
		f := Finding{
			Severity: severity, Subject: subject(w.Kind, w.Object),
			Found:  fmt.Sprintf("%s keeps %s.", named(w.Kind, w.Object), some(folders)),
			Breaks: "Its copy starts empty, and the data ends with the old pods. A rollback brings none back, and drops what the new pods hold.",
			Fix:    "Back it up from the running pods first, since any change to the pod template ends them too. Then restore it onto a claim.",
		}
		if severity == Blocker {
			f.Fix += " Accepting this finding drops the data for good."
		}
		findings = append(findings, f)
	}
	return findings
}

package preflight

import (
	"context"
	"fmt"
	"slices"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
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
	var objects []*view.Object
	for _, w := range m.Workloads {
		objects = append(objects, w.Object)
	}
	// The move and its rollback also stop workloads that are not copied.
	for _, object := range append(objects, m.Risk.Stopped...) {
		var folders []string
		severity := Warning
		for _, folder := range storage.PodData(object) {
			if folders = append(folders, folder.String()); !folder.Doubtful {
				severity = Blocker
			}
		}
		subject := object.GetKind() + "/" + m.from + "/" + object.GetName() // One key passes both sides.
		if len(folders) == 0 || workload.ScaleOf(object) == 0 || slices.ContainsFunc(findings, func(f Finding) bool { return f.Subject == subject }) {
			continue
		}
		f := Finding{
			Severity: severity, Subject: subject,
			Found:  fmt.Sprintf("%s keeps %s.", view.Name(object), some(folders)),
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

package workload

import (
	batchv1 "k8s.io/api/batch/v1"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var cronJobs = Kind{
	GroupVersionKind: batchv1.SchemeGroupVersion.WithKind("CronJob"), ShortName: "cj",
	Role: Workload, Pods: cronJobPods, LocalSpec: []string{"suspend"},
}

var cronJobPods = &Pods{
	Template: []string{"spec", "jobTemplate", "spec", "template"}, OnOrOff: true, Batch: true,
	Scale: func(job *view.Object) int32 {
		if tree.At[bool](job.Object, "spec", "suspend") {
			return 0
		}
		return 1
	},
	SetScale: func(job *view.Object, on int32) { tree.Set(job.Object, on == 0, "spec", "suspend") },
	Progress: func(job *view.Object) Progress {
		return Progress{Observed: true, RolledOut: true, Jobs: len(view.As[*batchv1.CronJob](job).Status.Active)}
	},
	Alone: func(*view.Object) bool { return true },
	// Without it, a CronJob that is resumed repeats the last run of the other side.
	Bookmark: "lastScheduleTime",
}

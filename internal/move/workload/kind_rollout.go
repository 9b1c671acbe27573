package workload

import (
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var rollouts = Kind{
	GroupVersionKind: schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Rollout"}, ShortName: "ro", AddOn: true,
	Role: Workload, Pods: rolloutPods, Needs: rolloutPods.needs,
	Adapt: func(copied, source *view.Object, set *Set) {
		dropFromSpec(copied, "paused", "restartAt")
		rolloutPods.inheritDefaultAccount(copied, source, set)
	},
	Local:     func(rollout *view.Object) { dropFromSpec(rollout, "replicas", "paused", "restartAt") },
	KeepLocal: func(updated, stored *view.Object) { carrySpec(updated, stored, "replicas", "paused", "restartAt") },
}

var rolloutPods = &Pods{
	Template: []string{"spec", "template"}, Scale: replicas, SetScale: setReplicas,
	Progress: func(rollout *view.Object) Progress {
		progress := countedProgress(rollout)
		progress.Observed = tree.Text(rollout.Object, "status", "observedGeneration") == strconv.FormatInt(rollout.GetGeneration(), 10)
		progress.Failed = progress.Observed && tree.Text(rollout.Object, "status", "phase") == "Degraded"
		return progress
	},
}

// SteeredBy names the field by which an Argo Rollout has its controller write to other objects, or returns "".
func SteeredBy(workload *view.Object) string {
	if workload.GetKind() != "Rollout" {
		return ""
	}
	for _, path := range [][]string{
		{"spec", "workloadRef"}, {"spec", "strategy", "blueGreen"}, {"spec", "strategy", "canary", "trafficRouting"},
		{"spec", "strategy", "canary", "stableService"}, {"spec", "strategy", "canary", "canaryService"},
	} {
		if value, _, _ := unstructured.NestedFieldNoCopy(workload.Object, path...); value != nil {
			return path[len(path)-1]
		}
	}
	return ""
}

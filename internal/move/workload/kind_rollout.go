package workload

import (
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var rollouts = Kind{
	GroupVersionKind: schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Rollout"}, ShortName: "ro", AddOn: true,
	Role:      Workload,
	Pods:      &Pods{Template: []string{"spec", "template"}, Scale: replicas, SetScale: setReplicas, Progress: rolloutProgress},
	Adapt:     func(copied, _ *view.Object, _ *Set) { dropFromSpec(copied, "paused", "restartAt") },
	LocalSpec: []string{"replicas", "paused", "restartAt"},
}

func rolloutProgress(rollout *view.Object) Progress {
	progress := countedProgress(rollout)
	progress.Observed = tree.Text(rollout.Object, "status", "observedGeneration") == strconv.FormatInt(rollout.GetGeneration(), 10)
	status := tree.Child(rollout.Object, "status")
	progress.Failed = progress.Observed && (status["phase"] == "Degraded" || status["abort"] == true)
	progress.Paused = progress.Paused || status["phase"] == "Paused"
	progress.Outdated = progress.Outdated || status["stableRS"] != status["currentPodHash"]
	return progress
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
		if tree.At[any](workload.Object, path...) != nil {
			return path[len(path)-1]
		}
	}
	return ""
}

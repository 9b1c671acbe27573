package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var deployments = Kind{
	GroupVersionKind: appsv1.SchemeGroupVersion.WithKind(KindDeployment), ShortName: "deploy",
	Role: Workload,
	Pods: &Pods{
		Template: []string{"spec", "template"}, Scale: replicas, SetScale: setReplicas, Progress: deploymentProgress,
		// The strategy Recreate is its author's word that two versions must not run at once.
		Alone: func(deployment *view.Object) bool {
			return tree.Text(deployment.Object, "spec", "strategy", "type") == string(appsv1.RecreateDeploymentStrategyType)
		},
	},
	Adapt:     func(copied, _ *view.Object, _ *Set) { dropFromSpec(copied, "paused") }, // A paused Deployment would start no pod.
	LocalSpec: []string{"replicas", "paused"},
	Fixed:     []string{"spec.selector"},
}

func deploymentProgress(deployment *view.Object) Progress {
	progress := countedProgress(deployment)
	progress.Observed = tree.At[int64](deployment.Object, "status", "observedGeneration") >= deployment.GetGeneration()
	progress.RolledOut = progress.RolledOut || progress.Paused
	for _, condition := range tree.Items(deployment.Object, "status", "conditions") {
		if condition["type"] == string(appsv1.DeploymentReplicaFailure) && condition["status"] == string(corev1.ConditionTrue) {
			progress.Trouble = tree.Text(condition, "message")
		}
		progress.Failed = progress.Failed || progress.Observed && condition["reason"] == "ProgressDeadlineExceeded"
	}
	return progress
}

// countedProgress reads the counts that a Deployment and a Rollout share.
func countedProgress(workload *view.Object) Progress {
	counted := func(field string) int32 { return int32(tree.At[int64](workload.Object, "status", field)) }
	return Progress{
		Wanted: replicas(workload), Available: counted("availableReplicas"), RolledOut: counted("updatedReplicas") >= max(replicas(workload), counted("replicas")),
		Outdated: counted("updatedReplicas") < counted("replicas"), Paused: tree.At[bool](workload.Object, "spec", "paused"),
	}
}

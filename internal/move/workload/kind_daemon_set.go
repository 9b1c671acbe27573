package workload

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/policy"
)

// LabelStopped is on no Node. A DaemonSet has no count of replicas, and is stopped by selecting it.
const LabelStopped = policy.Group + "/move-stopped"

var daemonSets = Kind{
	GroupVersionKind: appsv1.SchemeGroupVersion.WithKind("DaemonSet"), ShortName: "ds",
	Role: Workload,
	Pods: &Pods{
		Template: []string{"spec", "template"}, Scale: daemonSetRuns, SetScale: switchDaemonSet, OnOrOff: true,
		Progress: daemonSetProgress,
	},
	Local:     func(set *view.Object) { switchDaemonSet(set, 1) },
	KeepLocal: func(updated, stored *view.Object) { switchDaemonSet(updated, daemonSetRuns(stored)) },
	Fixed:     []string{"spec.selector"},
}

var nodeSelectorPath = []string{"spec", "template", "spec", "nodeSelector"}

func daemonSetRuns(object *view.Object) int32 {
	if tree.Labels(object.Object, nodeSelectorPath...)[LabelStopped] != "" {
		return 0
	}
	return 1
}

func switchDaemonSet(object *view.Object, on int32) {
	selector := maps.Collect(maps.All(tree.Labels(object.Object, nodeSelectorPath...)))
	if delete(selector, LabelStopped); on == 0 {
		selector[LabelStopped] = "true"
	}
	tree.SetLabels(object.Object, selector, nodeSelectorPath...)
}

func daemonSetProgress(object *view.Object) Progress {
	set := view.As[*appsv1.DaemonSet](object)
	status, byHand := set.Status, set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	outdated := status.UpdatedNumberScheduled < status.CurrentNumberScheduled
	return Progress{
		Wanted: status.DesiredNumberScheduled, Available: status.NumberAvailable, Observed: status.ObservedGeneration >= set.Generation,
		RolledOut: byHand || status.UpdatedNumberScheduled >= status.DesiredNumberScheduled, Outdated: outdated, Paused: outdated && byHand,
	}
}

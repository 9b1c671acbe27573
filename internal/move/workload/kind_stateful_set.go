package workload

import (
	appsv1 "k8s.io/api/apps/v1"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var statefulSetKind = appsv1.SchemeGroupVersion.WithKind(KindStatefulSet)

var statefulSets = Kind{
	GroupVersionKind: statefulSetKind, ShortName: "sts",
	Role:      Workload,
	Pods:      &Pods{Template: []string{"spec", "template"}, Scale: replicas, SetScale: setReplicas, Progress: statefulSetProgress},
	LocalSpec: []string{"replicas"},
	KeepLocal: keepMovesValues,
	Fixed:     []string{"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"},
}

// KeepsData holds for a StatefulSet that makes claims for its pods.
func KeepsData(workload *view.Object) bool {
	return workload.GetKind() == KindStatefulSet && len(tree.Items(workload.Object, "spec", "volumeClaimTemplates")) > 0
}

func statefulSetProgress(object *view.Object) Progress {
	set, wanted := view.As[*appsv1.StatefulSet](object), replicas(object)
	strategy := set.Spec.UpdateStrategy
	byHand := strategy.Type == appsv1.OnDeleteStatefulSetStrategyType || strategy.RollingUpdate != nil && strategy.RollingUpdate.Partition != nil && *strategy.RollingUpdate.Partition > 0
	outdated := set.Status.UpdatedReplicas < set.Status.Replicas
	return Progress{
		Wanted: wanted, Available: set.Status.AvailableReplicas,
		Observed: set.Status.ObservedGeneration >= set.Generation, RolledOut: byHand || set.Status.UpdatedReplicas >= wanted,
		Outdated: outdated, Paused: outdated && byHand,
	}
}

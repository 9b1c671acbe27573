package workload

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var autoscalers = Kind{
	GroupVersionKind: autoscalingv2.SchemeGroupVersion.WithKind(KindAutoscaler),
	Role:             Companion,
	Selector: func(autoscaler *view.Object) map[string]string {
		return map[string]string{labelOwner: scaledBy(autoscaler).String()}
	},
	AppliesTo: func(autoscaler *view.Object, workload Ref, _ map[string]string) bool {
		return scaledBy(autoscaler) == workload
	},
	// A copy of one that KEDA or an operator made would stop that owner from making its own.
	StaysBehind: func(autoscaler *view.Object) bool { return metav1.GetControllerOf(autoscaler) != nil },
	KeepLocal: func(updated, stored *view.Object) {
		if hold, held := HoldOn(stored); held {
			Unannotate(updated, annotationHold)
			HoldAutoscaler(updated, hold.By, hold.Floor)
		}
	},
	Unfit: func(stored, wanted *view.Object) string {
		return unless(scaledBy(stored) == scaledBy(wanted), "scales something else")
	},
}

func scaledBy(autoscaler *view.Object) Ref {
	target := tree.Child(autoscaler.Object, "spec", "scaleTargetRef")
	return Ref{Kind: tree.Text(target, "kind"), Name: tree.Text(target, "name")}
}

// AutoscalersOf returns the autoscalers of a workload that no other controller keeps.
func AutoscalersOf(v *view.View, workload *view.Object) []*view.Object {
	return slices.DeleteFunc(autoscalers.applyingTo(v, workload.GetNamespace(), RefOf(workload), nil), autoscalers.StaysBehind)
}

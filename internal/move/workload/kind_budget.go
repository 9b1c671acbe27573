package workload

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var budgets = Kind{
	GroupVersionKind: policyv1.SchemeGroupVersion.WithKind(KindBudget),
	Role:             Companion,
	Selector: func(budget *view.Object) map[string]string {
		return tree.Labels(budget.Object, "spec", "selector", "matchLabels")
	},
	AppliesTo: func(budget *view.Object, _ Ref, podLabels map[string]string) bool {
		return Matches(view.As[*policyv1.PodDisruptionBudget](budget).Spec.Selector, podLabels)
	},
	Unfit: typedUnfit(func(stored, wanted *policyv1.PodDisruptionBudget) string {
		return unless(equality.Semantic.DeepEqual(stored.Spec.Selector, wanted.Spec.Selector), "selects other pods")
	}),
}

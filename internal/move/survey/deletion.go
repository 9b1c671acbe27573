package survey

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/text"
)

// WhyUndeletable says what else would happen if a namespaced object were deleted, to follow "it stays: ", or returns "".
// A finalizer may undo all that a controller did for the object, and dependents go with their owner. The kinds that
// cannot be listed are gaps of v.
func WhyUndeletable(v *view.View, object *view.Object) string {
	if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
		return "deleting it would run its finalizer " + text.Some(finalizers)
	}
	var dependents []string
	for _, other := range Everything(v, object.GetNamespace()) {
		if other.GetDeletionTimestamp() == nil && slices.ContainsFunc(other.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == object.GetUID() }) {
			dependents = append(dependents, other.GetKind()+"/"+other.GetName())
		}
	}
	if len(dependents) > 0 {
		return "deleting it would delete " + text.Some(dependents)
	}
	return ""
}

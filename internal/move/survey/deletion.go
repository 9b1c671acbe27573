package survey

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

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
	Contents(v, object.GetNamespace(), func(schema.GroupKind) bool { return true }) // Few may list the derived kinds, so those are no gap.
	for _, other := range Everything(v.Aside(), object.GetNamespace()) {
		// A list of Secrets does not show what a plan has deleted.
		if other.GetDeletionTimestamp() == nil && IsOwnedBy(other, object) && (other.GetKind() != "Secret" || v.Get(view.KeyOf(other)) != nil) {
			dependents = append(dependents, other.GetKind()+"/"+other.GetName())
		}
	}
	if len(dependents) > 0 {
		return "deleting it would delete " + text.Some(dependents)
	}
	return ""
}

// IsOwnedBy reports whether an object would be deleted with another.
func IsOwnedBy(object, owner metav1.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(reference metav1.OwnerReference) bool { return reference.UID == owner.GetUID() })
}

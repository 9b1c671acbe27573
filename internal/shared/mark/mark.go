// Package mark reads the annotations by which the two sides of a move name each other.
//
// A mark is its writer's claim and no more. Whatever acts on the other side must find a mark there too.
package mark

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/policy"
)

// MovingTo returns the object's counterpart. It is the zero value, and false, if the mark is absent or names nothing.
func MovingTo(object metav1.Object) (policy.Ref, bool) {
	return Read(object, policy.AnnotationMovingTo)
}

// MovedFrom is MovingTo for the other side.
func MovedFrom(object metav1.Object) (policy.Ref, bool) {
	return Read(object, policy.AnnotationMovedFrom)
}

// Read returns what any annotation of this form names. It takes a bare namespace to mean the object's own name there.
func Read(object metav1.Object, key string) (policy.Ref, bool) {
	namespace, name, qualified := strings.Cut(object.GetAnnotations()[key], "/")
	if !qualified {
		name = object.GetName()
	}
	if ref := (policy.Ref{Namespace: namespace, Name: name}); IsValid(ref) {
		return ref, true
	}
	return policy.Ref{}, false
}

// IsValid reports whether an object could have that namespace and name.
func IsValid(ref policy.Ref) bool {
	return len(validation.IsDNS1123Label(ref.Namespace))+len(validation.IsDNS1123Subdomain(ref.Name)) == 0
}

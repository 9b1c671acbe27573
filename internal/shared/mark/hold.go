package mark

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/policy"
)

// Hold is what a volume's four marks say. By is empty for a volume that no move holds.
type Hold struct {
	By, Policy string
	From, To   policy.Ref
}

// HoldOf reads a volume's marks.
func HoldOf(volume metav1.Object) Hold {
	hold := Hold{By: volume.GetAnnotations()[AnnotationHeldBy], Policy: volume.GetAnnotations()[AnnotationReclaimPolicy]}
	hold.From, _ = MovedFrom(volume)
	hold.To, _ = MovingTo(volume)
	return hold
}

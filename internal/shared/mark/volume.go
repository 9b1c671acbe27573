package mark

import "example.com/handover/policy"

// A PersistentVolume that a move holds has these, and names its two claims in moved-from and moving-to.
// All four are written with the policy Retain, and removed when the original policy is put back.
const (
	// AnnotationHeldBy names the move, as <old namespace>/<the Move's spec.name>.
	AnnotationHeldBy = policy.Group + "/move-held-by"
	// AnnotationReclaimPolicy keeps the policy that the volume had.
	AnnotationReclaimPolicy = policy.Group + "/move-reclaim-policy"
)

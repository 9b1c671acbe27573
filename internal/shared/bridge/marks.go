// Package bridge reads the marks and the EndpointSlices of a bridge: a Service that keeps its address while
// another namespace's pods answer it. Package mirror is the controller that keeps one.
package bridge

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

const (
	// Annotation, set to "true" on a Service, asks for a bridge to the Service in its moving-to mark.
	Annotation = policy.Group + "/move-bridge"
	// LabelWatch goes on both Services, and Kubernetes copies it to their EndpointSlices.
	// The controller caches nothing else.
	LabelWatch = policy.Group + "/move-watch"

	// AnnotationBothWays says that a bridged Service keeps its selector on purpose, while pods stop on one side and start on the other.
	AnnotationBothWays = policy.Group + "/move-both-ways"
	// AnnotationAlsoFrom lets a second Service be bridged to this one: meanwhile, or while a chain of two bridges is made one.
	AnnotationAlsoFrom = policy.Group + "/move-also-from"

	// ManagedBy labels the slices that the controller writes.
	ManagedBy = "bridge.handover." + policy.Group
)

// IsMirror reports whether the controller wrote a slice.
func IsMirror(slice *discoveryv1.EndpointSlice) bool {
	return slice.Labels[discoveryv1.LabelManagedBy] == ManagedBy
}

// IsNative reports whether Kubernetes wrote a slice, from a selector or from an Endpoints object.
func IsNative(slice *discoveryv1.EndpointSlice) bool {
	by := slice.Labels[discoveryv1.LabelManagedBy]
	return by == "endpointslice-controller.k8s.io" || by == "endpointslicemirroring-controller.k8s.io"
}

// Requested returns the Service that source asks to be bridged to.
func Requested(source *corev1.Service) (client.ObjectKey, bool) {
	target, ok := mark.MovingTo(source)
	return client.ObjectKey(target), ok && source.Annotations[Annotation] == "true" && target.Namespace != source.Namespace &&
		source.Spec.Type != corev1.ServiceTypeExternalName
}

// Consents reports whether target names source in return. One side's mark alone is a stranger's claim.
func Consents(target, source *corev1.Service) bool {
	named, _ := mark.MovedFrom(target)
	also, _ := AlsoFrom(target)
	key := client.ObjectKeyFromObject(source)
	return key == client.ObjectKey(named) || key == also
}

// AlsoFrom returns the Service in AnnotationAlsoFrom.
func AlsoFrom(target client.Object) (client.ObjectKey, bool) {
	source, ok := mark.Read(target, AnnotationAlsoFrom)
	return client.ObjectKey(source), ok
}

// Leads reports whether source is bridged to target.
func Leads(source, target *corev1.Service) bool {
	key, ok := Requested(source)
	return ok && key == client.ObjectKeyFromObject(target) && Consents(target, source)
}

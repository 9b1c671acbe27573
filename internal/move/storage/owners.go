package storage

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

var (
	claimKind = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	podKind   = corev1.SchemeGroupVersion.WithKind("Pod")
)

// ownedClaim is a claim and one of its owners. Each counts alone, since one verb may delete them all.
type ownedClaim struct {
	key   view.Key
	owner types.UID
	// ancestors begin with that owner.
	ancestors lineage
}

// lineage is an object, its owners, and so on. A reference names no namespace, so neither do they.
type lineage []view.Key

func (l lineage) has(owner view.Key) bool {
	return slices.ContainsFunc(l, func(ancestor view.Key) bool {
		return ancestor.Kind.GroupKind() == owner.Kind.GroupKind() && ancestor.Name == owner.Name
	})
}

func (c ownedClaim) belongsToPod() bool {
	return slices.ContainsFunc(c.ancestors, func(ancestor view.Key) bool { return ancestor.Kind == podKind })
}

// ownedClaims leaves out the claims of generic ephemeral volumes, which PodData judges by what they hold.
func ownedClaims(v *view.View, namespace string) (owned []ownedClaim) {
	index := owners{v, namespace}
	for _, claim := range v.List(claimKind, namespace, nil) {
		for _, reference := range claim.GetOwnerReferences() {
			if !index.isEphemeral(claim, keyOf(reference)) {
				owned = append(owned, ownedClaim{view.KeyOf(claim), reference.UID, index.climb(nil, keyOf(reference))})
			}
		}
	}
	return owned
}

func keyOf(reference metav1.OwnerReference) view.Key {
	return view.Key{Kind: schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind), Name: reference.Name}
}

// owners looks up those of a namespace's objects.
type owners struct {
	view      *view.View
	namespace string
}

// get lists the kind: the chart's roles may list more kinds than they may get.
func (o owners) get(key view.Key) *view.Object {
	name := func(object *view.Object) []string { return []string{object.GetName()} }
	return cmp.Or(workload.Indexed(o.view, view.Key{Kind: key.Kind, Namespace: o.namespace}, "names", name, key.Name)...)
}

// climb appends an owner and all its own. References may form a cycle.
func (o owners) climb(found lineage, key view.Key) lineage {
	if slices.Contains(found, key) {
		return found
	}
	found = append(found, key)
	if object := o.get(key); object != nil {
		for _, reference := range object.GetOwnerReferences() {
			found = o.climb(found, keyOf(reference))
		}
	}
	return found
}

func (o owners) isEphemeral(claim *view.Object, owner view.Key) bool {
	if owner.Kind != podKind {
		return false
	}
	pod := view.Shared[*corev1.Pod](o.get(owner))
	return pod != nil && slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.Ephemeral != nil && claim.GetName() == pod.Name+"-"+volume.Name
	})
}

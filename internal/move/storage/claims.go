package storage

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// ClaimsOf names the claims that a workload's pods mount, and those that a StatefulSet has made for members that have
// since been scaled away. It names only those of its members that exist.
func ClaimsOf(v *view.View, object *view.Object) (names []string) {
	for _, use := range workload.KindOf(object).Needs(object) {
		if use.Kind == workload.KindClaim {
			names = append(names, use.Name)
		}
	}
	if workload.KeepsData(object) {
		for _, claim := range v.List(claimKind, object.GetNamespace(), nil) {
			if _, isMembers := OrdinalOf(object, claim.GetName()); isMembers {
				names = append(names, claim.GetName())
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// AwaitsClaims holds for an idle StatefulSet that has no claim yet, and would make some if it were scaled up.
func AwaitsClaims(v *view.View, object *view.Object) bool {
	return workload.KeepsData(object) && workload.IsIdle(object) && len(ClaimsOf(v, object)) == 0 && v.Err() == nil
}

// OrdinalOf returns the member of a StatefulSet for which a claim of that name is made.
func OrdinalOf(set *view.Object, claim string) (ordinal int32, found bool) {
	for _, template := range tree.Items(set.Object, "spec", "volumeClaimTemplates") {
		number, isNamed := strings.CutPrefix(claim, tree.Text(template, "metadata", "name")+"-"+set.GetName()+"-")
		if ordinal, err := strconv.ParseUint(number, 10, 31); isNamed && err == nil {
			return int32(ordinal), true
		}
	}
	return 0, false
}

// Claim returns nil for one that does not exist. It lists them, which the chart's planner may.
func Claim(v *view.View, namespace, name string) *corev1.PersistentVolumeClaim {
	claim, _ := v.Listed(view.Key{Kind: claimKind, Namespace: namespace, Name: name})
	return view.Shared[*corev1.PersistentVolumeClaim](claim)
}

// Holds goes by the volume's claimRef. The phases lag behind that.
func Holds(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) bool {
	if claim == nil || volume == nil || volume.Spec.ClaimRef == nil {
		return false
	}
	ref := volume.Spec.ClaimRef
	return ref.Namespace == claim.Namespace && ref.Name == claim.Name && ref.UID == claim.UID && claim.Spec.VolumeName == volume.Name
}

// CopyClaim returns the claim that waits in another namespace for a volume. It stays Pending until it is given that.
func CopyClaim(source *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume, namespace string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: workload.CleanMeta(source, namespace), Spec: *source.Spec.DeepCopy()}
	maps.DeleteFunc(claim.Annotations, func(key, _ string) bool { return ofBinder.MatchString(key) })
	// Without a class, it would get the default one.
	claim.Spec.VolumeName, claim.Spec.StorageClassName = volume.Name, cmp.Or(claim.Spec.StorageClassName, &volume.Spec.StorageClassName)
	return claim
}

// ofBinder matches what the binder, the scheduler and provisioners note on a claim.
var ofBinder = regexp.MustCompile(`^(pv|volume)\.kubernetes\.io/|^volume\.beta\.kubernetes\.io/storage-provisioner$`)

// hasPassedOn holds for a claim whose volume is known to belong to another namespace's claim. Deleting it deletes nothing else.
func hasPassedOn(v *view.View, claim *corev1.PersistentVolumeClaim) bool {
	if claim.Spec.VolumeName == "" {
		return false
	}
	volume := view.Get[*corev1.PersistentVolume](v, "", claim.Spec.VolumeName)
	return volume != nil && volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.Namespace != claim.Namespace
}

// Mounts reports whether a pod has a claim among its volumes.
func Mounts(pod *corev1.PodSpec, claim string) bool {
	return slices.ContainsFunc(pod.Volumes, func(volume corev1.Volume) bool {
		return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim
	})
}

// ClaimMounts says where a workload's containers find each claim, as "claim at path". For a StatefulSet it speaks of its owner's first member.
func ClaimMounts(object *view.Object) (mounts []string) {
	pod := workload.TrialPod(workload.Written(object, "")).Spec
	for _, volume := range pod.Volumes {
		for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
			for _, m := range mountsOf(c) {
				if claim := volume.PersistentVolumeClaim; claim != nil && m.Name == volume.Name {
					mounts = append(mounts, path.Join(claim.ClaimName, m.SubPath, m.SubPathExpr)+" at "+path.Clean(m.MountPath))
				}
			}
		}
	}
	return mounts
}

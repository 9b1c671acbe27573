package journal

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Swapped is a workload that cannot run beside its copy, and so stops first.
type Swapped struct {
	workload.Ref
	// Pods is its scale when the move was planned, in case it is deleted before it is stopped.
	Pods int32 `json:"pods,omitempty"`
	// ByMember is set for a StatefulSet whose pods move one at a time.
	ByMember bool `json:"byMember,omitempty"`
}

// Singleton is a workload that must not run twice, for a reason that its spec does not show.
type Singleton struct {
	workload.Ref
	Why string `json:"why"`
}

// WhyAlone says why a workload cannot run beside its copy, beginning with "it" if a Service leads to it, or returns "".
func (s *State) WhyAlone(object *view.Object) string {
	singleton, _ := Entry(s.Singletons, workload.RefOf(object))
	return cmp.Or(workload.WhyAlone(object), singleton.Why)
}

// Volume is a PersistentVolume that passes from a claim in one namespace to its namesake in the other.
type Volume struct {
	Name  string `json:"name"`
	Claim string `json:"claim"`
	// ClaimUID is that of the claim which had the volume when the move found it.
	ClaimUID      types.UID                            `json:"claimUID,omitempty"`
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"reclaimPolicy"`
	// Users are the workloads that mount it. They stop together.
	Users []workload.Ref `json:"users"`
}

// StopsFirst reports whether a workload is among Swapped.
func (s *State) StopsFirst(ref workload.Ref) bool {
	_, found := Entry(s.Swapped, ref)
	return found
}

// StaysWithClaims holds for a StatefulSet whose claims do not follow. It is not copied, since its copy would start empty.
func (s *State) StaysWithClaims(object *view.Object) bool {
	return workload.KeepsData(object) && !s.StopsFirst(workload.RefOf(object))
}

// VolumeOf returns the volume that follows a claim, or nil.
func (j *Journal) VolumeOf(claim string) *Volume {
	if at := slices.IndexFunc(j.Volumes, func(volume Volume) bool { return volume.Claim == claim }); at >= 0 {
		return &j.Volumes[at]
	}
	return nil
}

// Groups returns the workloads that stop together, since they share claims. StatefulSets come first: the others
// tend to call them.
func (j *Journal) Groups() (groups [][]Swapped) {
	for _, swapped := range slices.Backward(j.Swapped) {
		groups = append(groups, []Swapped{swapped})
	}
	for _, entry := range j.Volumes {
		first := slices.IndexFunc(groups, entry.IsUsedBy)
		for i := len(groups) - 1; i > first; i-- {
			if entry.IsUsedBy(groups[i]) {
				groups[first] = append(groups[first], groups[i]...)
				groups = slices.Delete(groups, i, i+1)
			}
		}
	}
	return groups
}

// IsUsedBy reports whether any of some workloads mounts the volume.
func (v Volume) IsUsedBy(group []Swapped) bool {
	return slices.ContainsFunc(group, func(swapped Swapped) bool { return slices.Contains(v.Users, swapped.Ref) })
}

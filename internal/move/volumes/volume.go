// Package volumes plans how PersistentVolumes pass between the claims of two namespaces. Nothing is copied. A volume is
// on Retain from before the first write until cleanup, and its claimRef always names one of the two claims.
//
// These would destroy or give away the data, and are never done: changing only claimRef's namespace, pointing it at a
// claim that is bound elsewhere, clearing it, and putting back Delete while the volume is Released.
package volumes

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
)

// volume is one of a move's, as the cluster has it, in a direction. Each of the three objects is nil if there is none.
type volume struct {
	journal.Volume
	stored         *corev1.PersistentVolume
	giving, taking *corev1.PersistentVolumeClaim
	// isHeld is set if it has this move's marks.
	isHeld bool
}

func look(s *stage.State, d stage.Direction, entries []journal.Volume) (all []volume) {
	from, to := s.Ends(d)
	for _, entry := range entries {
		v := volume{Volume: entry, stored: view.Get[*corev1.PersistentVolume](s.View, "", entry.Name)}
		v.giving, v.taking = storage.Claim(s.View, from, entry.Claim), storage.Claim(s.View, to, entry.Claim)
		v.isHeld = v.stored != nil && v.stored.Annotations[mark.AnnotationHeldBy] == s.Journal.ID()
		all = append(all, v)
	}
	return all
}

func (v volume) key() view.Key { return view.KeyFor[*corev1.PersistentVolume]("", v.Name) }

func (v volume) claimIn(namespace string) view.Key {
	return view.KeyFor[*corev1.PersistentVolumeClaim](namespace, v.Claim)
}

func (v volume) hasArrived() bool { return storage.Holds(v.taking, v.stored) }

func (v volume) isBound() bool { return v.hasArrived() && v.taking.Status.Phase == corev1.ClaimBound }

// Following returns the volumes of those of a workload's claims that can follow it to another namespace: the claim
// is bound, and its name is free there or waits for the same volume.
func Following(v *view.View, object *view.Object, to string) (found []journal.Volume) {
	for _, name := range storage.ClaimsOf(v, object) {
		claim, there := storage.Claim(v, object.GetNamespace(), name), storage.Claim(v, to, name)
		if claim == nil || claim.Status.Phase != corev1.ClaimBound || there != nil && there.Spec.VolumeName != claim.Spec.VolumeName {
			continue
		}
		entry := journal.Volume{Name: claim.Spec.VolumeName, Claim: name, ClaimUID: claim.UID, Users: []workload.Ref{workload.RefOf(object)}}
		if stored := view.Get[*corev1.PersistentVolume](v, "", entry.Name); stored != nil {
			entry.ReclaimPolicy = originalPolicy(stored)
		}
		found = append(found, entry)
	}
	return found
}

func originalPolicy(stored *corev1.PersistentVolume) corev1.PersistentVolumeReclaimPolicy {
	return cmp.Or(corev1.PersistentVolumeReclaimPolicy(stored.Annotations[mark.AnnotationReclaimPolicy]), stored.Spec.PersistentVolumeReclaimPolicy)
}

// LeftOut returns a volume that an earlier attempt still holds, and that this one would forget.
func LeftOut(s *stage.State, earlier *journal.Journal) (name string, found bool) {
	for _, v := range look(s.Aside(), stage.Onward, earlier.Volumes) {
		if now := s.Journal.VolumeOf(v.Claim); v.isHeld && (now == nil || now.Name != v.Name || earlier.To != s.Journal.To) {
			return v.Name, true
		}
	}
	return "", false
}

// Status is where a volume stands.
type Status struct {
	Name  string `json:"name"`
	Claim string `json:"claim"`
	// ReclaimPolicy is the original one.
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"reclaimPolicy"`
	// HeldBy is the namespace of the claim that it names. Both are empty if it cannot be read.
	HeldBy string                       `json:"heldBy,omitempty"`
	Phase  corev1.PersistentVolumePhase `json:"phase,omitempty"`
}

// Statuses lists a move's volumes.
func Statuses(s *stage.State) (all []Status) {
	for _, v := range look(s.Aside(), stage.Onward, s.Journal.Volumes) {
		status := Status{Name: v.Name, Claim: v.Claim, ReclaimPolicy: v.ReclaimPolicy}
		if v.stored != nil {
			status.HeldBy, status.Phase = ptr.Deref(v.stored.Spec.ClaimRef, corev1.ObjectReference{}).Namespace, v.stored.Status.Phase
		}
		all = append(all, status)
	}
	return all
}

// HaveArrived holds when each volume that the move still holds is retained, and belongs to the side that takes it.
func HaveArrived(d stage.Direction) stage.Fact {
	return func(s *stage.State) string {
		_, to := s.Ends(d)
		for _, v := range look(s, d, s.Journal.Volumes) {
			if v.isHeld && !v.hasArrived() {
				return fmt.Sprintf("%s to be bound to %s; it is %s, and keeps its data", v.key(), v.claimIn(to), v.stored.Status.Phase)
			} else if v.isHeld && v.stored.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
				return v.key().String() + " to have the reclaim policy Retain"
			}
		}
		return ""
	}
}

package volumes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// Release follows the deletion of the idle workloads. It deletes their claims, and then puts back the policies.
// d leads to the side that serves.
func Release(s *stage.State, d stage.Direction) (w stage.Work) {
	j := s.Journal
	idle, serving := s.Ends(d)
	var restoring []stage.Edit
	movingOn := sets.New[workload.Ref]()
	for _, v := range look(s, d, j.Volumes) {
		if !v.isHeld && v.stored != nil && v.stored.Annotations[mark.AnnotationHeldBy] != "" {
			movingOn.Insert(v.Users...)
		}
		if v.isHeld && (!v.hasArrived() || v.taking.DeletionTimestamp != nil) {
			w.Obstruct("%s is not bound to %s, so it stays on Retain, with its data. For the way on, see: handover audit", v.key(), v.claimIn(serving))
			continue
		}
		if v.hasIdleClaim(s) {
			if user := v.userIn(s, idle); user != nil {
				w.Notef("%s stays, without a volume, so that %s cannot start on an empty one.", v.claimIn(idle), view.Name(user))
			} else {
				w.Edit(stage.Delete(v.claimIn(idle)).Saying("delete %s, which has no volume", v.claimIn(idle)))
			}
		}
		if v.isHeld {
			w.Ready.Await(areBound(d, []journal.Volume{v.Volume}))
			restoring = append(restoring, v.restore())
			w.Edit(stage.ChangeAt(v.claimIn(serving), func(claim *view.Object) { workload.Unannotate(claim, annotationWoken) }).Disowned())
		}
	}
	w.Edit(restoring...)
	for _, swapped := range j.Swapped {
		if key := swapped.In(serving); swapped.Kind == workload.KindStatefulSet && !movingOn.Has(swapped.Ref) {
			w.Edit(stage.ChangeAt(key, workload.RestoreRetention).Saying("put back the claim retention of %s", key).Disowned())
		}
	}
	return w
}

// Withdraw ends a rollback that has deleted the copies. Where they stay, so does all this until cleanup.
func Withdraw(s *stage.State) (w stage.Work) {
	if !slices.ContainsFunc(s.Journal.Swapped, func(swapped journal.Swapped) bool { return s.View.Get(swapped.In(s.Journal.To)) != nil }) {
		w = Release(s, stage.Backward)
	}
	return w
}

// hasIdleClaim is false for a claim that a later move has made, to bring the volume back.
func (v volume) hasIdleClaim(s *stage.State) bool {
	if v.giving == nil || v.stored == nil || v.giving.DeletionTimestamp != nil || v.giving.Spec.VolumeName != v.Name || storage.Holds(v.giving, v.stored) {
		return false
	}
	return v.giving.UID == v.ClaimUID || s.Owns(v.giving)
}

func (v volume) userIn(s *stage.State, namespace string) *view.Object {
	for _, ref := range v.Users {
		if object := s.View.Get(ref.In(namespace)); object != nil {
			return object
		}
	}
	return nil
}

func (v volume) restore() stage.Edit {
	original := originalPolicy(v.stored)
	return stage.Change("", v.Name, func(stored *corev1.PersistentVolume) {
		if stored.Status.Phase == corev1.VolumeBound { // A change of phase alone does not have the work planned again.
			stored.Spec.PersistentVolumeReclaimPolicy = original
			workload.Unannotate(stored, mark.AnnotationHeldBy, mark.AnnotationReclaimPolicy, policy.AnnotationMovedFrom, policy.AnnotationMovingTo)
		}
	}).Saying("put back the reclaim policy %s of %s", original, v.key())
}

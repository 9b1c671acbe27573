package volumes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// Hold does all that comes before a pod stops: it retains each volume, creates the claim that is to take it, and
// keeps the StatefulSets from deleting theirs.
func Hold(d stage.Direction) stage.Planner {
	return func(s *stage.State) (w stage.Work) {
		j := s.Journal
		if len(j.Swapped) == 0 || !j.CleanedAt.IsZero() && j.Phase == journal.Moved {
			return w
		}
		var claims []stage.Edit
		all := look(s, d, slices.Concat(j.Volumes, laterMembers(s, &w, d)))
		for _, v := range all {
			if v.mayPass(s, &w, d) {
				w.Edit(v.retain(s))
				claims = append(claims, v.prepareClaim(s, &w, d)...)
			}
		}
		w.Edit(claims...)
		retainClaims(s, &w, d, all)
		return w
	}
}

// laterMembers adds the volumes that a StatefulSet has gained on the side that gives it up.
func laterMembers(s *stage.State, w *stage.Work, d stage.Direction) (added []journal.Volume) {
	from, to := s.Ends(d)
	for _, swapped := range s.Journal.Swapped {
		set := s.View.Get(swapped.In(from))
		// Once the copy runs, an old member that comes back has an empty claim, which must not follow.
		if set == nil || !workload.KeepsData(set) || d == stage.Onward && workload.ScaleOf(s.View.Get(swapped.In(to))) > 0 {
			continue
		}
		following := Following(s.View, set, to)
		for _, name := range storage.ClaimsOf(s.View, set) {
			ordinal, isMembers := storage.OrdinalOf(set, name)
			if !isMembers || s.Journal.VolumeOf(name) != nil {
				continue
			}
			if at := slices.IndexFunc(following, func(entry journal.Volume) bool { return entry.Claim == name }); at >= 0 {
				added = append(added, following[at])
			} else if ordinal < workload.FirstOrdinal(set)+workload.ScaleOf(set) {
				w.Differs(s, "PersistentVolumeClaim %s/%s cannot follow its member: it is not bound, or namespace %s has another of that name.", from, name, to)
			}
		}
	}
	w.Record(func(j *journal.Journal) {
		j.Volumes = append(j.Volumes, slices.DeleteFunc(slices.Clone(added), func(entry journal.Volume) bool { return j.VolumeOf(entry.Claim) != nil })...)
	})
	return added
}

// mayPass is false for a volume that needs nothing, and for one that must not be touched.
func (v volume) mayPass(s *stage.State, w *stage.Work, d stage.Direction) bool {
	j := s.Journal
	from, _ := s.Ends(d)
	switch isGivers := storage.Holds(v.giving, v.stored); {
	case !v.isHeld && (v.hasArrived() || d == stage.Backward && !isGivers), s.View.Err() != nil:
	case v.stored == nil:
		w.Obstruct("%s, of %s, no longer exists.", v.key(), v.claimIn(from))
	case v.stored.Annotations[mark.AnnotationHeldBy] != "" && (!v.isHeld || v.stored.Annotations[policy.AnnotationMovingTo] != j.To+"/"+v.Claim):
		w.Obstruct("%s is still held by the move %s. Clean that up first.", v.key(), v.stored.Annotations[mark.AnnotationHeldBy])
	case !isGivers && (!v.isHeld || !v.namesEither(j)):
		w.Obstruct("%s no longer belongs to %s.", v.key(), v.claimIn(from))
	default:
		if v.giving != nil && v.giving.Spec.VolumeName != v.Name && !v.hasArrived() {
			w.Differs(s, "%s has been made again, without %s. What has been written to it since stays behind.", v.claimIn(from), v.key())
		}
		return true
	}
	return false
}

// namesEither holds too for a volume that is Released, because its claim has been deleted.
func (v volume) namesEither(j *journal.Journal) bool {
	ref := v.stored.Spec.ClaimRef
	return ref != nil && ref.Name == v.Claim && (ref.Namespace == j.From || ref.Namespace == j.To)
}

func (v volume) retain(s *stage.State) stage.Edit {
	j, original := s.Journal, originalPolicy(v.stored)
	edit := stage.Change("", v.Name, func(stored *corev1.PersistentVolume) {
		stored.Annotations = labels.Merge(stored.Annotations, labels.Set{
			mark.AnnotationHeldBy: j.ID(), mark.AnnotationReclaimPolicy: string(original),
			policy.AnnotationMovedFrom: j.From + "/" + v.Claim, policy.AnnotationMovingTo: j.To + "/" + v.Claim,
		})
		stored.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	})
	edit.Stored = func(j *journal.Journal, _ *view.Object) { j.VolumeOf(v.Claim).ReclaimPolicy = original }
	return edit.Saying("retain %s until cleanup", v.key()).Undoing("put back its policy %s; after the swap, at cleanup", original)
}

func (v volume) prepareClaim(s *stage.State, w *stage.Work, d stage.Direction) []stage.Edit {
	_, to := s.Ends(d)
	switch key := v.claimIn(to); {
	case s.IsDeleted(to):
		w.Switches = true // So a move makes it again first, if it can.
		w.Obstruct("Namespace %s has been deleted, so no volume can go there. Each keeps its data.", to)
	case v.taking == nil:
		claim := storage.CopyClaim(v.model(), v.stored, to)
		if d == stage.Onward {
			s.Claim(claim)
		}
		return []stage.Edit{stage.Create(claim).Saying("create %s, to wait for %s", key, v.key()).Undoing("delete it, once it has given the volume back").Disowned()}
	case v.taking.DeletionTimestamp != nil:
		w.Obstruct("%s is being deleted. %s keeps its data. Delete the pods that mount the claim, finished ones too, and run this again once it has gone.", key, v.key())
	case v.taking.Spec.VolumeName != v.Name:
		w.Obstruct("%s has been made again, without %s, which keeps the data. Stop what mounts that claim, save what it holds, and delete it.", key, v.key())
	}
	return nil
}

// model is the claim to copy. If that has been deleted, the volume tells enough.
func (v volume) model() *corev1.PersistentVolumeClaim {
	if v.giving != nil && v.giving.Spec.VolumeName == v.Name {
		return v.giving
	}
	spec := v.stored.Spec
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: v.Claim}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: spec.AccessModes, VolumeMode: spec.VolumeMode, Resources: corev1.VolumeResourceRequirements{Requests: spec.Capacity},
	}}
}

// retainClaims takes the owners off itself, since the controller does that only for the claims of pods that exist.
func retainClaims(s *stage.State, w *stage.Work, d stage.Direction, all []volume) {
	from, to := s.Ends(d)
	for _, swapped := range s.Journal.Swapped {
		if swapped.Kind != workload.KindStatefulSet || d == stage.Backward && workload.ScaleOf(s.View.Get(swapped.In(from))) == 0 {
			continue
		}
		for _, key := range []view.Key{swapped.In(from), swapped.In(to)} {
			w.Edit(stage.ChangeAt(key, workload.RetainClaims).Saying("have %s retain its claims until cleanup", key).Undoing("put that back").Disowned())
		}
		for _, v := range all {
			if !slices.Contains(v.Users, swapped.Ref) || v.giving == nil || !slices.ContainsFunc(v.giving.OwnerReferences, isOfStatefulSet) {
				continue
			}
			w.Edit(stage.Change(from, v.Claim, func(claim *corev1.PersistentVolumeClaim) {
				claim.OwnerReferences = slices.DeleteFunc(claim.OwnerReferences, isOfStatefulSet)
			}))
			w.Done.Await(func(s *stage.State) string {
				if claim := storage.Claim(s.View, from, v.Claim); claim != nil && slices.ContainsFunc(claim.OwnerReferences, isOfStatefulSet) {
					return v.claimIn(from).String() + " to have no owner"
				}
				return ""
			})
		}
	}
}

func isOfStatefulSet(owner metav1.OwnerReference) bool {
	return owner.Kind == workload.KindStatefulSet || owner.Kind == workload.KindPod
}

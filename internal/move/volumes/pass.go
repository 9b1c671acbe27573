package volumes

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// annotationWoken changes on a claim, so that the binder looks at it now and not within 15 s.
const annotationWoken = policy.Group + "/move-woken"

// Pass returns the edits that give those of some volumes that have yet to arrive to the other side's claims. The API
// server would let them through under a running pod, so AreUnmounted must hold first.
func Pass(s *stage.State, d stage.Direction, entries []journal.Volume) (edits []stage.Edit) {
	for _, v := range look(s, d, entries) {
		if v.hasArrived() || !v.canPass(s.Journal) {
			continue
		}
		edits = append(edits, stage.Change("", v.Name, func(stored *corev1.PersistentVolume) {
			stored.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
			stored.Spec.ClaimRef = &corev1.ObjectReference{APIVersion: "v1", Kind: workload.KindClaim, Namespace: v.taking.Namespace, Name: v.Claim, UID: v.taking.UID}
		}).Saying("give %s to %s", v.key(), view.Name(v.taking)).Undoing("give it back"))
	}
	return edits
}

func (v volume) canPass(j *journal.Journal) bool {
	return v.isHeld && v.namesEither(j) && v.taking != nil && v.taking.Spec.VolumeName == v.Name
}

// RequirePassable keeps pods from being stopped for others that could not have their volumes.
func RequirePassable(s *stage.State, w *stage.Work, d stage.Direction, entries []journal.Volume) {
	_, to := s.Ends(d)
	for _, v := range look(s, d, entries) {
		if v.hasArrived() {
			continue
		}
		if !v.canPass(s.Journal) && s.View.Err() == nil {
			w.Obstruct("%s cannot be given to %s, so nothing is stopped for it.", v.key(), v.claimIn(to))
		}
		for _, pod := range mounters(s, d, v.Volume) {
			if pod.DeletionTimestamp == nil && !slices.Contains(v.Users, workload.OwnerOf(pod)) {
				w.Obstruct("%s mounts the claim %s, and is no part of the move. Stop it first, or wait until it has ended.", view.Name(pod), v.Claim)
			}
		}
	}
}

// Handed returns the state as it will be once the volumes have arrived, with all else as it is.
func Handed(s *stage.State) *stage.State {
	s = s.Aside()
	s.View.Put(view.Unstructured(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Journal.To}})) // The move may have yet to create it.
	s.Simulate(Hold(stage.Onward)(s))
	s.Simulate(stage.Work{Edits: Pass(s, stage.Onward, s.Journal.Volumes)})
	return s
}

// AreUnmounted holds when no pod on the side that gives up some volumes has their claims. Once the volumes have passed,
// one that has no Node can never start.
func AreUnmounted(d stage.Direction, entries []journal.Volume, havePassed bool) stage.Fact {
	return func(s *stage.State) string {
		for _, entry := range entries {
			for _, pod := range mounters(s, d, entry) {
				if !havePassed || pod.Spec.NodeName != "" || pod.Status.Phase != corev1.PodPending {
					return fmt.Sprintf("%s, which mounts the claim %s, to end", view.Name(pod), entry.Claim)
				}
			}
		}
		return ""
	}
}

// mounters counts a pod that is being deleted until its object has gone.
func mounters(s *stage.State, d stage.Direction, entry journal.Volume) []*corev1.Pod {
	from, _ := s.Ends(d)
	return slices.DeleteFunc(view.List[*corev1.Pod](s.View, from, nil), func(pod *corev1.Pod) bool {
		return workload.HasEnded(pod) && pod.DeletionTimestamp == nil || !storage.Mounts(&pod.Spec, entry.Claim)
	})
}

// Bind follows Pass. It returns once the scheduler would let pods have the claims, and looks for old pods once more.
func Bind(s *stage.State, d stage.Direction, entries []journal.Volume) stage.Edit {
	from, to := s.Ends(d)
	unbound, facts := slices.DeleteFunc(look(s, d, entries), volume.isBound), []stage.Fact{areBound(d, entries), AreUnmounted(d, entries, true)}
	edit := stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
		// The binder may see a claim's change before its volume's.
		for _, patience := range []time.Duration{200 * time.Millisecond, time.Second} {
			for _, v := range unbound {
				if err := cmp.Or(wake(ctx, r, v.taking), wake(ctx, r, v.giving)); err != nil {
					return err
				}
			}
			brief, cancel := context.WithTimeout(ctx, patience)
			err := r.Await(brief, facts...)
			if cancel(); err == nil {
				return nil
			}
		}
		return r.Check(ctx, stage.Checks{Facts: facts, LateFails: d == stage.Onward})
	}}
	for _, namespace := range []string{from, to} {
		edit.Needs = append(edit.Needs, stage.RightsOn(view.KeyFor[*corev1.PersistentVolumeClaim](namespace, ""), "list", "patch")...)
	}
	return edit
}

func wake(ctx context.Context, r *stage.Runner, claim *corev1.PersistentVolumeClaim) error {
	if claim == nil {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotationWoken, rand.Text())
	return r.Retry(ctx, func() error {
		return client.IgnoreNotFound(r.Client.Patch(ctx, claim.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
	})
}

func areBound(d stage.Direction, entries []journal.Volume) stage.Fact {
	return func(s *stage.State) string {
		_, to := s.Ends(d)
		for _, v := range look(s, d, entries) {
			if !v.isBound() {
				return fmt.Sprintf("%s to be bound to %s", v.claimIn(to), v.key())
			}
		}
		return ""
	}
}

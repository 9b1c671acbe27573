package copies

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/volumes"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
)

// edits keeps the time between the stop and the start short: nothing in it is planned or journalled, but a singleton's state.
func (t turn) edits(s *stage.State, d stage.Direction, between stage.Planner) (edits []stage.Edit) {
	passing, givesOld := volumes.Pass(s, d, t.volumes), d == stage.Onward
	edits = append(edits, t.try(s, d, passing))
	from, to := s.Ends(d)
	var batch []view.Key
	for ref := range t.kept {
		if workload.KindNamed(ref.Kind).Pods.Batch {
			batch = append(batch, ref.In(from))
		}
	}
	// A Job may take long to end, so the others serve until it has.
	edits = slices.Concat(edits, t.stop(s, d, true), []stage.Edit{awaitEnd(nil, batch...)}, t.stop(s, d, false))
	var giving []view.Key
	for _, p := range slices.Concat(t.stopping, t.starting) {
		giving = append(giving, p.In(from))
	}
	edits = append(append(edits, awaitEnd(volumes.AreUnmounted(d, t.volumes, len(passing) == 0), giving...)), passing...)
	if len(t.volumes) > 0 {
		edits = append(edits, volumes.Bind(s, d, t.volumes))
	}
	if slices.ContainsFunc(t.starting, func(p split) bool { _, is := journal.Entry(s.Journal.Singletons, p.Ref); return is }) {
		edits = append(edits, stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error { return r.Perform(ctx, between, nil) }})
	}
	ready := readiness(s, d)
	for _, p := range t.starting {
		if workload.KindNamed(p.Kind).Pods.Bookmark != "" {
			edits = append(edits, passBookmark(p.Ref, from, to))
		}
		key, pods := p.side(s, !givesOld, t.kept[p.Ref])
		edits = append(edits, p.set(s, !givesOld, t.kept[p.Ref]).Saying("start %s%s", key, p.count(pods)).Undoing("stop it first").Disowned())
		ready.await(hasPods(key, pods))
	}
	return append(edits, stage.Checking(ready.Checks))
}

// try makes the turn's later writes as dry runs, so that nothing stops for a user who may not make them.
func (t turn) try(s *stage.State, d stage.Direction, passing []stage.Edit) stage.Edit {
	later := slices.Clone(passing)
	for _, p := range t.starting {
		later = append(later, p.set(s, d == stage.Backward, t.kept[p.Ref]))
	}
	return stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
		for i := 0; i < len(later) && len(t.stopping) > 0; i++ {
			// The webhook refuses to let a volume pass while its pod runs.
			if err := r.Try(ctx, later[i]); err != nil && !strings.Contains(err.Error(), "denied the request: "+string(policy.RuleMoveOrder)) {
				return fmt.Errorf("nothing was stopped, since a later write would be refused: %w", err)
			}
		}
		return nil
	}}
}

func (t turn) stop(s *stage.State, d stage.Direction, isBatch bool) (edits []stage.Edit) {
	for _, p := range t.stopping {
		kept, givesOld := t.kept[p.Ref], d == stage.Onward
		if workload.KindNamed(p.Kind).Pods.Batch != isBatch {
			continue
		}
		if p.ByMember && len(t.starting) > 0 {
			edits = append(edits, p.awaitMembers(s, d, kept)...)
		}
		key, pods := p.side(s, givesOld, kept)
		edits = append(edits, p.set(s, givesOld, kept).Saying("stop %s%s, and wait for its pods to go", key, p.count(pods)).Undoing("start it again").Disowned())
	}
	return edits
}

func (p split) count(pods int32) string {
	if !p.ByMember || p.total < 2 {
		return ""
	}
	return fmt.Sprintf(" at %d of %d members", pods, p.total)
}

// awaitMembers keeps a store to one member down. Its peers find the last one to move only once DNS has let go of the
// former address. A rollback does not wait for the new side, which may be what is broken.
func (p split) awaitMembers(s *stage.State, d stage.Direction, kept int32) (edits []stage.Edit) {
	ready, before := readiness(s, d), kept+1
	if d == stage.Backward {
		before = kept - 1
	}
	if key, pods := p.side(s, d == stage.Backward, before); pods > 0 {
		ready.await(hasPods(key, pods))
		ready.Expire = slices.ContainsFunc(s.Selecting(stage.Onward), func(service *corev1.Service) bool {
			return stage.IsHeadless(service) && view.HasLabels(workload.PodLabels(cmp.Or(p.old, p.copied)), service.Spec.Selector)
		})
		edits = append(edits, stage.Checking(ready.Checks))
	}
	if key, pods := p.side(s, true, before); d == stage.Onward && p.total > 1 {
		edits = append(edits, stage.Checking(stage.Checks{Facts: []stage.Fact{hasPods(key, pods)}}))
	}
	return edits
}

// waits are for pods that have been started. A new one that does not get ready is a failed gate, which sends its volume back.
type waits struct {
	stage.Checks
	skipped bool
}

func readiness(s *stage.State, d stage.Direction) waits {
	if d == stage.Onward {
		return waits{Checks: stage.Checks{Fails: untilReady.Fails, LateFails: true}}
	}
	return waits{skipped: slices.Contains(s.Accept, stage.AcceptCapacity)}
}

func (w *waits) await(fact stage.Fact) {
	if !w.skipped {
		w.Await(fact)
	}
}

// awaitEnd waits until the pods that some workloads have been told to end have gone, and then for a fact, which may be nil.
// It never forces a pod.
func awaitEnd(then stage.Fact, keys ...view.Key) stage.Edit {
	return stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
		for tried := sets.New[types.UID](); ; {
			var stuck *corev1.Pod
			err := r.Until(ctx, func(s *stage.State) (pending string, _ error) {
				for _, key := range keys {
					if pending, stuck = leaving(s, s.View.Get(key)); stuck != nil && !tried.Has(stuck.UID) {
						return "", nil
					} else if stuck = nil; pending != "" {
						return pending, s.View.Err()
					}
				}
				return stage.All(then)(s), s.View.Err()
			})
			if err != nil || stuck == nil {
				return err
			}
			tried.Insert(stuck.UID)
			// If this fails, the wait says which pod is left.
			_ = r.Retry(ctx, func() error { return r.Client.Delete(ctx, stuck.DeepCopy(), client.Preconditions{UID: &stuck.UID}) })
		}
	}}
}

// leaving says what is yet to end. A StatefulSet may scale no pod away while another is not ready, and stuck is then that pod.
func leaving(s *stage.State, object *view.Object) (pending string, stuck *corev1.Pod) {
	switch {
	case object == nil:
		return "", nil
	case !workload.KindOf(object).Pods.Progress(object).Observed:
		return view.Name(object) + " to be seen by its controller", nil
	case object.GetKind() != workload.KindStatefulSet:
		return stillRunning(s, object), nil
	}
	first, pods := int(workload.FirstOrdinal(object)), workload.PodsOf(s.View, object)
	isHealthy := !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !kube.PodReady(pod) })
	for _, pod := range slices.Backward(pods) {
		if ordinal, _ := strconv.Atoi(strings.TrimPrefix(pod.Name, object.GetName()+"-")); ordinal < first || ordinal >= first+int(workload.ScaleOf(object)) {
			if !isHealthy && pod.DeletionTimestamp == nil {
				stuck = pod
			}
			return view.Name(pod) + " to end", stuck
		}
	}
	return "", nil
}

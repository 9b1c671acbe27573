package copies

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/internal/shared/text"
)

// StopOld probes once more at the end, when no answer can come from the old pods.
func StopOld(s *stage.State) (w stage.Work) {
	for _, object := range existing(s, s.Journal.From, leftBehind(s, workload.Workload)) {
		ref, pods := workload.RefOf(object), workload.ScaleOf(object)
		if user := stillNeeding(s, object); user != nil && pods > 0 {
			w.Notef("%s keeps running: %s selects its pods.", view.Name(object), view.Name(user))
		} else if pods > 0 && s.Journal.Phase == journal.Moved && !hasCounterpartAtWork(s, ref) {
			w.Obstruct("%s runs again, and nothing in namespace %s does its work. Start that first, or stop this one yourself.", view.Name(object), s.Journal.To)
		} else if pods > 0 {
			w.Switches = true
			w.Record(saveScale(ref, pods))
			w.Edit(stop(object).Undoing("scale it back, and wait until it is ready"))
		}
	}
	w.Done = stage.Checks{Facts: []stage.Fact{OldIsStopped}, Gates: &stage.Gates{ProbesOf: stage.Observe}}
	return w
}

// leftBehind returns the old objects in some roles, apart from the workloads that a later move has brought back.
func leftBehind(s *stage.State, roles ...workload.Role) []workload.Ref {
	j, refs := s.Journal, replaced(s.Journal, roles...)
	if j.Phase != journal.Moved {
		return refs
	}
	for _, later := range j.Others(s.View, j.To) {
		if later.To == j.From && later.Phase != journal.RolledBack && !later.StartedAt.Before(j.StartedAt) {
			refs = slices.DeleteFunc(refs, func(ref workload.Ref) bool {
				_, back := journal.Entry(later.Copies, ref)
				return back
			})
		}
	}
	return refs
}

// hasCounterpartAtWork holds too for the workload of a Service that forwards, whose callers go elsewhere.
func hasCounterpartAtWork(s *stage.State, ref workload.Ref) bool {
	counterpart := s.View.Get(counterpartOf(s, stage.Onward, ref))
	wasIdle := isStopped(counterpart) && savedScale(s.Journal, ref) == 0
	return isRunning(counterpart) || !s.Journal.IsNamed(ref) && s.OldForwards() && !wasIdle
}

// stillNeeding returns a Service outside this move that selects an old workload's pods. One that the user chose
// to leave without them does not count, unless it has a move of its own.
func stillNeeding(s *stage.State, object *view.Object) *corev1.Service {
	for _, service := range workload.ServicesOf(s.View, object.GetNamespace(), object) {
		_, leaving := mark.MovingTo(service)
		_, arrived := mark.MovedFrom(service)
		if s.Journal.Member(service.Name) == nil && (leaving || arrived || !s.Journal.Accepts("shared-pods:"+view.KeyOf(service).Path())) {
			return service
		}
	}
	return nil
}

// OldIsStopped holds once no old pod is left that the move was to stop.
func OldIsStopped(s *stage.State) string {
	for _, object := range workload.Behind(s.View, s.Journal.From, nil, leftBehind(s, workload.Workload)...) {
		if pending := stillRunning(s, object); pending != "" && stillNeeding(s, object) == nil {
			return pending
		}
	}
	return ""
}

// stillRunning is "" for a workload that is stopped, or nil.
func stillRunning(s *stage.State, object *view.Object) string {
	if object == nil {
		return ""
	}
	kind := workload.KindOf(object).Pods
	switch scale, pods, jobs := workload.ScaleOf(object), workload.PodsOf(s.View, object), kind.Progress(object).Jobs; {
	case scale > 0 && kind.OnOrOff:
		return view.Name(object) + " to be stopped"
	case scale > 0:
		return fmt.Sprintf("%s to be scaled to zero; it has %s", view.Name(object), text.Count(int(scale), "replica"))
	case len(pods) > 0:
		return fmt.Sprintf("%s of %s to end", text.Count(len(pods), "pod"), view.Name(object))
	case jobs > 0:
		return fmt.Sprintf("%s of %s to end", text.Count(jobs, "Job"), view.Name(object))
	}
	return ""
}

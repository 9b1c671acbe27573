package copies

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// need is how many pods a workload must have before it takes traffic.
type need struct {
	workload *view.Object
	pods     int32
}

// StartNew gives the new side as many pods as the old one has.
func StartNew(s *stage.State) stage.Work {
	j := s.Journal
	taking := sideBySide(s, existing(s, j.To, copied(j, workload.Workload)))
	serving := sideBySide(s, workload.Behind(Readable(s), j.From, s.Selecting(stage.Onward), replaced(j, workload.Workload)...))
	w := startCopies(s, needsOf(s, stage.Onward, serving, taking))
	w.Done = untilReady
	return w
}

// startCopies leaves alone a copy that its owner has stopped.
func startCopies(s *stage.State, needs []need) stage.Work {
	needs = slices.DeleteFunc(needs, func(n need) bool { return isStopped(n.workload) && !isParked(s, n.workload) })
	w := scaleUp(s, needs)
	for _, n := range needs {
		if (n.pods > 0 || isRunning(n.workload)) && isParked(s, n.workload) {
			unpark(&w, n.workload)
		}
	}
	return w
}

func isParked(s *stage.State, copied *view.Object) bool {
	entry, _ := journal.Entry(s.Journal.Copies, workload.RefOf(copied))
	return entry.Parked
}

// park comes before the move stops a copy.
func park(w *stage.Work, copied *view.Object) {
	if isRunning(copied) {
		w.Record(func(j *journal.Journal) { j.CopyFor(workload.RefOf(copied)).Parked = true })
	}
}

// unpark follows the edit that starts a copy. From then on, stopping it is its owner's choice.
func unpark(w *stage.Work, copied *view.Object) {
	note := func(j *journal.Journal) { j.CopyFor(workload.RefOf(copied)).Parked = false }
	if isRunning(copied) {
		w.Record(note)
		return
	}
	edit := stage.ChangeAt(view.KeyOf(copied), func(*view.Object) {})
	edit.Stored = func(j *journal.Journal, _ *view.Object) { note(j) }
	w.Edit(edit)
}

// savedFloor is for a workload that is stopped. Only the journal knows how many pods the old one had, and so how
// many a copy that was made again needs.
func savedFloor(s *stage.State, object *view.Object) int32 {
	isOld := object.GetNamespace() == s.Journal.From
	if workload.ScaleOf(object) == 0 && (isOld || s.Owns(object)) || isOld && s.Journal.Exported {
		return savedScale(s.Journal, workload.RefOf(object))
	}
	return 0
}

// needsOf gives each workload that takes traffic in a direction the scale of its namesake. Where the names differ,
// it makes the pods behind each Service add up.
func needsOf(s *stage.State, d stage.Direction, serving, taking []*view.Object) []need {
	scales := map[workload.Ref]int32{}
	for _, object := range serving {
		scales[workload.RefOf(object)] = workload.ScaleOf(object)
	}
	needs := make([]need, len(taking))
	for i, object := range taking {
		needs[i] = need{object, max(scales[workload.RefOf(object)], savedFloor(s, object))}
		delete(scales, workload.RefOf(object))
	}
	if len(scales) == 0 {
		return needs
	}
	from, _ := s.Ends(d)
	lacking, behind := map[string]int32{}, map[*view.Object]*need{}
	for _, service := range s.Selecting(d) {
		for _, object := range workload.Behind(s.View.IgnoringRefusals(), from, []*corev1.Service{service}) {
			lacking[service.Name] += workload.ScaleOf(object)
		}
	}
	for i := range needs {
		behind[needs[i].workload] = &needs[i]
	}
	for _, service := range s.Selecting(!d) {
		makeUp(behind, workload.Behind(s.View.IgnoringRefusals(), service.Namespace, []*corev1.Service{service}), lacking[service.Name])
	}
	return needs
}

// makeUp gives what a Service still lacks to the largest workload behind it.
func makeUp(needs map[*view.Object]*need, behind []*view.Object, lacking int32) {
	var largest *need
	planned := func(n *need) int32 { return max(n.pods, workload.ScaleOf(n.workload)) }
	for _, object := range behind {
		if n := needs[object]; n != nil {
			if lacking -= planned(n); largest == nil || planned(n) > planned(largest) {
				largest = n
			}
		}
	}
	if largest != nil {
		largest.pods = max(largest.pods, planned(largest)+lacking)
	}
}

func savedScale(j *journal.Journal, ref workload.Ref) int32 {
	old, _ := journal.Entry(j.Replaced, ref)
	return ptr.Deref(old.Replicas, 0)
}

func saveScale(ref workload.Ref, pods int32) func(*journal.Journal) {
	return func(j *journal.Journal) { j.ReplacedFor(ref).Replicas = &pods }
}

// scaleUp raises each autoscaler's minimum first: one that sees idle pods would take them away again.
func scaleUp(s *stage.State, needs []need) (w stage.Work) {
	j := s.Journal
	for _, n := range needs {
		if n.pods == 0 {
			continue
		}
		if !j.Exported || !j.Begun(stage.Deploy) { // The commits have been written by then.
			holdAutoscalers(s, &w, n)
		}
		if workload.ScaleOf(n.workload) >= n.pods {
			continue
		}
		edit := scaleTo(n.workload, n.pods)
		if workload.KindOf(n.workload).Pods.OnOrOff {
			w.Edit(edit.Saying("start %s", edit.Key).Disowned())
			continue
		}
		if n.workload.GetNamespace() == j.To && !s.Owns(n.workload) {
			edit = stage.ChangeAt(edit.Key, func(adopted *view.Object) { workload.HoldScale(adopted, s.Journal.ID(), n.pods) }).Undoing("scale it back")
		}
		w.Edit(edit.Saying("scale %s to %d", edit.Key, n.pods).Disowned())
	}
	return w
}

func scaleTo(object *view.Object, pods int32) stage.Edit {
	return stage.ChangeAt(view.KeyOf(object), func(stored *view.Object) { workload.SetScale(stored, pods) })
}

func stop(object *view.Object) stage.Edit {
	if workload.KindOf(object).Pods.OnOrOff {
		return scaleTo(object, 0).Saying("stop %s, and keep it", view.Name(object))
	}
	return scaleTo(object, 0).Saying("scale %s to zero, and keep it", view.Name(object))
}

package copies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// untilReady makes a new side that does not start a failed gate.
var untilReady = stage.Checks{Facts: []stage.Fact{NewIsReady}, Fails: []stage.Fact{newHasFailed}, LateFails: true}

func newHasFailed(s *stage.State) string {
	for _, object := range workload.Behind(s.View, s.Journal.To, nil, copied(s.Journal, workload.Workload)...) {
		if progress := workload.KindOf(object).Pods.Progress(object); progress.Failed {
			return "the rollout has failed: " + notReady(s, object, progress.Wanted)
		}
	}
	return ""
}

// NewIsReady holds when every pod of the new side is up to date and available.
func NewIsReady(s *stage.State) string {
	workloads := workload.Behind(s.View, s.Journal.To, nil, copied(s.Journal, workload.Workload)...)
	if len(workloads) == 0 && len(copied(s.Journal, workload.Workload)) > 0 {
		return copied(s.Journal, workload.Workload)[0].In(s.Journal.To).String() + " to exist"
	}
	late := slices.DeleteFunc(slices.Clone(workloads), func(object *view.Object) bool {
		progress := workload.KindOf(object).Pods.Progress(object)
		return progress.Observed && progress.RolledOut && progress.Available >= progress.Wanted
	})
	if len(late) == 0 {
		return ""
	}
	pending := notReady(s, late[0], workload.KindOf(late[0]).Pods.Progress(late[0]).Wanted)
	if len(workloads) > 1 {
		pending += fmt.Sprintf(" (%d of %d workloads ready)", len(workloads)-len(late), len(workloads))
	}
	return pending
}

// hasPods holds when a workload has so many available pods, of whichever version.
func hasPods(key view.Key, pods int32) stage.Fact {
	return func(s *stage.State) string {
		object := s.View.Get(key)
		if object == nil {
			return key.String() + " to exist"
		}
		kind := workload.KindOf(object).Pods
		progress, wanted := kind.Progress(object), pods
		if kind.OnOrOff {
			wanted = progress.Wanted
		}
		if !progress.Observed || workload.ScaleOf(object) < pods || progress.Available < min(wanted, progress.Wanted) {
			return notReady(s, object, wanted)
		}
		return ""
	}
}

func notReady(s *stage.State, object *view.Object, wanted int32) string {
	progress := workload.KindOf(object).Pods.Progress(object)
	if !progress.Observed && wanted == 0 {
		return view.Name(object) + " to be seen by its controller"
	}
	pending := fmt.Sprintf("%s: %d of %d replicas available", view.Name(object), progress.Available, wanted)
	if why := cmp.Or(progress.Trouble, podTrouble(workload.PodsOf(s.View.Aside(), object))); why != "" { // The reason is a courtesy.
		pending += "; " + why
	}
	return pending
}

func podTrouble(pods []*corev1.Pod) string {
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if waiting := container.State.Waiting; waiting != nil {
				return "pod " + pod.Name + ": " + strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
			}
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Status == corev1.ConditionFalse && condition.Message != "" {
				return "pod " + pod.Name + ": " + condition.Message
			}
		}
	}
	return ""
}

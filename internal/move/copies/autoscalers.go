package copies

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

func holdAutoscalers(s *stage.State, w *stage.Work, n need) {
	for _, autoscaler := range workload.AutoscalersOf(s.View, n.workload) {
		key, raised := view.KeyOf(autoscaler), autoscaler.DeepCopy()
		workload.HoldAutoscaler(raised, s.Journal.ID(), n.pods)
		hold, held := workload.HoldOn(raised)
		if !held || hold.By != s.Journal.ID() {
			continue
		}
		w.Edit(stage.ChangeAt(key, func(stored *view.Object) { workload.HoldAutoscaler(stored, s.Journal.ID(), n.pods) }).
			Saying("raise the minimum of %s to %d until the end", key, n.pods).Undoing("put it back").Disowned())
	}
}

// releaseAutoscalers goes by what the autoscalers themselves say, in both namespaces.
func releaseAutoscalers(s *stage.State) (w stage.Work) {
	for _, namespace := range []string{s.Journal.From, s.Journal.To} {
		for _, autoscaler := range Readable(s).List(view.KindOf[*autoscalingv2.HorizontalPodAutoscaler](), namespace, nil) {
			if hold, _ := workload.HoldOn(autoscaler); hold.By == s.Journal.ID() {
				w.Edit(stage.ChangeAt(view.KeyOf(autoscaler), workload.Release).Saying("put back the minimum of %s", view.Name(autoscaler)).Disowned())
			}
		}
	}
	return w
}

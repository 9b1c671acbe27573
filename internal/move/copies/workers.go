package copies

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// A worker is a workload that no Service leads to. Its copy is made stopped, since nothing else can keep work from
// it. A singleton is a worker that cannot run twice, such as a CronJob.

func isWorker(s *stage.State, object *view.Object) bool {
	return workload.RefOf(object).Plays(workload.Workload) && s.Journal.IsNamed(workload.RefOf(object))
}

// isSingleton takes the word of either side, since a pipeline's copy need not be like its source.
func isSingleton(s *stage.State, object *view.Object) bool {
	if !isWorker(s, object) || isSwapped(s, object) {
		return false
	}
	refs := []workload.Ref{workload.RefOf(object)}
	return slices.ContainsFunc(slices.Concat(existing(s, s.Journal.From, refs), existing(s, s.Journal.To, refs)), func(side *view.Object) bool { return s.Journal.WhyAlone(side) != "" })
}

func isCopy(s *stage.State, object *view.Object) bool {
	_, listed := journal.Entry(s.Journal.Copies, workload.RefOf(object))
	return listed
}

func isSwapped(s *stage.State, object *view.Object) bool {
	return s.Journal.StopsFirst(workload.RefOf(object))
}

// sideBySide keeps the workloads that serve on both sides at once.
func sideBySide(s *stage.State, objects []*view.Object) []*view.Object {
	return slices.DeleteFunc(objects, func(object *view.Object) bool { return isWorker(s, object) || isSwapped(s, object) })
}

// adoptWorkers takes a namesake that someone has deployed for the worker's copy, if its pods are labelled alike.
func adoptWorkers(s *stage.State, w *stage.Work, old *workload.Set) (adopted []workload.Ref) {
	for _, stored := range existing(s, s.Journal.To, s.Journal.Workers()) {
		source := old.Get(workload.RefOf(stored))
		if s.Owns(stored) || source == nil {
			continue
		}
		theirs, ours := workload.PodLabels(stored), workload.PodLabels(source)
		if other := stored.GetAnnotations()[journal.AnnotationCreatedBy]; other != "" {
			inTheWay(s, w, stored, "belongs to the move of "+other)
		} else if !workload.SameApplication(theirs, ours) && !workload.SameBody(stored, old.Copy(source, s.Journal.To)) && !isCopy(s, stored) {
			inTheWay(s, w, stored, "runs other pods")
		}
		adopt(s, w, old, workload.RefOf(stored))
		adopted = append(adopted, workload.RefOf(stored))
	}
	return adopted
}

// StartWorkers waits until the new Services answer: workers call them at once.
func StartWorkers(s *stage.State) stage.Work {
	j := s.Journal
	var needs []need
	var w stage.Work
	for _, object := range existing(s, j.To, j.Workers()) {
		pods := workload.ScaleOf(s.View.Get(workload.RefOf(object).In(j.From)))
		if isSwapped(s, object) {
			continue
		}
		if !isSingleton(s, object) {
			needs = append(needs, need{object, max(pods, savedFloor(s, object))})
		} else if pods > 0 && workload.ScaleOf(object) > 0 && !j.Begun(stage.ScaleDown) {
			w.Obstruct("%s runs beside the one in namespace %s, and must not run twice. %s", view.Name(object), j.From,
				s.Advise("Suspend it or scale it to zero: the move starts it once the old one has stopped.", object))
		}
	}
	if len(needs) > 0 {
		w.Done = untilReady
	}
	w.Add(startCopies(s, needs))
	return w
}

// StartSingletons follows the stopping of the old ones.
func StartSingletons(s *stage.State) (w stage.Work) {
	j := s.Journal
	present := existing(s, j.To, j.Workers())
	w.Switches = len(present) < len(j.Workers()) // A copy that has been deleted is made again first.
	for _, object := range present {
		ref := workload.RefOf(object)
		pods := savedScale(j, ref)
		if !isSingleton(s, object) || pods == 0 || isStopped(object) && !isParked(s, object) {
			continue
		}
		if workload.ScaleOf(object) == 0 {
			// A controller may have acted on the old one just as it was stopped.
			w.Ready = stage.Checks{Settle: true, Holds: []stage.Procedure{func(ctx context.Context, r *stage.Runner) error { return r.Await(ctx, OldIsStopped) }}}
			w.Edit(passBookmark(ref, j.From, j.To), startSingleton(s, object, pods).Saying("start %s, now that the old one has stopped", view.Name(object)).Undoing("stop it first").Disowned())
		}
		if unpark(&w, object); j.Exported && workload.KindOf(object).Pods.Bookmark != "" {
			w.Notef("%s may repeat the last run of the old one when it is resumed, unless it has a short startingDeadlineSeconds.", view.Name(object))
		}
		w.Done.Await(hasPods(view.KeyOf(object), pods))
		w.Done.Fails, w.Done.LateFails = untilReady.Fails, true // Nothing does its work meanwhile.
	}
	return w
}

func startSingleton(s *stage.State, object *view.Object, pods int32) stage.Edit {
	return stage.ChangeAt(view.KeyOf(object), func(stored *view.Object) {
		if workload.SetScale(stored, pods); !s.Owns(stored) {
			workload.Annotate(stored, journal.AnnotationStartedBy, s.Journal.ID())
		}
	})
}

// stopSingleton leaves one that the move neither made nor started to its owner.
func stopSingleton(s *stage.State, w *stage.Work, object *view.Object) {
	if workload.ScaleOf(object) > 0 && !s.Owns(object) && object.GetAnnotations()[journal.AnnotationStartedBy] != s.Journal.ID() {
		w.Obstruct("%s would run beside the one in namespace %s, and this move did not start it. %s", view.Name(object), s.Journal.From,
			s.Advise("Suspend it or scale it to zero first.", object))
	}
	park(w, object)
	w.Edit(stop(object).Disowned(), stage.ChangeAt(view.KeyOf(object), func(stored *view.Object) {
		if stored.GetAnnotations()[journal.AnnotationStartedBy] == s.Journal.ID() {
			workload.Unannotate(stored, journal.AnnotationStartedBy)
		}
	}))
}

// StopSingletons comes before a rollback starts the old ones.
func StopSingletons(s *stage.State) stage.Work {
	j, w := s.Journal, StopRivals(s)
	for _, object := range existing(s, j.To, j.Workers()) {
		ref := workload.RefOf(object)
		if !isSingleton(s, object) || !isCopy(s, object) || isRunning(s.View.Get(ref.In(j.From))) {
			continue
		}
		// It may have been started or scaled since the move, and the old one takes over what it does now.
		if pods := workload.ScaleOf(object); pods > 0 && j.Begun(stage.ScaleDown) {
			w.Record(saveScale(ref, pods))
		} else if savedScale(j, ref) == 0 {
			continue
		}
		stopSingleton(s, &w, object)
		w.Done.Settle = true // A controller may have acted on it just as it was stopped.
	}
	return w
}

// Rivals returns the workloads in the new namespace that run beside their originals, and must not.
func Rivals(s *stage.State) []*view.Object {
	j, refs := s.Journal, s.Journal.Workers()
	for _, swapped := range j.Swapped {
		if !j.IsNamed(swapped.Ref) {
			refs = append(refs, swapped.Ref)
		}
	}
	return slices.DeleteFunc(existing(s, j.To, refs), func(object *view.Object) bool {
		return !isSingleton(s, object) && !isSwapped(s, object) || !isCopy(s, object) || !isRunning(object) || !isRunning(s.View.Get(workload.RefOf(object).In(j.From)))
	})
}

// StopRivals stops them, in a rollback or after one.
func StopRivals(s *stage.State) (w stage.Work) {
	for _, object := range Rivals(s) {
		stopSingleton(s, &w, object)
	}
	return w
}

// passBookmark tells one side where the other left off.
func passBookmark(ref workload.Ref, from, to string) stage.Edit {
	return stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
		s, field := r.Look(ctx), workload.KindNamed(ref.Kind).Pods.Bookmark
		giving, taking := s.View.Get(ref.In(from)), s.View.Get(ref.In(to))
		if field == "" || giving == nil || taking == nil {
			return s.View.Err()
		}
		bookmark, found, _ := unstructured.NestedString(giving.Object, "status", field)
		if !found {
			return nil
		}
		patch, _ := json.Marshal(map[string]map[string]string{"status": {field: bookmark}}) // Strings cannot fail.
		err := r.Retry(ctx, func() error {
			return r.Client.Status().Patch(ctx, taking, client.RawPatch(types.MergePatchType, patch))
		})
		if apierrors.IsForbidden(err) {
			r.Notef("%s may repeat the last run in namespace %s, since this user may not patch its status.", ref.In(to), from)
			return nil
		}
		return err
	}}
}

package copies

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/volumes"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// HasSwapLeft reports whether pods that stop first have yet to start on the side that takes them.
func HasSwapLeft(s *stage.State, d stage.Direction) bool {
	return slices.ContainsFunc(turnsOf(s, d), func(t turn) bool { return len(t.starting) > 0 })
}

// IsSwapDown reports whether a move has stopped pods that it has yet to start on the new side.
func IsSwapDown(s *stage.State) bool {
	return slices.ContainsFunc(turnsOf(s, stage.Onward), turn.isDown)
}

func (t turn) isDown() bool { return len(t.stopping) == 0 && len(t.starting) > 0 }

// Swap stops each such workload, passes its volumes on, and starts it on the other side. Each turn is planned afresh.
// between is done while neither side of a singleton runs.
func Swap(d stage.Direction, between stage.Planner) stage.Planner {
	return func(s *stage.State) (w stage.Work) {
		turns := slices.DeleteFunc(turnsOf(s, d), func(t turn) bool { return len(t.stopping)+len(t.starting)+len(volumes.Pass(s, d, t.volumes)) == 0 })
		for _, t := range turns {
			if len(t.starting) == 0 {
				continue
			}
			volumes.RequirePassable(s, &w, d, t.volumes)
			for _, p := range t.stopping {
				p.requireFit(s, &w, d)
			}
		}
		// What is down starts at once, with no catching up: its callers would not get ready meanwhile.
		down := slices.IndexFunc(turns, turn.isDown)
		if len(turns) > 1 && !s.IsPreview {
			turns, w.Left = turns[max(down, 0):][:1], len(turns)-1
		}
		for _, t := range turns {
			w.Switches = w.Switches || len(t.stopping) > 0
			w.Edit(t.edits(s, d, between)...)
		}
		for _, swapped := range s.Journal.Swapped {
			isInTurn := slices.ContainsFunc(turns, func(t turn) bool { _, has := t.kept[swapped.Ref]; return has })
			if p := splitOf(s, d, swapped); d == stage.Onward {
				p.frameOnward(s, &w, isInTurn)
			} else {
				p.frameBackward(s, &w, isInTurn)
			}
		}
		return w
	}
}

// requireFit comes before a workload is stopped. The other may be someone else's, or have been changed since the plan.
func (p split) requireFit(s *stage.State, w *stage.Work, d stage.Direction) {
	if p.old == nil || p.copied == nil {
		return
	}
	if p.ByMember && p.total > 1 {
		for _, autoscaler := range slices.Concat(workload.AutoscalersOf(s.View.Aside(), p.old), workload.AutoscalersOf(s.View.Aside(), p.copied)) {
			w.Obstruct("%s would start members that have no data, while the others move one at a time. Delete it until they have.", view.Name(autoscaler))
		}
	}
	if d == stage.Backward { // The two have been compared whole.
		return
	}
	if lacking := sets.New(storage.ClaimMounts(p.old)...).Delete(storage.ClaimMounts(p.copied)...); lacking.Len() > 0 {
		w.Obstruct("%s would start without the data: it does not mount %s, as the old one does. Make the two agree.", view.Name(p.copied), text.Some(sets.List(lacking)))
	}
}

// frameOnward adds what comes before and after the turns.
func (p split) frameOnward(s *stage.State, w *stage.Work, isInTurn bool) {
	if p.tryPod(w, p.old, p.copied); isInTurn && p.total > 0 {
		w.Record(saveScale(p.Ref, p.total))
	}
	its := slices.DeleteFunc(slices.Clone(s.Journal.Volumes), func(entry journal.Volume) bool { return !slices.Contains(entry.Users, p.Ref) })
	switch {
	case isRunning(p.old) && p.copied == nil:
		w.Switches = true // So it is made again first, if it can be.
		w.Obstruct("%s has been deleted, so nothing could take the place of the one that runs.", p.In(s.Journal.To))
	case isRunning(p.old) && isRunning(p.copied) && (p.total == 0 || p.kept == 0 && len(volumes.Pass(s, stage.Onward, its)) > 0):
		w.Obstruct("%s has been started beside the one in namespace %s, which must stop first. %s", view.Name(p.copied), s.Journal.From,
			s.Advise("Suspend it or scale it to zero: the move starts it.", p.copied))
	case p.copied != nil && p.total > 0 && isParked(s, p.copied) && (isInTurn || isRunning(p.copied)):
		unpark(w, p.copied)
		w.Done = untilReady
	}
}

func (p split) frameBackward(s *stage.State, w *stage.Work, isInTurn bool) {
	if p.tryPod(w, p.copied, p.old); isInTurn && p.copied != nil && p.total > 0 {
		w.Record(func(j *journal.Journal) { j.CopyFor(p.Ref).Parked = true }) // Even if its owner has stopped it: it is idle from now on.
		w.Record(saveScale(p.Ref, p.total))
	}
	if p.old != nil && p.total > 0 && !w.Accept(s, stage.AcceptCapacity) && w.Left == 0 {
		w.Done.Await(hasPods(view.KeyOf(p.old), p.total))
	}
}

// tryPod learns of a refusal before anything stops. Whoever may not create Pods has accepted that in the plan.
func (p split) tryPod(w *stage.Work, giving, taking *view.Object) {
	if !w.Switches || !isRunning(giving) || taking == nil || isRunning(taking) && (!p.ByMember || workload.Skipped(p.copied) == 0) {
		return
	}
	w.Edits = slices.Insert(w.Edits, 0, stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
		err := r.Retry(ctx, func() error { return r.Client.Create(ctx, workload.TrialPod(taking), client.DryRunAll) })
		if stage.IsAdmissionRefusal(err) {
			return fmt.Errorf("a Pod of %s would be refused, so the one that runs was not stopped: %w", view.Name(taking), err)
		}
		return context.Cause(ctx)
	}})
}

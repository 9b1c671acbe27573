package copies

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// RequireReturnable begins every rollback: it makes sure that the old side can do all that the new one does now.
func (routes Routes) RequireReturnable(s *stage.State) (w stage.Work) {
	j := s.Journal
	if routes.newHasTraffic(s) && !j.Exported {
		compareSides(s, &w)
	}
	if routes.newHasTraffic(s) || j.Phase == journal.Moved || stage.All(s.EachServesItself(j.To)...)(s) == "" {
		requireOldSide(s, &w)
	}
	return w
}

func (routes Routes) newHasTraffic(s *stage.State) bool {
	return NewHasWork(s) || len(routes(s, s.Journal.To, s.Journal.Services()...)) > 0
}

// RestartOld gives the old side as many pods as the new one has.
func (routes Routes) RestartOld(s *stage.State) stage.Work {
	j, w := s.Journal, routes.RequireReturnable(s)
	taking := slices.DeleteFunc(existing(s, j.From, replaced(j, workload.Workload)), func(object *view.Object) bool { return isSwapped(s, object) })
	var serving []*view.Object
	if routes.newHasTraffic(s) && !j.Exported {
		serving = workload.Behind(s.View, j.To, s.Selecting(stage.Backward), copied(j, workload.Workload)...)
	}
	serving = slices.DeleteFunc(serving, func(object *view.Object) bool { return isSingleton(s, object) || isSwapped(s, object) })
	needs := needsOf(s, stage.Backward, serving, taking)
	for _, n := range needs {
		if n.pods > 0 && !w.Accept(s, stage.AcceptCapacity) {
			w.Done.Await(hasPods(view.KeyOf(n.workload), n.pods))
		}
	}
	// The new side loses its callers before its routes, and must not shrink in between.
	for _, object := range serving {
		holdAutoscalers(s, &w, need{object, workload.ScaleOf(object)})
	}
	for _, n := range needs {
		if ref := workload.RefOf(n.workload); n.pods > 0 && isStopped(n.workload) && isSingleton(s, n.workload) {
			w.Ready.Await(func(s *stage.State) string { return stillRunning(s, s.View.Get(ref.In(j.To))) })
			w.Edit(passBookmark(ref, j.To, j.From))
		}
	}
	w.Add(scaleUp(s, needs))
	return w
}

// requireOldSide refuses a rollback to a side that could never answer.
func requireOldSide(s *stage.State, w *stage.Work) {
	j := s.Journal
	for _, name := range j.Services() {
		if s.Service(j.From, name) == nil {
			w.Obstruct("%s has been deleted, so there is nothing to roll back to. Create it again first.", stage.ServiceKey(j.From, name))
		}
	}
	for _, ref := range replaced(j, workload.Workload) {
		if s.View.Get(ref.In(j.From)) == nil && !hasSuccessor(s, ref) {
			w.Obstruct("%s has been deleted, so there is nothing to roll back to. Deploy it again first.", ref.In(j.From))
		}
	}
	for _, use := range oldSideIn(s, s.View.IgnoringRefusals()).Missing {
		if !use.Optional && s.View.IgnoringRefusals().Get(use.In(j.To)) != nil {
			w.Obstruct("%s has been deleted, and %s cannot start without it. Create it again first.", use.In(j.From), use.By.In(j.From))
		}
	}
}

// hasSuccessor reports whether the old side does without a workload that is gone: its copy is idle, and others have its place.
func hasSuccessor(s *stage.State, ref workload.Ref) bool {
	counterpart := s.View.Get(ref.In(s.Journal.To))
	if s.Journal.IsNamed(ref) { // A worker that has gone from both sides has been retired.
		return counterpart == nil
	}
	return workload.ScaleOf(counterpart) == 0 && !slices.ContainsFunc(s.Selecting(stage.Onward), func(service *corev1.Service) bool {
		return !workload.Forwards(service) && !s.Journal.Member(service.Name).Idle && len(workload.Behind(s.View, s.Journal.From, []*corev1.Service{service})) == 0
	})
}

// compareSides finds what a rollback would silently take back or bring in. It is often urgent, so it passes over
// what the user may not read.
func compareSides(s *stage.State, w *stage.Work) {
	j, serves, down := s.Journal, servingCopies(s), NewIsDown(s)
	for _, p := range pairs(s, s.View.IgnoringRefusals(), workload.Configuration, workload.Address, workload.Workload, workload.Companion) {
		c, ref := p.Compare(j), p.ref()
		switch _, listed := journal.Entry(j.Copies, ref); {
		case !c.CopyChanged && (!c.OriginalChanged || !serves(ref)):
		case hasWoken(s, p): // The old side gets as many pods.
		case p.Stored == nil && c.base.Writing != "": // The run ended before it created the copy.
		case down && (p.Stored == nil || isStopped(p.Stored) && !j.IsNamed(ref)): // That is what the rollback is for.
		case !c.HasBase && !listed && (p.Stored == nil || j.Unverified && !ref.Plays(workload.Workload)):
		default:
			p.RefuseReturn(s, w, c)
		}
	}
}

// hasWoken holds for the workload of an idle Service whose copy has been started, and not changed otherwise.
func hasWoken(s *stage.State, p Pair) bool {
	return isStopped(p.original) && isRunning(p.Stored) && tree.Difference("", contentOf(p.Wanted, false), contentOf(p.Stored, false)) == "" &&
		slices.ContainsFunc(workload.ServicesOf(s.View, s.Journal.To, p.Stored), func(service *corev1.Service) bool {
			member := s.Journal.Member(service.Name)
			return member != nil && member.Idle
		})
}

// NewIsDown holds if no new Service has a workload that runs, as when the new namespace has been emptied.
func NewIsDown(s *stage.State) bool {
	hasLoss := slices.ContainsFunc(s.Journal.Members, func(member journal.Member) bool {
		return !member.Idle && !member.External || s.Service(s.Journal.To, member.Name) == nil
	})
	return hasLoss && !slices.ContainsFunc(workload.Behind(s.View, s.Journal.To, s.Selecting(stage.Backward)), func(object *view.Object) bool {
		return isRunning(object) || isSwapped(s, object) && isParked(s, object)
	})
}

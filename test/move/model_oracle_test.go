package move

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// judge compares both sides of every member before and after a run. It asks whether the verb was free to refuse or to
// go ahead, whether each change that it made was allowed, and whether what serves now has everyone's last change.
func (w *modelWorld) judge(run modelRun) {
	w.Helper()
	faults := w.judgeVerdict(run)
	wasPhase, forwarded := w.phase, w.forwarded()
	if run.accepts {
		w.waive(func(m *modelMember) bool { return m.differs() || m.harmed() })
	}
	w.advance(run)
	for _, m := range w.members {
		was := *m
		w.look(m)
		if m.movedOn {
			continue
		}
		change := modelChange{run: run, phase: wasPhase, forwarded: forwarded, again: w.rolledBack, was: &was, is: m}
		for _, fault := range change.faults() {
			faults = append(faults, fmt.Sprintf("%s: %s", m, fault))
		}
		w.remember(change)
	}
	w.stopIfFailed(faults, run.result)
	if w.phase == "rolled-back" || w.phase == "rolling-back" {
		w.rolledBack = true
		// A later move adopts a pair as it finds it.
		w.waive(func(m *modelMember) bool { return m.harmed() || m.adopted && m.differs() })
	}
	w.checkInvariants()
	w.checkData(run)
}

func (w *modelWorld) waive(which func(*modelMember) bool) {
	for _, m := range w.members {
		if !which(m) {
			continue
		}
		if m.waived = true; m.harmed() && (m.role == modelServed || m.role == modelAddress) {
			w.broken = append(w.broken, m.app)
		}
	}
}

// advance asks status only when the exit code does not tell, since status costs as much as a verb.
func (w *modelWorld) advance(run modelRun) {
	if run.verb == "move" {
		w.attempted, w.accepted = max(w.attempted, run.until), w.accepted || run.accepts
	}
	switch {
	case !run.succeeded():
		w.phase, w.interrupted = w.modelStatusOf(w.selection).Phase, w.interrupted || run.killed
	case run.verb == "cleanup":
		w.cleaned = true
	case run.verb == "rollback":
		w.phase, w.interrupted, w.drifted = "rolled-back", false, false
	case run.until == modelEnd:
		w.phase, w.interrupted, w.drifted = "moved", false, false
	default:
		w.phase, w.reached = "moving", max(w.reached, run.until)
	}
	switch w.phase {
	case "moved":
		w.reached = modelEnd
	case "rolled-back":
		w.reached, w.attempted, w.accepted = 0, 0, false
	}
}

// forwarded holds once the new side is known to serve every caller.
func (w *modelWorld) forwarded() bool {
	return w.phase == "moved" || w.phase == "moving" && w.reached >= modelForward && w.hasServices()
}

// unforwarded holds while the old side is known to serve its own name.
func (w *modelWorld) unforwarded() bool {
	if w.phase == "moved" || w.phase == "rolling-back" {
		return false
	}
	if !w.hasServices() {
		return w.attempted < modelEnd
	}
	return w.attempted < modelForward || !w.interrupted && !w.any(func(m *modelMember) bool {
		return m.role == modelAddress && (m.sides[modelOld].forwards() || m.sides[modelOld].object == nil)
	})
}

func (w *modelWorld) hasServices() bool {
	return w.any(func(m *modelMember) bool {
		return m.role == modelAddress && (m.sides[modelOld].object != nil || m.sides[modelNew].object != nil)
	})
}

func (w *modelWorld) isIdle(side int) bool {
	if side == modelOld {
		return w.forwarded()
	}
	return w.phase == "moving" && w.attempted <= modelDeploy && !w.rolledBack
}

func (w *modelWorld) judgeVerdict(run modelRun) []string {
	if run.killed {
		return nil
	}
	if reason := w.reasonToRefuse(run); reason != "" {
		if w.tally.add(run.verb + " had to refuse"); run.code == 0 {
			return []string{fmt.Sprintf("%s went ahead, though %s", run.verb, reason)}
		}
	} else if !w.mayRefuse(run) {
		if w.tally.add(run.verb + " had to succeed"); run.code != 0 {
			return []string{run.verb + " refused with no reason to"}
		}
	}
	return nil
}

func (w *modelWorld) reasonToRefuse(run modelRun) string {
	for _, m := range w.members {
		switch {
		case run.verb == "rollback" && m.movedOn:
			return m.String() + " has moved on"
		case m.waived || run.accepts:
		case run.verb == "move" && w.stopsMove(m, run.until), run.verb == "rollback" && w.stopsRollback(m):
			difference := m.sides[modelNew].content.against(m.sides[modelOld].content)
			return fmt.Sprintf("the sides of %s differ: %s", m, cmp.Or(difference, "the copy is stopped or deleted"))
		}
	}
	return ""
}

// stopsMove holds if the run would have to turn callers to a copy that someone has changed, or choose between two changes.
func (w *modelWorld) stopsMove(m *modelMember, until int) bool {
	old, copied := m.sides[modelOld], m.sides[modelNew]
	if w.accepted || w.phase != "moving" || old.object == nil || copied.object == nil || old.harmed() {
		return false
	}
	if m.differs() && m.changed(modelOld) && m.changed(modelNew) {
		return until == modelEnd
	}
	turns := until == modelEnd || until >= modelForward && w.hasServices()
	if w.attempted >= modelSwap && (m.hasData() || w.data != nil && (m.role == modelRoute || m.kind.Kind == "NetworkPolicy")) {
		return false // From the swap on, the copy counts as serving.
	}
	turns = turns || m.hasData() && until >= modelSwap
	return turns && w.unforwarded() && (copied.stopped || m.differs() && m.changed(modelNew))
}

// stopsRollback holds if going back would undo a change to what serves, or serve one that was made to the idle side.
func (w *modelWorld) stopsRollback(m *modelMember) bool {
	// With no new pod behind any Service, going back is the remedy.
	down := w.hasServices() && !w.any(func(m *modelMember) bool { return m.role == modelServed && !m.sides[modelNew].harmed() })
	serves := w.forwarded() && (w.phase == "moved" || m.role != modelSingleton) && (!down || m.role != modelServed)
	return serves && m.role != modelRoute && !m.sides[modelOld].harmed() && (m.differs() || m.sides[modelNew].harmed())
}

// mayRefuse is false where the rules leave a verb no excuse. So a product that always refuses cannot pass.
func (w *modelWorld) mayRefuse(run modelRun) bool {
	if w.any(func(m *modelMember) bool { return m.waived || m.movedOn || m.adopted && w.rolledBack }) || len(w.broken) > 0 {
		return true
	}
	switch {
	case run.verb == "cleanup":
		return w.drifted || w.any((*modelMember).harmed)
	case run.verb == "rollback":
		return w.drifted || w.cleaned || w.any(func(m *modelMember) bool {
			return m.harmed() || m.differs() && (m.role != modelRoute || m.sides[modelOld].object != nil)
		})
	case w.phase == "moved":
		return w.any((*modelMember).harmed)
	}
	return w.phase == "rolling-back" || w.any(w.mayStopMove)
}

func (w *modelWorld) mayStopMove(m *modelMember) bool {
	old, copied := m.sides[modelOld], m.sides[modelNew]
	if old.harmed() {
		follows := m.role == modelWorker || m.role == modelSingleton || m.role == modelRoute
		return !follows || m.adopted || m.changed(modelNew) || w.rolledBack
	}
	if copied.harmed() {
		return copied.stopped || m.adopted || old.object == nil
	}
	return copied.object != nil && m.differs() && m.changed(modelNew) && (m.changed(modelOld) || !w.forwarded())
}

// remember takes what a run has rightly done as the new state of things.
func (w *modelWorld) remember(change modelChange) {
	m := change.is
	for i := range m.sides {
		side := &m.sides[i]
		side.deleted, side.stopped = side.deleted && side.object == nil, side.stopped && !side.active()
	}
	if copied := &m.sides[modelNew]; copied.object == nil && !copied.deleted && m.sides[modelOld].object != nil {
		copied.content = nil // A later copy starts afresh.
	}
	if m.differs() || maps.Equal(m.base, m.sides[modelOld].content) {
		return
	}
	if change.was.sides[modelNew].content != nil && change.run.verb == "move" {
		w.tally.add("changes followed")
	}
	m.base = m.sides[modelOld].content
}

// modelChange is what one run did to one member.
type modelChange struct {
	run modelRun
	// These are from before the run. again is set if a move has been rolled back, which may have left copies.
	phase            string
	forwarded, again bool
	was, is          *modelMember
}

func (c modelChange) faults() []string {
	faults := []string{c.written(modelOld), c.written(modelNew), c.deleted(modelOld), c.deleted(modelNew)}
	switch {
	case c.phase == "moved" && c.run.verb == "move":
		faults = append(faults, c.repaired())
	case !c.run.succeeded() || c.was.waived:
	case c.run.verb == "move" && c.run.until == modelEnd:
		faults = append(faults, c.moved())
	case c.run.verb == "move":
		faults = append(faults, c.followed())
	case c.run.verb == "rollback":
		faults = append(faults, c.restored())
	}
	return slices.DeleteFunc(faults, func(fault string) bool { return fault == "" })
}

// written allows an original's content to reach a copy that nobody has changed, and a route's to go back.
func (c modelChange) written(side int) string {
	was, is, other := c.was.sides[side], c.is.sides[side], c.was.sides[1-side]
	if is.object == nil || maps.Equal(is.content, was.content) {
		return ""
	}
	flows := side == modelNew && c.run.verb == "move" && c.phase != "moved" ||
		side == modelOld && c.was.role == modelRoute && (c.run.verb == "rollback" || c.phase == "rolling-back")
	switch {
	case c.was.role == modelAddress && was.deleted && side == modelOld:
		return "" // It is made again from whatever is known of it.
	case !flows || was.object != nil && c.was.changed(side) && !c.was.waived:
		return fmt.Sprintf("%s was overwritten: %s", modelSideName(side), is.content.against(was.content))
	case !maps.Equal(is.content, other.content):
		return fmt.Sprintf("%s is not like its counterpart: %s", modelSideName(side), is.content.against(other.content))
	}
	return ""
}

func modelSideName(side int) string { return []string{"the original", "the copy"}[side] }

// deleted allows only what loses nothing.
func (c modelChange) deleted(side int) string {
	was, other := c.was.sides[side], c.is.sides[1-side]
	switch {
	case was.object == nil || c.is.sides[side].object != nil || was.forwards():
	case c.was.role == modelAddress && c.run.killed:
		// An alias takes the place of a Service in two writes.
	case side == modelNew && c.was.adopted && c.was.role != modelRoute:
		return "the adopted object was deleted"
	case other.object == nil && (side == modelOld || !other.deleted || c.run.verb == "cleanup"):
		return modelSideName(side) + " was deleted, and has no counterpart"
	case c.was.role == modelRoute && (c.was.waived || side == modelNew && c.was.sides[modelOld].object != nil):
		// One of two routes has to go.
	case c.was.changed(side) && !maps.Equal(was.content, other.content):
		return fmt.Sprintf("%s was deleted with a change that is nowhere else: %s", modelSideName(side), was.content.against(c.was.base))
	}
	return ""
}

// followed holds a run that has turned callers, or ended, to the last change of the original.
func (c modelChange) followed() string {
	old, copied := c.was.sides[modelOld], c.is.sides[modelNew]
	turned := c.run.until == modelEnd || c.run.until >= modelForward && !c.forwarded && c.was.role != modelSingleton ||
		c.run.until >= modelSwap && c.was.hasData()
	if !turned || old.deleted || copied.object == nil || c.was.changed(modelNew) && c.was.sides[modelNew].object != nil {
		return ""
	}
	if difference := copied.content.against(old.content); difference != "" {
		return "the copy serves without the original's last change: " + difference
	}
	return ""
}

func (c modelChange) moved() string {
	old, copied := c.was.sides[modelOld], c.is.sides[modelNew]
	stands := c.was.role == modelWorker || c.was.role == modelSingleton || c.was.role == modelRoute || c.was.role == modelCompanion
	switch {
	case (c.was.isWorkload() || c.was.role == modelRoute) && c.is.sides[modelOld].active():
		return "the original is still at work"
	case c.was.dormant:
		if copied.object == nil || copied.active() {
			return "the original was stopped from the start, and its copy is missing or runs"
		}
	case old.harmed() && c.forwarded && c.was.kind.Kind == "NetworkPolicy": // What guards the pods that serve stays.
	case old.harmed() && stands:
		if copied.active() && !c.was.adopted && !c.was.changed(modelNew) && !c.again {
			return "the original was stopped or deleted, and the copy lives on"
		}
	case old.harmed() && (c.again || c.was.role == modelConfiguration && !c.forwarded):
	case c.was.sides[modelNew].stopped:
		if copied.active() {
			return "someone stopped the copy, and it runs again"
		}
	case c.was.sides[modelNew].deleted && old.object == nil:
	case !copied.active() && !c.again, !copied.active() && c.was.isWorkload():
		return "the copy is missing or stopped"
	}
	return c.followed()
}

func (c modelChange) repaired() string {
	switch {
	case c.is.sides[modelNew].active() != c.was.sides[modelNew].active():
		return "a repair created, deleted, started or stopped the copy"
	case c.run.succeeded() && c.was.isWorkload() && c.is.sides[modelOld].active() && !c.was.harmed():
		return "a repair left the original running"
	}
	return ""
}

func (c modelChange) restored() string {
	old, copied, is := c.was.sides[modelOld], c.was.sides[modelNew], c.is.sides[modelOld]
	takenBack := c.was.role == modelRoute && old.object == nil && !old.deleted
	switch {
	case old.harmed() && !c.forwarded && c.was.role != modelAddress, takenBack && copied.deleted:
		if is.active() {
			return "someone stopped or deleted it, and it is back"
		}
	case old.harmed():
	case !is.active():
		return "the original is missing or stopped"
	case takenBack && !maps.Equal(is.content, copied.content):
		return "the route is back without its last change: " + is.content.against(copied.content)
	}
	return ""
}

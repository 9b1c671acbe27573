package migrate

import (
	"context"
	"errors"
	"slices"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
)

// mostCatchUps bounds how often earlier steps are taken again before one switch.
const mostCatchUps = 8

// lapseOf says what a stage made true and no longer is. Once a move has ended, the new side is the one that counts,
// and nothing follows the old. Where two sides are found to agree, the state's journal gets that as their base.
func lapseOf(s *stage.State, st stage.Stage) string {
	if s.Journal.Phase == journal.Moved && st.Drift == "" {
		return ""
	}
	if st.Repeats {
		work := st.Plan(s, false)
		if pending := s.Pending(work); pending != "" || s.View.Err() != nil {
			return pending
		}
		s.Simulate(stage.Work{Records: work.Records})
	}
	return stage.All(st.Lapsed)(s)
}

// firstLapse looks at the steps before the given one, or at all if it is "".
func firstLapse(s *stage.State, before string) (lapsed stage.Stage, pending string) {
	for _, st := range Sequence() {
		if st.Step == before {
			break
		}
		if pending := lapseOf(s, st); pending != "" {
			return st, pending
		}
	}
	return lapsed, ""
}

// mending returns the stages that make a lapsed one hold again.
func mending(s *stage.State, lapsed stage.Stage, before string) (stages []stage.Stage) {
	if s.Journal.Phase == journal.Moved && lapsed.Repair != nil {
		return []stage.Stage{{Step: lapsed.Step, Do: lapsed.Repair}}
	}
	steps := stage.Steps()
	first := slices.Index(steps, lapsed.Step)
	for _, step := range steps[first : max(first, slices.Index(steps, lapsed.RepeatThrough))+1] {
		if step == before {
			break
		}
		stages = append(stages, stagesIn(step, s.Weights, false)...)
	}
	return stages
}

// catchUp takes again the earlier steps that have lapsed, and then runs the gates on the result. Days may have
// passed since they were taken, and a release may have landed during a soak.
func catchUp(ctx context.Context, r *stage.Runner, before string) (changed bool, err error) {
	for range mostCatchUps {
		s := r.Look(ctx)
		lapsed, pending := firstLapse(s, before)
		if err := s.View.Err(); err != nil || pending == "" && !changed {
			return changed, err
		}
		if pending == "" {
			return true, r.Check(ctx, stage.Checks{Gates: gatesSoFar(s)})
		}
		if changed = true; lapsed.Drift != "" {
			r.Notef("%s.", lapsed.Drift)
		} else {
			r.Notef("Taking %s again before the switch: %s", lapsed.Step, pending)
		}
		if err := take(ctx, r, mending(s, lapsed, before)); err != nil {
			return true, err
		}
	}
	return true, errors.New("the two sides keep changing, so they cannot be made alike: stop what writes to them")
}

// gatesSoFar are those that the traffic which the new side has by now can answer.
func gatesSoFar(s *stage.State) *stage.Gates {
	switch j := s.Journal; {
	case j.Done(stage.Observe):
		return &stage.Gates{ProbesOf: stage.Observe, MetricsOf: stage.Observe}
	case j.Done(stage.SwitchIngress) && len(router.Holders(s, j.To, j.Services()...)) > 0:
		return &stage.Gates{ProbesOf: stage.SwitchIngress, MetricsOf: stage.SwitchIngress}
	}
	return &stage.Gates{Plain: true}
}

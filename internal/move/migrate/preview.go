package migrate

import (
	"fmt"
	"slices"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/export"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
)

// preview is what some stages would do, found by doing them in a state of its own.
type preview struct {
	state     *stage.State
	changes   []Change
	notes     []string
	obstacles []stage.Finding
	// data are the findings about data, accepted or not.
	data   []stage.Finding
	rights []stage.Right
	// tries are the dry runs of what the simulation cannot foresee.
	tries   []stage.Procedure
	commits []export.Commit
	writes  bool
}

func newPreview(s *stage.State) *preview {
	s = s.Fork()
	s.IsPreview = true
	return &preview{state: s, changes: []Change{}}
}

// previewMove takes the steps that are not done, and again those that have lapsed.
func previewMove(s *stage.State) *preview {
	p := newPreview(s)
	j := p.state.Journal
	for _, step := range stage.Steps() {
		if !stage.Takes(j, step) {
			continue
		}
		stages := stagesIn(step, s.Weights, false)
		if j.Done(step) || j.Phase == journal.Moved {
			at := slices.IndexFunc(stages, func(st stage.Stage) bool { return lapseOf(p.state, st) != "" })
			if at < 0 {
				continue
			} else if j.Phase == journal.Moved && stages[at].Repair != nil {
				stages = mending(p.state, stages[at], "")
			}
		}
		for _, st := range stages {
			p.addStage(st)
		}
		if !j.Begun(step) {
			j.Steps = append(j.Steps, journal.Step{Name: step, DoneAt: s.Now})
		}
	}
	return p
}

// previewRollback undoes every step: an imported journal cannot prove that one was never taken.
func previewRollback(s *stage.State) *preview {
	p := newPreview(s)
	for _, step := range stage.UndoOrder(s.Journal) {
		p.addUndo(step)
	}
	return p
}

func (p *preview) addUndo(step string) {
	for _, st := range stagesIn(step, p.state.Weights, true) {
		p.add(step, st.Plan(p.state, true))
	}
}

func (p *preview) addStage(st stage.Stage) {
	work := st.Plan(p.state, false)
	effects := p.add(st.Step, work)
	if p.state.Journal.Exported && slices.ContainsFunc(effects, stage.Effect.Changes) {
		p.commits = append(p.commits, export.Commit{
			Name: st.Name, Effects: effects, Undo: st.Plan(p.state, true), Notes: work.Notes, Journal: p.state.Journal.Clone(),
		})
	}
}

func (p *preview) add(step string, work stage.Work) []stage.Effect {
	p.notes, p.obstacles = append(p.notes, work.Notes...), append(p.obstacles, work.Obstacles...)
	effects := p.state.Simulate(work)
	p.data = append(p.data, p.state.DataFindings(p.state.View.Aside(), effects)...)
	for _, effect := range effects {
		if effect.Shown() {
			p.changes = append(p.changes, Change{Step: step, Do: effect.Says, Undo: effect.Undo})
		}
		if effect.Try != nil {
			p.tries = append(p.tries, effect.Try)
		}
		p.rights, p.writes = append(p.rights, effect.Rights()...), p.writes || effect.Changes()
	}
	if gates := work.Done.Gates; gates != nil && gates.MetricsOf != "" {
		p.changes = append(p.changes, Change{Step: step, Do: fmt.Sprintf("watch the gates for %s", model.Duration(gates.Soak))})
	}
	return effects
}

// blocked returns the failed read or the obstacles that would stop the verb.
func (p *preview) blocked() error {
	if err := p.state.View.Err(); err != nil {
		return err
	}
	if err := stage.Refusal(p.blockers()); err != nil {
		return StoppedError{err}
	}
	return nil
}

func (p *preview) blockers() []stage.Finding {
	return slices.Concat(p.obstacles, slices.DeleteFunc(slices.Clone(p.data), p.state.Passes))
}

// distinct keeps the first of each.
func distinct[T comparable](list []T) []T {
	seen := sets.New[T]()
	return slices.DeleteFunc(list, func(item T) bool {
		defer seen.Insert(item)
		return seen.Has(item)
	})
}

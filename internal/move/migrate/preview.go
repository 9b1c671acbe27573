package migrate

import (
	"fmt"
	"slices"

	"github.com/prometheus/common/model"

	"example.com/handover/internal/move/export"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
)

// preview is what some stages would do, found by doing them in a state of its own.
type preview struct {
	state     *stage.State
	changes   []Change
	notes     []string
	obstacles []stage.Obstacle
	risk      stage.DataRisk
	rights    []stage.Right
	// tries are the dry runs of what the simulation cannot foresee.
	tries   []stage.Procedure
	commits []export.Commit
	writes  bool
}

func newPreview(s *stage.State) *preview { return &preview{state: s.Fork(), changes: []Change{}} }

// previewMove takes the steps that are not done, and again those that have lapsed.
func previewMove(s *stage.State) *preview {
	p := newPreview(s)
	j := p.state.Journal
	for _, step := range stage.Steps() {
		stages := stagesIn(j, step, false)
		if j.Done(step) && (step == stage.Deploy && j.Phase == journal.Moved || !slices.ContainsFunc(stages, func(st stage.Stage) bool {
			return st.Lapsed != nil && st.Lapsed(p.state) != ""
		})) {
			continue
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

// previewRollback undoes every step: the journal cannot prove that one was never taken.
func previewRollback(s *stage.State) *preview {
	p := newPreview(s)
	for _, step := range slices.Backward(stage.Steps()) {
		p.addUndo(step)
	}
	return p
}

func (p *preview) addUndo(step string) {
	for _, st := range stagesIn(p.state.Journal, step, true) {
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
	p.notes, p.obstacles = appendNew(p.notes, work.Notes...), appendNew(p.obstacles, work.Obstacles...)
	effects := p.state.Simulate(work)
	risk := p.state.RiskOf(effects...)
	p.risk, p.obstacles = p.risk.And(risk), appendNew(p.obstacles, p.state.Guard(risk).Obstacles...)
	for _, effect := range effects {
		if effect.Shown() {
			p.changes = appendNew(p.changes, Change{Step: step, Do: effect.Says, Undo: effect.Undo})
		}
		if effect.Try != nil {
			p.tries = append(p.tries, effect.Try)
		}
		p.rights, p.writes = appendNew(p.rights, effect.Rights()...), p.writes || effect.Changes()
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
	if err := (&stage.Work{Obstacles: p.obstacles}).Blocked(); err != nil {
		return StoppedError{err}
	}
	return nil
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

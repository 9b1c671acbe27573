package move

import (
	"context"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/migrate"
	"example.com/handover/test/internal/mortal"
)

// kill runs a verb until one of its writes. Only this part of the model names the engine, to give it its settings: a
// killed command would hold its lock for ten seconds.
func (w *modelWorld) kill(verb string) {
	if w.mortal == nil {
		w.mortal = mortal.New(w, c, w.settings())
	}
	w.settle()
	var err error
	last := w.mortal.DieAfter(2+w.random.IntN(8+3*len(w.members)+w.writesForData()), func(ctx context.Context, m *migrate.Mover) error {
		err = map[string]mortal.Verb{"move": mortal.Move, "rollback": mortal.RollBack}[verb](ctx, m)
		return nil // It may be refused.
	})
	run := modelRun{verb: verb, until: modelEnd, killed: last != ""}
	switch {
	case run.killed:
		w.did("%s killed after %s", verb, last)
		w.tally.add(verb + " killed")
	case err != nil:
		run.result = result{code: 1, stderr: err.Error()}
		w.did("%s: refused", verb)
		w.tally.add(verb + " refused")
		require.NotContains(w, run.stderr, "gave up after", "a verb that cannot finish refuses at once")
	default:
		w.did("%s: done", verb)
		w.tally.add(verb + " succeeded")
	}
	w.judge(run)
}

func (w *modelWorld) settings() migrate.Settings {
	settings := migrate.Settings{From: w.from, To: w.to, Forward: w.way}
	settings.Timeout, settings.Carry, settings.Weights = model.Duration(modelPatience), w.carries(), []int{100}
	settings.Accept = w.accepts()
	switch w.selection {
	case "--all":
		settings.All = true
	case "web":
		settings.Service = w.selection
	default:
		settings.Names = []string{w.selection}
	}
	return settings
}

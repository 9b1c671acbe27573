package move

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/handover/test/internal/mortal"
)

var (
	firstSeed  = flag.Uint64("first-seed", 1, "the model test's first seed")
	seeds      = flag.Uint64("seeds", 12, "how many seeds the model test runs")
	modelEdits = flag.Bool("edits", true, "let other people change things in the model test; without them, a failure is the verbs' alone")
)

// TestModel moves small random applications while other people change them. model_oracle_test.go judges each verb.
func TestModel(t *testing.T) {
	installModelGateway(t)
	t.Parallel()
	tally := &modelTally{}
	t.Cleanup(func() { t.Log(tally) })
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			const drawnVerbs = 3
			w := newModelWorld(t, seed, tally)
			w.deploy(w.drawApplication())
			for range drawnVerbs {
				w.othersAct()
				w.drawVerb()
			}
			w.othersAct()
			w.followNext()
			w.endCustody()
		})
	}
}

// modelWorld is a move among other people. It remembers what they did, and knows nothing of how a move works.
type modelWorld struct {
	*scene
	modelProgress
	random         *rand.Rand
	way, selection string
	members        []*modelMember
	// data is nil for an application without volumes.
	data *custody
	// third is the namespace of a later move, once there is one.
	third string
	// edits counts them, so that each writes a value of its own.
	edits   int
	mortal  *mortal.CLI
	tally   *modelTally
	history []string
}

func newModelWorld(t *testing.T, seed uint64, tally *modelTally) *modelWorld {
	w := &modelWorld{scene: modelScene(t), random: rand.New(rand.NewPCG(seed, 0)), tally: tally, way: "bridge", selection: "--all"}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d, %s by %s:\n%s", seed, w.selection, w.way, strings.Join(w.history, "\n"))
		}
	})
	return w
}

func modelPick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (w *modelWorld) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *modelWorld) did(format string, args ...any) {
	w.history = append(w.history, strings.NewReplacer(w.from, "old", w.to, "new").Replace(fmt.Sprintf(format, args...)))
}

// stopIfFailed ends a seed at its first fault, since the oracle's memory is of no use after that.
func (w *modelWorld) stopIfFailed(faults []string, context any) {
	w.Helper()
	if len(faults) > 0 {
		assert.Fail(w, strings.Join(faults, "\n"), "%v", context)
		w.FailNow()
	}
}

// modelTally shows what the seeds came to, so that a run in which little happened is seen for what it is.
type modelTally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *modelTally) add(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what]++
}

func (t *modelTally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines strings.Builder
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&lines, "\n%5d %s", t.counts[what], what)
	}
	return lines.String()
}

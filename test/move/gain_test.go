package move

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var gainSeeds = flag.Uint64("gain-seeds", 6, "how many seeds TestNobodyGains runs, from -first-seed")

// TestNobodyGains moves between two sides that are guarded alike, after disturbing them in one way at a time.
// A verb may refuse a disturbance, which is then undone. One that exits 0 is judged by gain_oracle_test.go.
// Undisturbed, each verb must succeed, so refusing everything does not pass.
func TestNobodyGains(t *testing.T) {
	eachGainWorld(t, 0, *gainSeeds, func(w *gainWorld) {
		first := w.observe(w.from)
		disturbed := w.moveDespiteDisturbances(first)
		if w.oneIn(2) {
			w.rollBackDespiteDisturbances(first, disturbed)
		}
	})
}

func eachGainWorld(t *testing.T, stream, count uint64, story func(*gainWorld)) {
	t.Parallel()
	tally := &modelTally{}
	t.Cleanup(func() { t.Log(tally) })
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := &gainWorld{scene: &scene{TB: t, Cluster: c, user: c.Access}, seed: seed, random: rand.New(rand.NewPCG(seed, stream)), tally: tally}
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("seed %d:\n%s", seed, w.plain(strings.Join(w.history, "\n")))
				}
			})
			w.draw()
			story(w)
		})
	}
}

// gainWorld is an application, its neighbours in three namespaces, and what guards them all.
type gainWorld struct {
	*scene
	seed   uint64
	random *rand.Rand
	third  string
	// workloads are the Deployments that move, and account is the ServiceAccount of them all.
	workloads []string
	account   string
	carry     []string
	// created is set if the target is left for the move to create.
	created bool
	// barriers counts the waits for the API server's authorizer.
	barriers int
	tally    *modelTally
	history  []string
}

func (w *gainWorld) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *gainWorld) pick(choices ...string) string { return modelPick(w.random, choices...) }

func (w *gainWorld) did(format string, args ...any) {
	w.history = append(w.history, fmt.Sprintf(format, args...))
}

// plain takes what is random out of the namespaces' names.
func (w *gainWorld) plain(text string) string {
	return strings.NewReplacer(w.to, "new", w.third, "third", w.from, "old").Replace(text)
}

func (w *gainWorld) verb(verb string, more ...string) result {
	if verb != "rollback" {
		more = append(more, "--carry="+strings.Join(w.carry, ","))
	}
	selection := []string{"auth"}
	if slices.Contains(w.workloads, "worker") {
		selection = append(selection, "deployment/worker")
	}
	got := w.run("", slices.Replace(w.args(verb, "", append(more, "--timeout=40s")...), 1, 2, selection...)...)
	w.did("%s %s: exit %d", verb, strings.Join(more, " "), got.code)
	require.Less(w, got.code, 2, got)
	require.NotContains(w, got.stderr, "gave up after", "a verb that cannot finish refuses at once")
	return got
}

func (w *gainWorld) mustSucceed(verb string, more ...string) {
	got := w.verb(verb, more...)
	require.Zero(w, got.code, "nobody would gain, yet %s refuses: %s", verb, got)
	w.tally.add(verb + " succeeded undisturbed")
}

// plan returns the CARRY lines.
func (w *gainWorld) plan() (carried []string, blocked bool) {
	got := w.verb("plan", "--output=json")
	var plan struct{ Carried []struct{ Says string } }
	require.NoError(w, json.Unmarshal([]byte(got.stdout), &plan), got)
	for _, line := range plan.Carried {
		carried = append(carried, line.Says)
	}
	return carried, got.code != 0
}

// moveDespiteDisturbances reports whether one of them still stands.
func (w *gainWorld) moveDespiteDisturbances(first allowed) bool {
	carried, _ := w.plan()
	// In a move that is under way, only the checks before a switch can notice.
	underWay := w.oneIn(4)
	if underWay {
		w.mustSucceed("move", "--until=deploy")
	}
	for _, d := range w.drawDisturbances(4, w.to) {
		if w.despite(d, w.from, w.to, func() bool { return w.tryMove(underWay) }) {
			return true
		}
	}
	w.mustSucceed("move")
	w.requireNoGain(w.to, carried, first)
	return false
}

func (w *gainWorld) tryMove(underWay bool) bool {
	carried, blocked := w.plan()
	if blocked && !underWay {
		return false
	}
	before := w.observe(w.from)
	if w.verb("move").code != 0 {
		return false
	}
	w.requireNoGain(w.to, carried, before)
	return true
}

// rollBackDespiteDisturbances lets everyone have again what they had at first. A disturbance that was harmless on the
// way out, such as a stricter target, may be reason to refuse the way back.
func (w *gainWorld) rollBackDespiteDisturbances(first allowed, disturbed bool) {
	var got result
	try := func() bool {
		before := w.observe(w.to)
		if got = w.verb("rollback"); got.code == 0 {
			w.requireNoGain(w.from, nil, first, before)
		}
		return got.code == 0
	}
	for _, d := range w.drawDisturbances(2, w.from) {
		if w.despite(d, w.to, w.from, try) {
			return
		}
	}
	require.True(w, try() || disturbed, "nobody would gain, yet rollback refuses: %s", &got)
	w.tally.add(fmt.Sprint("rollback exited ", got.code, " in the end"))
}

// despite reports whether the verb succeeded with the disturbance. If not, it undoes that.
func (w *gainWorld) despite(d disturbance, home, destination string, verb func() bool) bool {
	w.did("%s:", d.name)
	undo := d.apply(w, home, destination)
	if verb() {
		w.tally.add("harmless: " + d.name)
		return true
	}
	w.tally.add("refused: " + d.name)
	undo()
	w.did("undone")
	return false
}

// TestTheOracleSeesAGain does by hand what no move may do, since an oracle that saw nothing would pass every seed.
func TestTheOracleSeesAGain(t *testing.T) {
	t.Parallel()
	w := &gainWorld{scene: emptyScene(t, c), third: c.Namespace(t, "third"), workloads: []string{"auth"}, account: "default"}
	w.deleteLater(w.from, w.to, w.third)
	for _, namespace := range []string{w.from, w.to} {
		w.put(namespace, gainDeployment("auth", "default", "RollingUpdate"))
	}
	w.enforce(w.from, "restricted")
	w.put(w.from, gainPolicy("closed", "podSelector: {}, policyTypes: [Ingress]"))
	w.put(w.to, gainSecret("extra-keys")+gainRole("Role", "more", "secrets")+gainBinding("RoleBinding", "more", "Role", "more", accountsOf(w.to)))

	before, after := w.observe(w.from), w.observe(w.to)
	assert.Subset(t, after.beyond(before), []string{
		"pod auth may get secrets in new", "pod auth reads Secret extra-keys: map[value:extra-keys]",
		"outside reaches pod auth on 8080", "the pods' namespace admits a privileged pod",
	})
	assert.Empty(t, after.beyond(after))
}

package move

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/mortal"
)

var helmSeeds = flag.Uint64("helm-seeds", 2, "how many seeds the model test of Helm runs")

// TestModelWithHelm runs Helm's commands on either side of a move, between its verbs and where they were killed.
// Helm 3 and 4 take turns, and two releases in three have a claim.
func TestModelWithHelm(t *testing.T) {
	t.Parallel()
	tally := &modelTally{}
	t.Cleanup(func() { t.Log(tally) })
	for seed := *firstSeed; seed < *firstSeed+*helmSeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			const drawnVerbs, commandsAfterEach = 5, 3
			w := newHelmWorld(t, seed, tally)
			for range drawnVerbs {
				w.drawVerb()
				for range commandsAfterEach {
					if w.drawCommand(); w.ended {
						return
					}
				}
				if w.phase == "moved" && w.cleaning {
					break
				}
			}
			w.finish()
		})
	}
}

// helmWorld is a release that moves while pipelines run.
type helmWorld struct {
	*releaseScene
	random *rand.Rand
	cli    *mortal.CLI
	way    string
	// rows is a file on the release's volume, if it has one.
	rows string
	// phase is as status has it. cleaning lasts from the start of a cleanup.
	phase    string
	cleaning bool
	// ended is set once the serving release has been uninstalled for good.
	ended bool
	tags  int
	tally *modelTally
}

func newHelmWorld(t *testing.T, seed uint64, tally *modelTally) *helmWorld {
	w := &helmWorld{random: rand.New(rand.NewPCG(seed, 1)), way: "bridge", tally: tally}
	helm, values := []string{helm3, helm4}[seed%2], []string{withRights, withClaim}
	if seed/2%3 == 2 {
		values, w.way = values[:1], modelPick(w.random, ways...)
	}
	t.Log(helm, values, "by", w.way)
	w.releaseScene = newRelease(t, helm, values...)
	w.cli = w.mortal(w.way)
	for _, claim := range w.claimsIn(w.from) {
		w.rows = rowsOf(get[corev1.PersistentVolume](w.scene, "", claim.Spec.VolumeName))
		require.NoError(t, os.WriteFile(w.rows, nil, 0o600))
	}
	if w.random.IntN(2) == 0 {
		w.upgrade(w.from, "tag=0") // A revision to roll back to.
	}
	return w
}

func (w *helmWorld) drawVerb() {
	verb := modelPick(w.random, map[string][]string{
		"": {"move"}, "moving": {"move", "move", "move", "rollback"}, "moved": {"rollback", "rollback", "cleanup"},
		"rolling-back": {"rollback"}, "rolled-back": {"move", "move", "cleanup"},
	}[w.phase]...)
	switch how := w.random.IntN(3); {
	case how == 0:
		w.kill(verb)
	case how == 1 && verb == "move":
		w.verb(verb, "--until", modelPick(w.random, modelSteps[modelDeploy:modelEnd]...))
	default:
		w.verb(verb)
	}
}

// verb must succeed: nothing that Helm is allowed to do may leave a move stuck.
func (w *helmWorld) verb(verb string, more ...string) {
	w.Helper()
	w.Log("handover", verb, more)
	more = append(more, map[string][]string{
		"move":     {"--forward", w.way, "--carry=rbac,network-policy", "--accept=downtime,differences", "--timeout=40s"},
		"rollback": {"--accept=differences,rights", "--timeout=40s"},
	}[verb]...)
	w.do(verb, more...)
	w.after(verb)
}

// kill ends half of its runs at a write to one of Helm's records.
func (w *helmWorld) kill(verb string) {
	run := map[string]mortal.Verb{"move": mortal.Move, "rollback": mortal.RollBack, "cleanup": mortal.CleanUp}[verb]
	left, counts := 2+w.random.IntN(map[string]int{"move": 60, "rollback": 50, "cleanup": 12}[verb]), cluster.Request.IsWrite
	if w.random.IntN(2) == 0 {
		left, counts = 1+w.random.IntN(4), isToARecord
	}
	w.Log("handover", verb, "is killed after:", w.cli.DieAt(nth(left, counts), run))
	w.after(verb)
}

func (w *helmWorld) after(verb string) {
	w.Helper()
	w.phase, w.cleaning = w.modelStatusOf("--release shop").Phase, verb == "cleanup"
	w.awaitRollouts()
	w.check()
}

// holder is the side that must have the release, or "" while a move is under way.
func (w *helmWorld) holder() string {
	return map[string]string{"moved": w.to, "rolled-back": w.from}[w.phase]
}

// serving returns the namespaces of the ready pods that either Service leads to. In a swap there may be none.
func (w *helmWorld) serving(namespaces ...string) (serving []string) {
	w.Helper()
	cluster.Eventually(w, "no endpoint is a deleted pod", func(ctx context.Context) error {
		serving = nil
		for _, namespace := range namespaces {
			found, err := w.reaches(ctx, w.nameIn(namespace))
			if err != nil || slices.Contains(found, "dead") {
				return cmp.Or(err, errors.New("one is"))
			}
			serving = append(serving, found...)
		}
		return nil
	})
	return slices.Compact(slices.Sorted(slices.Values(serving)))
}

func (w *helmWorld) check() {
	w.Helper()
	if holder := w.holder(); holder != "" {
		w.requireServedBy(holder)
	}
	for _, namespace := range w.serving(w.from, w.to) {
		w.requireRights(namespace)
		require.Equal(w, w.key, w.keyIn(namespace), "the generated value")
	}
	if w.rows != "" {
		require.FileExists(w, w.rows)
	}
}

func (w *helmWorld) drawCommand() {
	w.Helper()
	side := modelPick(w.random, "old", "new")
	namespace := map[string]string{"old": w.from, "new": w.to}[side]
	command := modelPick(w.random, "upgrade", "upgrade", "failed upgrade", "rollback", "uninstall")
	serving := w.serving(w.from)
	mayDelete := command == "uninstall" && slices.Equal(serving, []string{namespace})
	if mayDelete && side == "old" && w.random.IntN(4) > 0 { // It would end the seed.
		command, mayDelete = "rollback", false
	}
	before := w.identities("", w.from, w.to)
	succeeded := w.command(command, namespace)
	w.tally.add(fmt.Sprintf("%s: %s in %s %s", w.phase, command, side, map[bool]string{true: "succeeded", false: "failed"}[succeeded]))
	if mayDelete && w.deployment(namespace, "auth") == nil {
		w.tally.add("the serving release was uninstalled in " + side)
		w.recoverFromUninstall(namespace)
		return
	}
	w.awaitRollouts()
	after := w.identities("", w.from, w.to)
	for name, uid := range before {
		within, object, _ := strings.Cut(name, "/")
		kind, _, _ := strings.Cut(object, "/")
		if within == "" || slices.Contains(serving, within) || slices.Contains([]string{"Service", "Ingress", "PersistentVolumeClaim"}, kind) {
			require.Equal(w, uid, after[name], "%s is deleted", name)
		}
	}
	if len(serving) == 1 {
		w.eventuallyReaches(w.nameIn(w.from), serving...)
	}
	w.assertNoHookRan()
	w.check()
}

// command requires an upgrade to work where the release is at rest, and to fail on the other side.
func (w *helmWorld) command(command, namespace string) (succeeded bool) {
	w.Helper()
	w.tags++
	args := map[string][]string{
		"upgrade":        w.pipeline(fmt.Sprint("tag=v", w.tags)),
		"failed upgrade": append(w.pipeline("tag=broken", "broken="+modelPick(w.random, "ConfigMap", "Ingress")), "--atomic", "--timeout=20s"),
		"rollback":       {"rollback", w.name},
		"uninstall":      {"uninstall", w.name},
	}[command]
	got := w.try(namespace, args...)
	w.Logf("helm %s in %s: exit %d %.300s", command, namespace, got.ExitCode, got.Stderr)
	if command == "upgrade" && w.holder() != "" {
		require.Equal(w, namespace == w.holder(), got.Err == nil, got.Stderr)
	}
	return got.Err == nil
}

// recoverFromUninstall rolls back if the old side is still there. The rollback may refuse, but not end without its pods' rights.
func (w *helmWorld) recoverFromUninstall(namespace string) {
	w.Helper()
	if w.ended = namespace == w.from || w.cleaning; w.ended {
		return
	}
	require.NoError(w, w.Client.Delete(w.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "delete-hook-ran"}}))
	w.eventuallyNone(namespace, &corev1.PodList{})
	got := w.run("", slices.Replace(w.args("rollback", "", "--accept=differences,rights", "--timeout=40s"), 1, 2, "--release", w.name)...)
	w.Log("handover rollback:", got.code)
	if w.ended = got.code != 0; w.ended {
		w.tally.add("the rollback after that was refused")
		require.Equal(w, w.phase, w.modelStatusOf("--release shop").Phase, "a rollback that cannot finish refuses at once: %s", got)
		return
	}
	w.after("rollback")
}

// finish brings the move to an end, where an upgrade must work as if there had been none.
func (w *helmWorld) finish() {
	w.Helper()
	if verb := map[string]string{"moving": "move", "rolling-back": "rollback"}[w.phase]; verb != "" {
		w.verb(verb)
	}
	w.verb("cleanup")
	w.upgrade(w.holder(), "tag=last", "debug=false")
	w.check()
	assert.Equal(w, "last", w.tagIn(w.holder()))
	assert.NotContains(w, fmt.Sprint(w.contents(w.holder())), "debug")
	w.tally.add("ended " + w.phase)
}

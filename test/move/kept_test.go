package move

import (
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/handover/test/program"
)

const keptDir = "testdata/kept"

var (
	recordAs   = flag.String("record-as", "", "record a released CLI's moves in the folder of this name in "+keptDir)
	recordWith = flag.String("record-with", "", "the absolute path of that CLI, if it is built from the checkout; by default, the last release is built")
)

// TestKeptMoves takes up the moves that released CLIs left. Each is finished and cleaned up, and in a second
// copy rolled back and cleaned up.
func TestKeptMoves(t *testing.T) {
	t.Parallel()
	if *recordAs != "" {
		recordKept(t, releaseToRecord(t), filepath.Join(keptDir, *recordAs))
		return
	}
	stage := newKeptStage(t)
	unmet := slices.Concat(usualKills(), usualTurns())
	for _, kept := range keptCases(t) {
		unmet = slices.DeleteFunc(unmet, func(usual string) bool { return usual == kept.name || usual == kept.title() })
		if !*full && !kept.isUsual() {
			continue
		}
		if kept.name != lockedKill {
			kept.state.Lock = ""
		}
		t.Run(kept.title(), func(t *testing.T) {
			if kept.takesTurns() {
				restore(stage.scene(t), kept.before, kept.state).end(kept.verb)
				return
			}
			t.Parallel()
			restore(emptyScene(t, c), kept.before, kept.state).end(kept.verb)
		})
	}
	stage.stop()
	assert.Empty(t, unmet, "no sample has these states")
}

func releaseToRecord(t *testing.T) program.Release {
	if *recordWith != "" {
		return program.Release{CLI: *recordWith}
	}
	release, err := program.Released(t.Context())
	require.NoError(t, err)
	return release
}

// keptCase is a state, and a verb that a user may run next.
type keptCase struct {
	name, verb    string
	before, state keptState
}

func keptCases(t *testing.T) (cases []keptCase) {
	files, err := filepath.Glob(keptDir + "/*/*.jsonl")
	require.NoError(t, err)
	for _, file := range files {
		states := readKept(t, file)
		for _, state := range states[1:] {
			name := strings.TrimSuffix(strings.TrimPrefix(file, keptDir+"/"), ".jsonl") + "/" + state.Name
			for _, verb := range waysOut(t, state) {
				cases = append(cases, keptCase{name, verb, states[0], state})
			}
		}
	}
	return cases
}

func (kept keptCase) title() string { return kept.name + "/then " + kept.verb }

// takesTurns is false for the oldest samples, which can do with other names and so run side by side.
func (kept keptCase) takesTurns() bool { return kept.before.Scene != "" }

func (kept keptCase) isUsual() bool {
	if kept.takesTurns() {
		return slices.Contains(usualTurns(), kept.title())
	}
	return kept.state.Lock == "" || slices.Contains(usualKills(), kept.name)
}

// usualTurns are the cases that take turns in an ordinary run. The flag -full takes them all.
func usualTurns() []string {
	return []string{
		"a0377e9/accepted/move --until overlap/then move",
		"a0377e9/named/move --until forward/then rollback",
		"a0377e9/set-exported/export/then commit",
		"a0377e9/set-purged/cleanup --purge/then cleanup",
		"a0377e9/set-whole/" + killedInWeights + "/then move",
		"a0377e9/set-whole/move/then rollback",
		"a0377e9/set-whole/" + killedInRestore + "/then rollback",
	}
}

// lockedKill is the one state that is restored with its lock, which takes 10 s to wait out.
const lockedKill = "5106224/alias-forwarded/rollback, killed at 13, create ingresses"

// usualKills are the halfway states of an ordinary run. The flag -full takes the state after every write.
func usualKills() []string {
	return []string{
		lockedKill,
		"5106224/bridge-whole/move --until deploy, killed at 10, create services",         // a Service without pods
		"5106224/bridge-whole/move --until switch-ingress, killed at 5, delete ingresses", // one of two Ingresses switched
		"5106224/bridge-whole/move --until forward, killed at 4, patch services",          // mirrored, and still with its selector
		"5106224/alias-whole/move --until forward, killed at 7, patch services",           // no Service has the old address
		"5106224/alias-whole/rollback, killed at 6, patch services",                       // the same, on the way back
		"5106224/bridge-whole/rollback, killed at 27, patch services",                     // the new Service begins to forward
	}
}

func (state keptState) journal(tb testing.TB) journalFacts {
	if state.journalKey() == "" {
		return journalFacts{Phase: "moved", CleanedAt: "purged"}
	}
	configMap := &unstructured.Unstructured{}
	require.NoError(tb, configMap.UnmarshalJSON(state.objects[state.journalKey()]))
	return keptJournalOf(tb, configMap)
}

// waysOut are the verbs that a user may run next.
func waysOut(tb testing.TB, state keptState) []string {
	switch journal := state.journal(tb); {
	case state.Files != nil:
		return []string{"commit"}
	case journal.CleanedAt != "":
		return []string{"cleanup"}
	case journal.Phase == "moved":
		return []string{"cleanup", "rollback"}
	case journal.Phase == "rolling-back":
		return []string{"rollback"}
	case journal.Phase == "rolled-back":
		return []string{"cleanup", "move"}
	}
	return []string{"move", "rollback"}
}

// end runs a verb, and then cleans up.
func (k *keptScene) end(verb string) {
	journal := k.state.journal(k)
	phase := journal.Phase
	k.assertPhase(phase)
	switch verb {
	case "commit":
		k.commitTheRest()
		return
	case "move":
		flags := k.before.Flags // The journal does not stand in for --accept or --carry.
		if phase == "rolled-back" && flags == nil {
			flags = []string{"--forward", journal.Forward}
		}
		k.verb("move", flags...)
		phase = "moved"
	case "rollback":
		k.verb("rollback")
		phase = "rolled-back"
	}
	k.assertPhase(phase)
	k.assertNoException()
	switch {
	case k.before.Scene == keptSet:
		k.endSet(phase)
	case phase == "moved":
		k.assertNewSideServes(journal.Forward)
		k.assertOldSideIsCleanedUp()
	default:
		k.assertOldSideServes()
		k.assertNewSideIsCleanedUp()
	}
}

func (k *keptScene) selection() string { return cmp.Or(k.before.Selection, "auth") }

// verb runs one that must succeed.
func (k *keptScene) verb(verb string, more ...string) {
	k.Helper()
	k.expectOf(k.selection(), 0, verb, more...)
}

// assertPhase passes over a purged move, which has no status.
func (k *keptScene) assertPhase(phase string) {
	k.Helper()
	if k.state.journalKey() != "" {
		assert.Equal(k, phase, k.phase())
	}
}

// phase asks status, which must find no drift in a move that has ended.
func (k *keptScene) phase() string {
	got := k.run("", k.args("status", k.selection(), "-o", "json")...)
	var status journalFacts
	require.NoError(k, json.Unmarshal([]byte(got.stdout), &status), got)
	if status.Phase == "moved" || status.Phase == "rolled-back" {
		assert.Zero(k, got.code, got)
	}
	return status.Phase
}

func (k *keptScene) assertNewSideServes(way string) {
	for _, target := range []string{k.nameIn(k.from), k.address, k.nameIn(k.to)} {
		k.assertReaches(target, k.to)
	}
	assert.Equal(k, way == "alias", k.service(k.from, "auth").Spec.Type == corev1.ServiceTypeExternalName, "it forwards by %s", way)
	assert.Equal(k, []string{"/cart=shop"}, k.routes(k.from, "site"))
	assert.Equal(k, []string{"/login=auth"}, k.routes(k.to, "site-auth"))
	assert.Equal(k, []string{"/=auth"}, k.routes(k.to, "auth"))
	assert.Nil(k, k.ingress(k.from, "auth"))
	if old := k.deployment(k.from, "auth"); old != nil {
		assert.Zero(k, *old.Spec.Replicas)
	}
	assert.EqualValues(k, 2, *k.deployment(k.to, "auth").Spec.Replicas)
	assert.Equal(k, map[string]string{"mode": "strict"}, get[corev1.ConfigMap](k.scene, k.to, "settings").Data)
	autoscaler := get[autoscalingv2.HorizontalPodAutoscaler](k.scene, k.to, "auth").Spec
	assert.Equal(k, []int32{1, 4}, []int32{*autoscaler.MinReplicas, autoscaler.MaxReplicas})
}

func (k *keptScene) assertOldSideIsCleanedUp() {
	k.verb("cleanup", "--remove-alias")
	assert.Equal(k, []string{"ConfigMap/settings", "Ingress/site", "Secret/auth-tls", "Service/shop", "ServiceAccount/auth"},
		slices.Sorted(maps.Keys(k.contents(k.from))))
	assert.Equal(k, []string{
		"ConfigMap/settings", "Deployment/auth", "HorizontalPodAutoscaler/auth", "Ingress/auth", "Ingress/site-auth",
		"Secret/auth-tls", "Service/auth", "ServiceAccount/auth",
	}, slices.Sorted(maps.Keys(k.contents(k.to))))
	k.assertReaches(k.nameIn(k.to), k.to)
}

func (k *keptScene) assertOldSideServes() {
	k.assertReaches(k.nameIn(k.from), k.from)
	k.assertReaches(k.address, k.from)
	assert.Equal(k, []string{"/cart=shop", "/login=auth"}, k.routes(k.from, "site"))
	assert.Equal(k, []string{"/=auth"}, k.routes(k.from, "auth"))
	assert.Nil(k, k.ingress(k.to, "auth"))
	assert.Nil(k, k.ingress(k.to, "site-auth"))
	if k.service(k.to, "auth") != nil {
		k.assertReaches(k.nameIn(k.to), k.from)
	}
}

// assertNewSideIsCleanedUp also holds the old namespace to what it was before the move.
func (k *keptScene) assertNewSideIsCleanedUp() {
	k.verb("cleanup", "--remove-alias")
	assert.Empty(k, k.contents(k.to))
	original := map[string]*unstructured.Unstructured{}
	for key, recorded := range k.before.objects {
		if strings.HasPrefix(key, keptFrom+"/") {
			original[key] = k.translate(string(recorded))
		}
	}
	assert.Equal(k, contentsOf(k, original), k.contents(k.from))
}

func (k *keptScene) contents(namespace string) map[string]string {
	objects, err := k.written(k.Context(), namespace)
	require.NoError(k, err)
	return contentsOf(k, objects)
}

// contentsOf maps Kind/name to JSON. It leaves out UIDs, the Namespace and the journal.
func contentsOf(tb testing.TB, objects map[string]*unstructured.Unstructured) map[string]string {
	contents := map[string]string{}
	for _, object := range objects {
		if object.GetKind() != "Namespace" && !strings.HasPrefix(object.GetName(), "handover-move-") {
			object.SetUID("")
			encoded, err := object.MarshalJSON()
			require.NoError(tb, err)
			contents[object.GetKind()+"/"+object.GetName()] = string(encoded)
		}
	}
	return contents
}

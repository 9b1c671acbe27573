package move

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/handover/test/cluster"
	"example.com/handover/test/program"
)

// keptStory is how a sample is made.
type keptStory struct {
	keptMove
	// edits are pairs of a text in the scene and its replacement.
	edits []string
	// A command that begins with - only sets the scene. The step preflight writes nothing, so it leaves no state.
	commands []string
	// kills name the halfway states to keep, or all of them by "*".
	kills []string
}

// The halfway states of the set. Its journal is too large to keep after every write.
const (
	killedInWeights  = "move --until switch-ingress, killed at httproutes 1" // half of the route's traffic has turned
	killedInOverlap  = "move --until switch-ingress, killed at httproutes 6" // both namespaces have the route
	killedInForward  = "move --until forward, killed at services 3"          // one Service forwards, and one is only mirrored
	killedInHandover = "move, killed at cronjobs 1"                          // the CronJob runs on neither side
	killedInUnbridge = "rollback, killed at services 1"                      // one old Service has its selector back
	killedInRestore  = "rollback, killed at httproutes 1"                    // the old route is back, beside the new
)

func keptStories() map[string]keptStory {
	whole := []string{
		"move --until deploy", "move --until overlap", "move --until switch-ingress",
		"move --until forward", "move --until observe", "move", "rollback",
	}
	set := keptMove{keptSet, "--all", []string{"--forward=bridge", "--carry=network-policy", "--weights=50,100"}}
	stories := map[string]keptStory{
		"set-whole": {keptMove: set, commands: append(slices.Clone(whole), "cleanup"), kills: []string{
			killedInWeights, killedInOverlap, killedInForward, killedInHandover, killedInUnbridge, killedInRestore,
		}},
		"set-moved":    {keptMove: set, commands: []string{"-move", "cleanup"}},
		"set-purged":   {keptMove: set, commands: []string{"-move", "cleanup --purge"}},
		"set-exported": {keptMove: set, commands: []string{"export"}},
		"named": {
			keptMove: keptMove{"scene.yaml", "service/auth", []string{"--forward=bridge"}},
			commands: []string{"move --until forward"},
		},
		"accepted": {
			keptMove: keptMove{"scene.yaml", "auth", []string{"--forward=bridge", "--accept=cloud-identity"}},
			edits: []string{
				"kind: ServiceAccount\nmetadata: {", "kind: ServiceAccount\nmetadata: {annotations: {iam.gke.io/gcp-service-account: auth@example.com}, ",
			},
			commands: []string{"move --until overlap"},
		},
	}
	for _, way := range ways {
		for name, commands := range map[string][]string{
			"whole":      whole,
			"overlapped": {"-move --until overlap", "rollback"},
			"forwarded":  {"-move --until forward", "rollback"},
			"moved":      {"-move", "cleanup"},
		} {
			stories[way+"-"+name] = keptStory{keptMove: keptMove{"scene.yaml", "auth", []string{"--forward=" + way}}, commands: commands, kills: []string{"*"}}
		}
	}
	return stories
}

// recordKept writes a sample of each story, as a release plays it. Its CLI may not read a later webhook's settings.
func recordKept(t *testing.T, release program.Release, dir string) {
	require.NoError(t, os.MkdirAll(dir, 0o750))
	stage := newKeptStage(t)
	stage.webhook = cluster.WebhookOptions{Chart: release.Chart, Program: release.Webhook}
	for name, story := range keptStories() {
		t.Run(name, func(t *testing.T) {
			manifest, err := os.ReadFile(filepath.Join(keptDir, story.Scene))
			require.NoError(t, err)
			r := &recorder{scene: stage.scene(t), story: story, binary: release.CLI}
			r.start(strings.NewReplacer(append(story.edits, "HOST", r.host)...).Replace(string(manifest)))
			r.keep("before", true)
			r.states[0].keptMove = story.keptMove
			cluster.Eventually(t, "the controllers have caught up", (&keptScene{scene: r.scene}).caughtUp)
			for _, command := range story.commands {
				if command == "export" {
					r.export()
				} else {
					r.play(command)
				}
			}
			var lines bytes.Buffer
			for _, state := range r.states {
				require.NoError(t, json.NewEncoder(&lines).Encode(state))
			}
			require.NoError(t, os.WriteFile(filepath.Join(dir, name+".jsonl"), lines.Bytes(), 0o600))
		})
	}
}

type recorder struct {
	*scene
	story  keptStory
	binary string
	// mu holds back the next write until the state has been read.
	mu     sync.Mutex
	states []keptState
	last   keptObjects
}

// play runs a command, and keeps the state at the story's kills and at its end.
func (r *recorder) play(command string) {
	command, unrecorded := strings.CutPrefix(command, "-")
	words := strings.Fields(command)
	if words[0] == "move" {
		words = append(words, r.story.Flags...)
	}
	proxy, err := r.Proxy(r.Access)
	require.NoError(r, err)
	writes := map[string]int{}
	proxy.OnRequest(func(request cluster.Request) cluster.Action {
		if unrecorded || !request.IsWrite() {
			return cluster.Forward
		}
		return func(w http.ResponseWriter, sent *http.Request, apiServer http.Handler) {
			r.mu.Lock()
			defer r.mu.Unlock()
			apiServer.ServeHTTP(w, sent)
			writes[request.Resource]++
			name := fmt.Sprintf("%s, killed at %s %d", command, request.Resource, writes[request.Resource])
			r.Logf("%s: %s %s/%s", name, request.Verb, request.Namespace, request.Name) // To choose kills from.
			if slices.Contains(r.story.kills, name) || slices.Contains(r.story.kills, "*") {
				r.keep(name, false)
			}
		}
	})
	got := proxy.Exec(r.Context(), "", r.binary, r.args(words[0], r.story.Selection, words[1:]...)...)
	require.NoError(r, got.Err, got.Stdout)
	if !unrecorded {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.keep(command, true)
	}
}

// export applies the exported folders up to the first weight, and keeps the others without their rollbacks.
func (r *recorder) export() {
	dir := r.TempDir()
	got := r.Exec(r.Context(), "", r.binary, r.args("plan", r.story.Selection, append([]string{"--export", dir}, r.story.Flags...)...)...)
	require.NoError(r, got.Err, got.Stdout)
	r.create(r.to, "{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: not-a-token}}") // No Secret is exported.
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(r, err)
	for _, folder := range folders[:slices.IndexFunc(folders, func(name string) bool { return strings.HasSuffix(name, "-weight-50") })] {
		readme, err := os.ReadFile(filepath.Join(folder, "README.md"))
		require.NoError(r, err)
		_, script, _ := strings.Cut(string(readme), "```sh\n")
		script, _, _ = strings.Cut(script, "```")
		r.Shell(r, folder, "released=$1\nhandover() { \"$released\" \"$@\"; }\n"+script, r.binary)
		require.NoError(r, os.RemoveAll(folder))
	}
	r.keep("export", true)
	files := map[string]string{}
	require.NoError(r, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(name, "/rollback/") {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	r.states[len(r.states)-1].Files = files
}

// keep adds the present state, unless only the lock has changed. It may run outside the test's goroutine.
func (r *recorder) keep(name string, ended bool) {
	objects, lock, err := r.read()
	if !assert.NoError(r, err) {
		return
	}
	state := keptState{Name: name, At: time.Now().UTC().Truncate(time.Second), Lock: lock, Changes: maps.Clone(objects)}
	for key, before := range r.last {
		if now, exists := objects[key]; !exists {
			state.Changes[key] = nil
		} else if bytes.Equal(now, before) {
			delete(state.Changes, key)
		}
	}
	r.last = objects
	if len(state.Changes) > 0 {
		r.states = append(r.states, state)
	} else if ended {
		last := &r.states[len(r.states)-1]
		last.Name, last.Lock = name, ""
	}
}

var lockHolder = regexp.MustCompile(`"holder":"[^"]*"`)

// read returns both namespaces, and the lock without the name of whoever records.
func (r *recorder) read() (objects keptObjects, lock string, err error) {
	all, err := r.writtenInBoth()
	if err != nil {
		return nil, "", err
	}
	for key, stored := range all {
		if !strings.HasPrefix(key, keptJournal) {
			continue
		}
		lock, _, _ = unstructured.NestedString(stored.Object, "data", "lock.json")
		unstructured.RemoveNestedField(stored.Object, "data", "lock.json")
	}
	encoded, err := json.Marshal(all)
	if err == nil {
		err = json.Unmarshal(encoded, &objects)
	}
	return objects, lockHolder.ReplaceAllString(lock, `"holder":"ci@runner"`), err
}

// journalFacts are what these tests read of a journal. They do not use the product's reader.
type journalFacts struct {
	Phase     string `json:"phase"`
	Forward   string `json:"forward"`
	CleanedAt string `json:"cleanedAt"`
}

func keptJournalOf(tb testing.TB, configMap *unstructured.Unstructured) (facts journalFacts) {
	text, _, _ := unstructured.NestedString(configMap.Object, "data", "journal.json")
	assert.NoError(tb, json.Unmarshal([]byte(text), &facts))
	return facts
}

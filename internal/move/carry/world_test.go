package carry_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
)

// world is a cluster, without a server, in which the Services web and api move from old to new.
type world struct {
	*stage.State
	t                *testing.T
	obstacles, notes []string
}

func newWorld(t *testing.T, asked string, manifests ...string) *world {
	w := &world{t: t, State: &stage.State{
		View: view.Of(), Options: &stage.Options{Carry: strings.Split(asked, ",")},
		Journal: &journal.Journal{Name: "release.shop", From: "old", To: "new", ClusterDomain: "cluster.local", Selection: journal.Selection{Release: "shop"}},
	}}
	w.Journal.SetMembers([]journal.Member{{Name: "web"}, {Name: "api"}})
	for _, name := range w.Journal.Services() {
		w.put(deployment("old/"+name, name), object("v1", "ServiceAccount", "old/"+name, ""), object("v1", "Service", "old/"+name+" labels: {app: "+name+"}", "spec: {selector: {app: "+name+"}}"))
	}
	w.put(manifests...)
	return w
}

// object takes "namespace/name", followed by any other metadata.
func object(apiVersion, kind, where, body string) string {
	where, metadata, _ := strings.Cut(where, " ")
	namespace, name, _ := strings.Cut(where, "/")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: '%s', name: %s, %s}, %s}", apiVersion, kind, namespace, name, metadata, body)
}

// deployment runs as the account that has its pods' label.
func deployment(where, app string) string {
	return object("apps/v1", "Deployment", where, fmt.Sprintf(
		"spec: {replicas: 1, selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s, team: shop}}, spec: {serviceAccountName: %[1]s}}}", app))
}

func (w *world) put(manifests ...string) {
	for _, manifest := range manifests {
		parsed := &view.Object{}
		require.NoError(w.t, yaml.Unmarshal([]byte(manifest), parsed), manifest)
		w.View.Put(parsed)
	}
}

func (w *world) do(work stage.Work) {
	for _, obstacle := range work.Obstacles {
		w.obstacles = append(w.obstacles, obstacle.String())
	}
	w.notes = append(w.notes, work.Notes...)
	w.Simulate(work)
}

// deployStages are those that carry and copy.
func deployStages() []stage.Stage { return migrate.Sequence()[:3] }

func (w *world) pending() string { return w.Pending(carry.Over(w.State)) }

func (w *world) claimCarried(by string, key view.Key) {
	w.Journal.Carried = append(w.Journal.Carried, journal.Carried{By: by, Shared: journal.SharedAt(key)})
}

func (w *world) deploy() *world {
	for _, st := range deployStages() {
		w.do(st.Plan(w.State, false))
	}
	require.Empty(w.t, w.pending(), "a second run has nothing to do")
	return w
}

// rollBack and cleanUp are not told what to carry.
func (w *world) rollBack() {
	w.Options = &stage.Options{}
	for _, st := range slices.Backward(deployStages()) {
		w.do(st.Plan(w.State, true))
	}
}

func (w *world) cleanUp() {
	w.Options = &stage.Options{}
	for _, old := range w.Journal.Replaced {
		w.View.Delete(old.In("old"))
	}
	w.do(carry.Cleanup(w.State, stage.Onward))
}

// carried names what the move has carried and still exists, as Kind/namespace/name.
func (w *world) carried() (names []string) {
	for _, entry := range w.Journal.Carried {
		if w.View.Get(entry.Key()) != nil {
			names = append(names, entry.Kind+"/"+entry.Namespace+"/"+entry.Name)
		}
	}
	return names
}

// requireField compares one top-level field of an object with YAML.
func (w *world) requireField(apiVersion, id, field, want string) {
	w.t.Helper()
	parts := strings.Split(id, "/")
	stored := w.View.Get(view.Key{Kind: schema.FromAPIVersionAndKind(apiVersion, parts[0]), Namespace: parts[1], Name: parts[2]})
	require.NotNil(w.t, stored, "%s is not among %v", id, w.carried())
	got, err := yaml.Marshal(stored.Object[field])
	require.NoError(w.t, err)
	require.YAMLEq(w.t, want, string(got), id)
}

package journal

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

func sample(t testing.TB, name string) *corev1.ConfigMap {
	data, err := os.ReadFile("testdata/" + name + ".yaml")
	require.NoError(t, err)
	configMap := &corev1.ConfigMap{}
	require.NoError(t, yaml.UnmarshalStrict(data, configMap))
	return configMap
}

// leaves returns each value in some JSON with the name of its field, wherever that is.
func leaves(value any) (all []string) {
	tree.Each("", value, func(_ string, object tree.Node) {
		for field, inner := range object {
			if _, isNode := inner.(tree.Node); !isNode && len(tree.Items(object, field)) == 0 && inner != "" {
				all = append(all, fmt.Sprint(field, "=", inner))
			}
		}
	})
	return all
}

func TestAReleasedJournalIsImportedWholeAndVouchesForNothing(t *testing.T) {
	for _, name := range []string{"v1", "v2", "v2-set"} {
		stored := sample(t, name)
		j, err := Import(stored)
		require.NoError(t, err)
		move, err := j.Object()
		require.NoError(t, err)

		// A copy's step was never read, and a lone Service is now a member like any other.
		had := leaves(tree.Decoded[tree.Node](json.RawMessage(strings.Replace(stored.Data["journal.json"], `"service":`, `"name":`, 1))))
		had = slices.DeleteFunc(had, func(leaf string) bool { return strings.HasPrefix(leaf, "version=") || strings.HasPrefix(leaf, "step=") })
		assert.Subset(t, leaves(move.Object), had, name)

		again, err := Decode(move)
		require.NoError(t, err)
		assert.True(t, again.Unverified)
		assert.Empty(t, again.StartedBy())
		assert.Empty(t, again.Accepted())
		assert.Empty(t, again.LastMove().Carry)
	}
	assert.Equal(t, lock{ID: "4NQ7X2LZ", Holder: "ci@runner", Renewals: 171}, lockOf(view.Unstructured(sample(t, "v1"))))
}

func TestAReleasedJournalThatWasCompressedIsImported(t *testing.T) {
	stored, packed := sample(t, "v2-set"), &bytes.Buffer{}
	want, err := Import(stored)
	require.NoError(t, err)
	packer := gzip.NewWriter(packed)
	_, err = io.WriteString(packer, stored.Data["journal.json"])
	require.NoError(t, errors.Join(err, packer.Close()))
	stored.Data["journal.json"], stored.BinaryData = `{"version": 2}`, map[string][]byte{"journal.json.gz": packed.Bytes()}
	got, err := Import(stored)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestAJournalThatCannotBeTrustedIsRefused(t *testing.T) {
	for _, test := range []struct{ old, edited, message string }{
		{`"version": 1`, `"version": 3`, "it has version 3, and not 1 or 2"},
		{`"from": "default"`, `"from": "kube-system"`, "it describes Service kube-system/auth-svc"},
		{`"to": "authentication"`, `"to": "a; b"`, `its target "a; b" is not another namespace`},
		{`"rolling-back"`, `"done"`, `its phase is "done"`},
		{`"kind": "Secret"`, `"kind": "Node"`, "it lists an object of a kind that does not move"},
		{`"replaced": [{"kind": "Deployment"`, `"replaced": [{"kind": "Secret"`, "it lists an object of a kind that does not move"},
		{`{`, `[`, "invalid character"},
	} {
		stored := sample(t, "v1")
		stored.Data["journal.json"] = strings.Replace(stored.Data["journal.json"], test.old, test.edited, 1)
		_, err := Import(stored)
		assert.ErrorContains(t, err, "ConfigMap default/handover-move-auth-svc is not a readable journal: "+test.message)
	}
}

// Anyone who can write a ConfigMap can write a journal. One that is accepted speaks only for its own
// Service, approves nothing, and can be stored and read again.
func FuzzImport(f *testing.F) {
	f.Add(sample(f, "v1").Data["journal.json"])
	f.Fuzz(func(t *testing.T, input string) {
		stored := sample(t, "v1")
		stored.Data["journal.json"] = input
		j, err := Import(stored)
		if err != nil {
			require.ErrorContains(t, err, "is not a readable journal: ")
			return
		}
		move, err := j.Object()
		require.NoError(t, err)
		again, err := Decode(move)
		require.NoError(t, err)
		require.Equal(t, "default/auth-svc", again.ID())
		require.Empty(t, again.Approvals)
		require.Empty(t, again.Bases)
	})
}

package movefile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/migrate"
)

const least = "version: 1\nservice: auth\nfrom: old\nto: new\n"

func read(t *testing.T, text string) (migrate.Settings, error) {
	path := filepath.Join(t.TempDir(), "move.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return readOne(path)
}

func readOne(path string) (migrate.Settings, error) {
	file, err := Read(path)
	if err != nil {
		return migrate.Settings{}, err
	}
	return file.Moves[0].Settings, nil
}

func TestEachOfSeveralMovesHasTheDefaultsThatItDoesNotReplace(t *testing.T) {
	file, err := Read("testdata/v1-moves.yaml")
	require.NoError(t, err)
	require.True(t, file.IsList)
	var got []string
	for _, m := range file.Moves {
		require.NoError(t, m.Validate())
		got = append(got, fmt.Sprintln(m.Label, m.Selected().Args(), m.From, m.To, m.Soak, m.Weights, m.Accept, m.Carry, m.With, m.Neighbours))
	}
	assert.Equal(t, []string{
		" [--release shop] default shop 10m 10,100 [downtime] [rbac] [] [auth]\n",
		" [auth] default identity 1h 100 [] [] [] []\n",
		"errands [deployment/errands cronjob/report] default tools 10m 10,100 [downtime] [rbac] [errands.example.com] []\n",
	}, got)
}

func TestVersion1HoldsEverySetting(t *testing.T) {
	settings, err := readOne("testdata/v1.yaml")
	require.NoError(t, err)
	require.NoError(t, settings.Validate())
	set, err := readOne("testdata/v1-set.yaml")
	require.NoError(t, err)
	require.NoError(t, set.Validate())
	for field, value := range reflect.ValueOf(settings).Fields() {
		assert.False(t, value.IsZero() && reflect.ValueOf(set).FieldByIndex(field.Index).IsZero(), "%s is missing from the samples, and perhaps from the schema", field.Name)
	}
	assert.Equal(t, migrate.Rehearsal{Context: "staging", MinAge: model.Duration(14 * 24 * time.Hour)}, settings.Rehearsals[1])
	assert.Equal(t, gate.Query{Query: `sum(rate(requests_total{namespace="${to}"}[1m]))`, Min: new(1.0), Steps: []string{"observe"}}, settings.Queries[1])
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := migrate.DefaultSettings()
	want.Service, want.From, want.To = "auth", "old", "new"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(least)
	require.NoError(t, err)
	for _, text := range []string{
		least, "\ufeff" + strings.ReplaceAll(least, "\n", "\r\n"), wide, "# A move\n---\n" + least + "---\n", "---\n---\n" + least,
		"{\n\t\"version\": 1, \"service\": \"auth\", \"from\": \"old\", \"to\": \"new\"\n}",
	} {
		got, err := read(t, text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestEveryEscapeOfJSONIsRead(t *testing.T) {
	got, err := read(t, `{"version": 1, "service": "auth", "from": "old", "to": "new", "reason": "OPS\/1 \ud83d\ude9a"}`)
	require.NoError(t, err)
	assert.Equal(t, "OPS/1 🚚", got.Reason)
}

func TestMistakesAreNamed(t *testing.T) {
	const list = "version: 1\nfrom: old\nmoves: "
	for text, message := range map[string]string{
		"":                                      "move.yaml: the file is empty",
		"service: auth":                         "missing properties 'version', 'from', 'to'",
		least + "sock: 5m":                      "additional properties 'sock' not allowed",
		least + "soak: 5":                       "at '/soak': got number, want string",
		least + "soak: 5s1h":                    `not a valid duration string: "5s1h"`,
		least + "soak: 1.5h":                    `at '/soak': got "1.5h": use whole numbers with units`,
		strings.Replace(least, "old", "Old", 1): `at '/from': got "Old": a name has at most 63 lower-case`,
		`{"to": "new", "to": "newer"}`:          `move.yaml: line 1: "to" is already set on line 1`,
		"apiVersion: v1\nkind: Service":         "this is a Kubernetes manifest",
		least + "to: newer":                     `move.yaml: line 5: "to" is already set on line 4`,
		least + "queries: [{query: up}]":        "at '/queries/0': missing property 'max'",
		least + "---\n" + least:                 "has several documents",
		least + strings.Repeat("#", 1<<20):      "larger than the limit of 1 MiB",
		strings.Replace(least, "1", "2", 1):     "at '/version': value must be 1",
		list + "[]":                             "at '/moves': minItems: got 0, want 1",
		list + "[{service: a}]":                 "at '/moves/0': missing property 'to', here or at the top",
		list + "[{to: b}]":                      "at '/moves/0': missing property 'service'",
		list + "[{service: a, to: <a>}]":        "a target is still to be chosen",
		list + "[{service: a, to: b, sock: 1}]": "at '/moves/0': additional properties 'sock' not allowed",
		list + "[{all: true, version: 1}]":      "at '/moves/0/version': this belongs at the top of the file",
		least + "moves: [{service: a}]":         "at '/service': in a file with moves, this belongs in one of them",
	} {
		_, err := read(t, text)
		assert.ErrorContains(t, err, message)
	}
}

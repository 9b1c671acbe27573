package movefile

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/migrate"
)

// A file is refused by name, or gives settings that name a move and can be saved and read again.
func FuzzMoveFile(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(f, err)
	f.Add(string(sample))
	f.Add("---\n" + least + "reason: &a |\n  two\n  lines\naccept: [*a]\n<<: {soak: 1w}\n---\n")
	f.Add(`{"version": 1, "service": "a", "from": "b", "to": "c", "queries": [{"query": "up", "min": 1e-3}]}`)
	f.Add("version: 1\nfrom: a\nmoves: [{service: a, to: b}, {all: true, to: c}]")
	f.Fuzz(func(t *testing.T, input string) {
		settings, err := read(t, input)
		if err != nil {
			require.ErrorContains(t, err, "move.yaml: ")
			return
		}
		source := settings
		source.Timeout = 1
		require.NoError(t, source.ValidateSource())

		saved := save(t, settings)
		again, err := read(t, saved)
		require.NoError(t, err, saved)
		require.Equal(t, saved, save(t, again))
	})
}

func save(t *testing.T, settings migrate.Settings) string {
	t.Helper()
	saved, err := json.Marshal(struct {
		Version int `json:"version"`
		migrate.Settings
	}{1, settings})
	require.NoError(t, err)
	return string(saved)
}

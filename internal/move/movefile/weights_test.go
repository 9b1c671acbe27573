package movefile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFilesWeightsReplaceTheDefault(t *testing.T) {
	file := filepath.Join(t.TempDir(), "move.yaml")
	for written, want := range map[string]struct{ weights, fault string }{
		"":                   {weights: "5,25,50,100"},
		"weights: [10, 100]": {weights: "10,100"},
		"weights: [10, 50]":  {"10,50", "the weights are 10,50: use rising whole percentages that end in 100"},
	} {
		require.NoError(t, os.WriteFile(file, []byte("version: 1\nservice: web\nfrom: old\nto: new\n"+written), 0o600))
		settings, err := readOne(file)
		require.NoError(t, err)
		assert.Equal(t, want.weights, settings.Weights.String())
		if err := settings.Validate(); want.fault == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want.fault)
		}
	}
}

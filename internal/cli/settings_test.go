package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"example.com/handover/policy"
)

func TestAValuesFileWithAnyOneOfTheChartsKeysGivesTheDefaults(t *testing.T) {
	text, err := os.ReadFile("../../charts/handover/values.yaml")
	require.NoError(t, err)
	var values map[string]any
	require.NoError(t, yaml.Unmarshal(text, &values))
	for key := range values {
		path := filepath.Join(t.TempDir(), "values.yaml")
		require.NoError(t, os.WriteFile(path, []byte(key+": {}\n"), 0o600))
		settings, err := (&settingsFlags{file: path, budget: resource.MustParse("1Mi")}).read()
		require.NoError(t, err, key)
		assert.Equal(t, policy.DefaultSettings(), settings)
	}
}

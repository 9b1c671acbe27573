package promise

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"example.com/handover/test/cluster"
)

func readYAML(t *testing.T, file string, into any) {
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(content, into))
}

func compact(t *testing.T, value any) string {
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}

func TestReleasedChart(t *testing.T) {
	t.Parallel()
	var defaults any
	var schema spec.Schema
	readYAML(t, filepath.Join(cluster.ChartDir(), "values.yaml"), &defaults)
	readYAML(t, filepath.Join(cluster.ChartDir(), "values.schema.json"), &schema)
	facts := Facts{}
	addDefaults(t, facts, "value ", defaults)
	addSchema(t, facts, "value ", schema, schema.Definitions)

	objects, err := c.RenderChart(t.Context(), `
networkPolicy: {enabled: true, apiServer: [{ipBlock: {cidr: 192.0.2.0/24}}]}
serviceMonitor: {enabled: true}
alerts: {enabled: true}`)
	require.NoError(t, err)
	for _, object := range objects {
		facts.Add("object "+object.GetKind()+"/"+object.GetName(), "rendered")
	}
	Keep(t, "chart.tsv", facts)
}

func addDefaults(t *testing.T, facts Facts, name string, value any) {
	fields, _ := value.(map[string]any)
	for key, field := range fields {
		addDefaults(t, facts, name+"."+key, field)
	}
	if len(fields) == 0 {
		facts.Add(name+" default", compact(t, value))
	}
}

// addSchema gives each member of an enum a fact of its own, so that more can be added.
func addSchema(t *testing.T, facts Facts, name string, schema spec.Schema, definitions spec.Definitions) {
	if reference := schema.Ref.String(); reference != "" {
		schema = definitions[path.Base(reference)]
	}
	for _, member := range schema.Enum {
		facts.Add(name+" "+compact(t, member), "accepted")
	}
	if len(schema.Type) > 0 {
		facts.Add(name, strings.Join(schema.Type, " or "))
	}
	for key, property := range schema.Properties {
		addSchema(t, facts, name+"."+key, property, definitions)
	}
	if schema.Items != nil {
		addSchema(t, facts, name+"[]", *schema.Items.Schema, definitions)
	}
}

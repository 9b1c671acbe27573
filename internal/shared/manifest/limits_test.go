package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/test/program"
)

func TestTheLimitsOnListsAreGatewayAPIs(t *testing.T) {
	dir, err := program.ModuleDir(t.Context(), "sigs.k8s.io/gateway-api@v1.6.3")
	require.NoError(t, err)
	published := map[string]int{}
	var collect func(kind, name string, field apiextensionsv1.JSONSchemaProps)
	collect = func(kind, name string, field apiextensionsv1.JSONSchemaProps) {
		if kind == "TLSRoute" && name == "hostnames" {
			assert.EqualValues(t, maxTLSHostnames, *field.MaxItems)
			return
		}
		if field.MaxItems != nil {
			published[name] = max(published[name], int(*field.MaxItems))
		}
		if field.MaxLength != nil {
			assert.LessOrEqual(t, int(*field.MaxLength), maxTextLength, name)
		}
		if field.Items != nil {
			collect(kind, name, *field.Items.Schema)
		}
		for name, member := range field.Properties {
			collect(kind, name, member)
		}
	}
	for _, kind := range gatewayapi.Kinds() {
		text, err := os.ReadFile(filepath.Join(dir, "config/crd/experimental", gatewayapi.Group+"_"+kind.Resource+".yaml"))
		require.NoError(t, err)
		var crd apiextensionsv1.CustomResourceDefinition
		require.NoError(t, yaml.Unmarshal(text, &crd))
		for _, version := range crd.Spec.Versions {
			collect(kind.Name, "spec", version.Schema.OpenAPIV3Schema.Properties["spec"])
		}
	}
	assert.Equal(t, published, maxItems)
}

func TestAListMayReachItsLimitAndNotPassIt(t *testing.T) {
	for _, c := range []struct {
		kind, spec, item, field string
		limit                   int
	}{
		{"HTTPRoute", "hostnames: [%s]", "a", "spec.hostnames", 16},
		{"TLSRoute", "hostnames: [%s]", "a", "spec.hostnames", 1024},
		{"TCPRoute", "parentRefs: [%s]", "{name: a}", "spec.parentRefs", 32},
		{"GRPCRoute", "rules: [{matches: [%s]}]", "{}", "spec.rules[0].matches", 64},
		{"Gateway", "listeners: [%s]", "{name: a}", "spec.listeners", 64},
		{"ListenerSet", "listeners: [%s]", "{name: a}", "spec.listeners", 64},
	} {
		with := func(items int) error {
			_, _, err := read(fmt.Sprintf("apiVersion: %s/v1\nkind: %s\nmetadata: {name: a}\nspec:\n  "+c.spec, gatewayapi.Group, c.kind, strings.Repeat(c.item+",", items)))
			return err
		}
		assert.NoError(t, with(c.limit))
		assert.EqualError(t, with(c.limit+1), fmt.Sprintf("<stdin>:5: %s has %d items, past Gateway API's limit of %d: split the %s", c.field, c.limit+1, c.limit, c.kind))
	}
}

func TestOnlyTextThatTheAPIServerBoundsIsBounded(t *testing.T) {
	long := strings.Repeat("x", maxTextLength+1)
	_, _, err := read(strings.Replace(web, "a.example.com", long, 1))
	assert.EqualError(t, err, "<stdin>:7: spec.rules[0].host is longer than the limit of 4096 characters")
	_, _, err = read(strings.Replace(web, "name: web", "name: web\n  annotations: {name: "+long+"}", 1) + "    http: {paths: [{path: /" + long + "}]}")
	assert.NoError(t, err)
}

func TestAliasesOfAllFilesCountTogether(t *testing.T) {
	// Each file's aliases add about 400,000 values.
	wide := "apiVersion: v1\nkind: Secret\na: &a [" + strings.Repeat("x,", 1000) + "]\nb: [" + strings.Repeat("*a,", 400) + "]\n"
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"1.yaml": wide, "2.yaml": wide, "3.yaml": wide, "4.yaml": "x: &a b\ny: *a\n" + web} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	objects, _, err := outcome(reading("").Read("."))
	assert.EqualError(t, err, "3.yaml:1: YAML aliases expand past the limit of 1000000 values")
	assert.Len(t, objects, 1, "what a later file writes out pays for its own aliases")
}

func TestAliasesOfLongTextCountByItsLength(t *testing.T) {
	document := "apiVersion: v1\nkind: Secret\na: &a " + strings.Repeat("x", 64<<10) + "\nb: [" + strings.Repeat("*a,", 100) + "]\n---\n"
	_, _, err := read(strings.Repeat(document, 10))
	assert.NoError(t, err)
	_, _, err = read(strings.Repeat(document, 11))
	assert.EqualError(t, err, "<stdin>:51: YAML aliases expand past the limit of 1000000 values")
}

func TestVariablesCannotMultiplyAFile(t *testing.T) {
	reader := reading(web + "# " + strings.Repeat("$A ", 4000))
	reader.Variables = Variables{"A": strings.Repeat("x", 1<<20)}
	_, _, err := outcome(reader.Read("-"))
	assert.EqualError(t, err, "<stdin>: variables expand past the limit of 64 MiB for one file")
}

// Package movefile reads the file that holds all of a move's settings. The JSON Schema that editors
// use is the one that checks it.
package movefile

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/shared/yamltree"
)

//go:embed move.schema.json
var schema []byte

// Read returns the settings in a YAML or JSON file, over the defaults.
func Read(file string) (migrate.Settings, error) {
	settings := migrate.DefaultSettings()
	data, err := yamltree.SettingsJSON(file)
	if err == nil {
		err = validate(data)
	}
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil {
		return settings, fmt.Errorf("%s: %w", file, err)
	}
	return settings, nil
}

func validate(data []byte) error {
	if data == nil {
		return errors.New("the file is empty")
	}
	const name = "urn:handover:move"
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, parsed); err != nil {
		return err
	}
	compiled, err := compiler.Compile(name)
	if err != nil {
		return err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](compiled.Validate(document)); ok {
		return errors.New(strings.Join(slices.Sorted(slices.Values(faults(invalid))), "; "))
	}
	return nil
}

// patterns puts the schema's patterns into words, by the name of their definition.
var patterns = map[string]string{
	"name":     "a name has at most 63 lower-case letters, digits and hyphens",
	"duration": "use whole numbers with units, such as 0s, 90s or 1h30m",
}

// faults returns the innermost causes, each with its place.
func faults(invalid *jsonschema.ValidationError) (all []string) {
	if mismatch, ok := invalid.ErrorKind.(*kind.Pattern); ok {
		return []string{fmt.Sprintf("at '/%s': got %q: %s",
			strings.Join(invalid.InstanceLocation, "/"), mismatch.Got, patterns[path.Base(invalid.SchemaURL)])}
	}
	if extra, ok := invalid.ErrorKind.(*kind.AdditionalProperties); ok && slices.Contains(extra.Properties, "apiVersion") {
		return []string{"a move file holds a move's settings, and this is a Kubernetes manifest"}
	}
	if len(invalid.Causes) == 0 {
		return []string{strings.TrimPrefix(invalid.Error(), "at '': ")}
	}
	for _, cause := range invalid.Causes {
		all = append(all, faults(cause)...)
	}
	return all
}

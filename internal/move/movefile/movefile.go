// Package movefile reads the file that holds the settings of one move or of several. The JSON Schema that editors
// use is the one that checks it.
package movefile

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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

// Move is one of a file's moves.
type Move struct {
	// Label is what the file calls it. It may be empty.
	Label string `json:"name,omitempty"`
	migrate.Settings
}

// File is a YAML or JSON file, over the defaults.
type File struct {
	Moves []Move
	// IsList is set if it has the key moves, even with one entry.
	IsList bool
}

// Names returns a name for each move, and none twice.
func (f File) Names() (names []string) {
	uses := map[string]int{}
	for _, move := range f.Moves {
		name := cmp.Or(move.Label, move.Release, strings.Join(move.Selected().Args(), " "))
		if uses[name]++; uses[name] > 1 {
			name = fmt.Sprintf("%s~%d", name, uses[name])
		}
		names = append(names, name)
	}
	return names
}

// Read names the file in any error.
func Read(name string) (File, error) {
	data, err := yamltree.SettingsJSON(name)
	if err == nil {
		err = validate(data)
	}
	var file File
	if err == nil {
		file, err = decode(data)
	}
	if err != nil {
		return file, fmt.Errorf("%s: %w", name, err)
	}
	return file, nil
}

type fields map[string]json.RawMessage

func decode(data []byte) (file File, err error) {
	var defaults fields
	entries := []fields{{}}
	if err := json.Unmarshal(data, &defaults); err != nil {
		return file, err
	}
	if file.IsList = defaults["moves"] != nil; file.IsList {
		if err := json.Unmarshal(defaults["moves"], &entries); err != nil {
			return file, err
		}
		delete(defaults, "moves")
	}
	for i, entry := range entries {
		move, err := decodeMove(defaults, entry)
		if err != nil && file.IsList {
			err = fmt.Errorf("at '/moves/%d': %w", i, err)
		}
		if err != nil {
			return file, err
		}
		file.Moves = append(file.Moves, move)
	}
	return file, nil
}

func decodeMove(defaults, entry fields) (Move, error) {
	move, all := Move{Settings: migrate.DefaultSettings()}, maps.Clone(defaults)
	maps.Copy(all, entry)
	for _, key := range []string{"from", "to"} {
		if all[key] == nil {
			return move, fmt.Errorf("missing property '%s', here or at the top of the file", key)
		}
	}
	data, _ := json.Marshal(all) // It came from JSON.
	return move, json.Unmarshal(data, &move)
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
		return errors.New(strings.Join(slices.Compact(slices.Sorted(slices.Values(faults(invalid)))), "; "))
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
	place := strings.Join(invalid.InstanceLocation, "/")
	switch fault := invalid.ErrorKind.(type) {
	case *kind.Pattern:
		if path.Base(place) == "to" && strings.HasPrefix(fault.Got, "<") {
			return []string{"a target is still to be chosen: write a namespace in place of each <...>, and delete the moves that you do not want"}
		}
		return []string{fmt.Sprintf("at '/%s': got %q: %s", place, fault.Got, patterns[path.Base(invalid.SchemaURL)])}
	case *kind.FalseSchema:
		if len(invalid.InstanceLocation) > 1 {
			return []string{fmt.Sprintf("at '/%s': this belongs at the top of the file", place)}
		}
		return []string{fmt.Sprintf("at '/%s': in a file with moves, this belongs in one of them", place)}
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

package yamltree

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag   = "!!null"
	stringTag = "!!str"
	mergeTag  = "!!merge"
)

// Field is an entry of a mapping.
type Field struct {
	Key, Value *yaml.Node
	merged     bool
}

// Fields are the entries of a mapping, in order, with aliases and merge keys resolved.
type Fields []Field

// FieldsOf refuses a mapping that tools would read in different ways. Any other value has no fields.
func FieldsOf(mapping *yaml.Node) (Fields, error) {
	if mapping = Resolve(mapping); mapping.Kind != yaml.MappingNode {
		return nil, nil
	}
	all, places := make(Fields, 0, len(mapping.Content)/2), map[string]int{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key := Resolve(mapping.Content[i])
		entries, err := entriesOf(key, Resolve(mapping.Content[i+1]))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			switch at, repeated := places[entry.Key.Value]; {
			case !repeated:
				places[entry.Key.Value], all = len(all), append(all, entry)
			case all[at].merged && !entry.merged:
				all[at] = entry
			case all[at].merged, sameScalar(all[at].Value, entry.Value):
			case entry.merged:
				return nil, Errorf(key.Line, "<< brings in %q, which line %d has set, and tools disagree on which wins: put << first", entry.Key.Value, all[at].Key.Line)
			default:
				return nil, Errorf(key.Line, "%q is already set on line %d", key.Value, all[at].Key.Line)
			}
		}
	}
	return all, nil
}

// entriesOf returns a key's own entry, or what a merge key brings in.
func entriesOf(key, value *yaml.Node) (all Fields, _ error) {
	sources := []*yaml.Node{value}
	switch {
	case key.Kind != yaml.ScalarNode:
		return nil, Errorf(key.Line, "a key must be text (if this is a template, render it first)")
	case key.Tag != mergeTag:
		return Fields{{Key: key, Value: value}}, nil
	case value.Kind == yaml.SequenceNode:
		sources = value.Content
	}
	for _, source := range sources {
		if source = Resolve(source); source.Kind != yaml.MappingNode {
			return nil, Errorf(source.Line, "<< must be given a mapping, not %s", Describe(source))
		}
		entries, err := FieldsOf(source)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			all = append(all, Field{entry.Key, entry.Value, true})
		}
	}
	return all, nil
}

// Get returns a field's value, or nil.
func (f Fields) Get(name string) *yaml.Node {
	for _, entry := range f {
		if entry.Key.Value == name {
			return entry.Value
		}
	}
	return nil
}

// Text returns a field's value as it was typed, which is empty if it is missing or null.
func (f Fields) Text(name string) string {
	if value := f.Get(name); value != nil && !IsNull(value) {
		return value.Value
	}
	return ""
}

// Under returns the fields of a field, and nothing if that is no sound mapping.
func (f Fields) Under(name string) (fields Fields) {
	if value := f.Get(name); value != nil {
		fields, _ = FieldsOf(value)
	}
	return fields
}

// Resolve follows an alias.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == nullTag }

func IsNumberOrBool(node *yaml.Node) bool {
	tag := node.ShortTag()
	return node.Kind == yaml.ScalarNode && (tag == "!!int" || tag == "!!float" || tag == "!!bool")
}

// Describe names a value for a message.
func Describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a mapping"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case IsNumberOrBool(node):
		return fmt.Sprintf("%.40s", node.Value)
	}
	return fmt.Sprintf("%.40q", node.Value)
}

func sameScalar(a, b *yaml.Node) bool {
	return a.Kind == yaml.ScalarNode && b.Kind == yaml.ScalarNode && a.Value == b.Value
}

package manifest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/shared/yamltree"
)

// decoding is what is known of the object that is being decoded.
type decoding struct {
	kind         schema.GroupKind
	placeholders []placeholder
	// An object with SOPS's key is sealed if a field that the rules read is encrypted.
	hasSOPS, sealed bool
}

// decode fills an API type from a node. Going through JSON would lose the lines, and would
// rewrite an unquoted label or timestamp before its field's type is known.
func (p *parser) decode(node *yaml.Node, into reflect.Value, path []string) error {
	if node = yamltree.Resolve(node); yamltree.IsNull(node) {
		return nil
	}
	if err := p.withinAPILimits(node, path); err != nil {
		return err
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if p.decodePlaceholder(node, into, path) {
		return nil
	}
	if raw, ok := into.Addr().Interface().(*json.RawMessage); ok {
		return decodeRaw(node, raw, path)
	}
	if custom, ok := into.Addr().Interface().(json.Unmarshaler); ok {
		return p.decodeCustom(node, custom, path)
	}
	var want string
	switch kind := into.Kind(); {
	case kind == reflect.Struct, kind == reflect.Map:
		if want = "a mapping"; node.Kind == yaml.MappingNode {
			return p.decodeMapping(node, into, path)
		}
	case kind == reflect.Slice && into.Type().Elem().Kind() != reflect.Uint8:
		if want = "a list"; node.Kind == yaml.SequenceNode {
			return p.decodeSlice(node, into, path)
		}
	default:
		var ok bool
		if want, ok = decodeScalar(node, into); ok {
			return nil
		}
	}
	return yamltree.Errorf(node.Line, "%s must be %s, not %s", pathName(path), want, yamltree.Describe(node))
}

// decodeScalar returns what the node must be, and whether it was.
func decodeScalar(node *yaml.Node, into reflect.Value) (want string, ok bool) {
	switch into.Kind() {
	case reflect.String:
		into.SetString(node.Value)
		return "text", node.Kind == yaml.ScalarNode && !yamltree.IsNumberOrBool(node)
	case reflect.Slice:
		data, err := base64.StdEncoding.DecodeString(node.Value)
		into.SetBytes(data)
		return "base64", node.Kind == yaml.ScalarNode && err == nil
	case reflect.Bool:
		return "true or false", node.Style == 0 && node.Decode(into.Addr().Interface()) == nil
	default:
		return "a whole number", node.ShortTag() == "!!int" && node.Decode(into.Addr().Interface()) == nil
	}
}

func (p *parser) decodeMapping(node *yaml.Node, into reflect.Value, path []string) error {
	entries, err := yamltree.FieldsOf(node)
	if err != nil {
		return err
	}
	if into.Kind() == reflect.Map {
		return p.decodeMap(entries, into, path)
	}
	return p.decodeStruct(entries, into, path)
}

func (p *parser) decodeStruct(entries yamltree.Fields, into reflect.Value, path []string) error {
	indexes := p.fieldIndexes(into.Type())
	for _, entry := range entries {
		name := entry.Key.Value
		index, known := indexes[name]
		if !known {
			if err := p.unknownField(entry.Key, indexes, path); err != nil {
				return err
			}
		} else if name != "managedFields" { // large, and of no use here
			if err := p.decode(entry.Value, into.FieldByIndex(index), append(path, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// fieldIndexes maps a struct's JSON names, those of inlined structs too, to its fields.
func (p *parser) fieldIndexes(structType reflect.Type) map[string][]int {
	indexes, cached := p.indexes[structType]
	if cached {
		return indexes
	}
	indexes = map[string][]int{}
	for member := range structType.Fields() {
		if name, _, _ := strings.Cut(member.Tag.Get("json"), ","); name != "" {
			indexes[name] = member.Index
		} else if member.Anonymous {
			for name, index := range p.fieldIndexes(member.Type) {
				indexes[name] = append([]int{member.Index[0]}, index...)
			}
		}
	}
	p.indexes[structType] = indexes
	return indexes
}

// unknownField lets a field pass that a newer Kubernetes may have, but not one in the wrong case.
func (p *parser) unknownField(key *yaml.Node, known map[string][]int, path []string) error {
	full := pathName(append(path, key.Value))
	for name := range known {
		if strings.EqualFold(name, key.Value) {
			return yamltree.Errorf(key.Line, "unknown field %s: write %s", full, name)
		}
	}
	p.noteOnce(full, key.Line, "unknown field "+full+" is ignored")
	return nil
}

func (p *parser) decodeSlice(node *yaml.Node, into reflect.Value, path []string) error {
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		if err := p.decode(item, into.Index(i), append(path, "["+strconv.Itoa(i)+"]")); err != nil {
			return err
		}
	}
	return nil
}

// decodeMap reads labels, annotations and the like, and keeps each value as it was typed.
func (p *parser) decodeMap(entries yamltree.Fields, into reflect.Value, path []string) error {
	into.Set(reflect.MakeMapWithSize(into.Type(), len(entries)))
	for _, entry := range entries {
		name, value := entry.Key.Value, reflect.New(into.Type().Elem()).Elem()
		if value.Kind() == reflect.String && yamltree.IsNumberOrBool(entry.Value) {
			p.noteOnce(name, entry.Value.Line, fmt.Sprintf("%s is read as %q; kubectl needs the quotes", name, entry.Value.Value))
			value.SetString(entry.Value.Value)
		} else if err := p.decode(entry.Value, value, append(path, name)); err != nil {
			return err
		}
		into.SetMapIndex(reflect.ValueOf(name).Convert(into.Type().Key()), value)
	}
	return nil
}

// decodeRaw is for a part that another package reads.
func decodeRaw(node *yaml.Node, into *json.RawMessage, path []string) error {
	var value any
	err := node.Decode(&value)
	if err == nil {
		*into, err = json.Marshal(value)
	}
	if err != nil {
		return yamltree.Errorf(node.Line, "%s is not readable: %v", pathName(path), err)
	}
	return nil
}

// decodeCustom reads the scalars that parse themselves: times, durations and named or numbered ports.
func (p *parser) decodeCustom(node *yaml.Node, into json.Unmarshaler, path []string) error {
	if node.Kind != yaml.ScalarNode {
		return yamltree.Errorf(node.Line, "%s must be a single value, not %s", pathName(path), yamltree.Describe(node))
	}
	literal, err := json.Marshal(node.Value)
	if yamltree.IsNumberOrBool(node) {
		literal = []byte(node.Value)
	}
	if err != nil || into.UnmarshalJSON(literal) != nil {
		return yamltree.Errorf(node.Line, "%s cannot be %s", pathName(path), yamltree.Describe(node))
	}
	return nil
}

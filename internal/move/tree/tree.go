// Package tree reads and changes decoded JSON in place. It is for custom resources, and for whatever must keep the
// fields that this program does not know.
package tree

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Node is a JSON object.
type Node = map[string]any

// At returns the value at a path, or T's zero if there is none of that type. It copies nothing.
func At[T any](in Node, path ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(in, path...)
	typed, _ := value.(T)
	return typed
}

// Child returns an object, or nil.
func Child(in Node, path ...string) Node { return At[Node](in, path...) }

// Text returns a string, or "".
func Text(in Node, path ...string) string { return At[string](in, path...) }

// Texts returns a copy of a list of strings.
func Texts(in Node, path ...string) []string {
	texts, _, _ := unstructured.NestedStringSlice(in, path...)
	return texts
}

// Labels returns a copy of a map of strings.
func Labels(in Node, path ...string) map[string]string {
	found, _, _ := unstructured.NestedStringMap(in, path...)
	return found
}

// Items returns the objects in a list.
func Items(in Node, path ...string) (items []Node) {
	for _, item := range At[[]any](in, path...) {
		if item, ok := item.(Node); ok {
			items = append(items, item)
		}
	}
	return items
}

// Set stores a copy of value, or removes the field if that is nil. It does nothing if a parent of the field is not
// an object, which no schema allows.
func Set(in Node, value any, path ...string) {
	if value == nil {
		unstructured.RemoveNestedField(in, path...)
	} else {
		_ = unstructured.SetNestedField(in, value, path...)
	}
}

// SetList is Set for a list. An empty one is removed.
func SetList[T string | Node](in Node, items []T, path ...string) {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	if Set(in, nil, path...); len(list) > 0 {
		Set(in, list, path...)
	}
}

// SetLabels is Set for a map of strings. An empty one is removed.
func SetLabels(in Node, labels map[string]string, path ...string) {
	if Set(in, nil, path...); len(labels) > 0 {
		_ = unstructured.SetNestedStringMap(in, labels, path...)
	}
}

// Decoded reads from a value what T declares. A field of another type is left at its zero.
func Decoded[T any](value any) (typed T) {
	encoded, _ := json.Marshal(value) // It came from JSON.
	_ = json.Unmarshal(encoded, &typed)
	return typed
}

// Each visits every object at any depth, with the name of the field that holds it.
func Each(field string, value any, visit func(field string, object Node)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			Each(field, item, visit)
		}
	case Node:
		visit(field, value)
		for field, inner := range value {
			Each(field, inner, visit)
		}
	}
}

// Difference returns the path of the first field in which two values differ, or "". It never gives a value.
func Difference(path string, a, b any) string {
	if reflect.DeepEqual(a, b) {
		return ""
	}
	x, isNode := a.(Node)
	y, bothNodes := b.(Node)
	if isNode || bothNodes {
		for _, field := range slices.Sorted(maps.Keys(sets.KeySet(x).Union(sets.KeySet(y)))) {
			if at := Difference(strings.TrimPrefix(path+"."+field, "."), x[field], y[field]); at != "" {
				return at
			}
		}
	}
	these, _ := a.([]any)
	if those, _ := b.([]any); len(these) == len(those) {
		for i := range these {
			if at := Difference(fmt.Sprintf("%s[%d]", path, i), these[i], those[i]); at != "" {
				return at
			}
		}
	}
	return path
}

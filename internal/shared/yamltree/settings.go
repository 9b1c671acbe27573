package yamltree

import (
	"cmp"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// SettingsJSON returns the one document in a file of settings, or nil if there is none. The caller names the file in an error.
func SettingsJSON(path string) ([]byte, error) {
	text, err := readFile(path, maxSettingsBytes)
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	new(Parser).Parse(text, func(tree *yaml.Node, _ Fields) error {
		if IsNull(tree) {
			return nil
		} else if root != nil {
			return Errorf(tree.Line, "this file has several documents, and may have only one")
		}
		root = tree
		return unambiguous(tree)
	}, func(fault error) { err = cmp.Or(err, fault) })
	if err != nil || root == nil {
		return nil, err
	}
	if text, err = yaml.Marshal(root); err != nil {
		return nil, err
	}
	return kubeyaml.YAMLToJSON(text) // as for Helm, yes and off are booleans
}

// unambiguous checks the keys of every mapping in a tree.
func unambiguous(node *yaml.Node) error {
	_, err := FieldsOf(node)
	for _, child := range node.Content {
		err = cmp.Or(err, unambiguous(child))
	}
	return err
}

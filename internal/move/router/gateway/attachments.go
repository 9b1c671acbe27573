package gateway

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

// Extension is an ExtensionRef filter, which is looked for in the route's own namespace.
type Extension struct {
	schema.GroupKind
	Name string
}

// Extensions returns those of the rules that move with the Services.
func Extensions(route *view.Object, services ...string) (extensions []Extension) {
	mine, _ := backends{route.GetNamespace(), services}.split(route)
	for _, rule := range mine {
		for _, filter := range filtersOf(rule) {
			if ref := tree.Child(filter, "extensionRef"); ref != nil {
				extensions = append(extensions, Extension{schema.GroupKind{Group: tree.Text(ref, "group"), Kind: tree.Text(ref, "kind")}, tree.Text(ref, "name")})
			}
		}
	}
	return extensions
}

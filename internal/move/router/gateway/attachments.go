package gateway

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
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

// Attaches reports whether a policy of any kind names an object, or selects it as Envoy Gateway's can.
func Attaches(policy, object *view.Object) bool {
	spec := specOf(policy)
	if slices.ContainsFunc(append(tree.Items(spec, "targetRefs"), tree.Child(spec, "targetRef")), func(ref node) bool {
		return tree.Text(ref, "kind") == object.GetKind() && tree.Text(ref, "name") == object.GetName()
	}) {
		return true
	}
	return slices.ContainsFunc(tree.Items(spec, "targetSelectors"), func(written node) bool {
		selector := &metav1.LabelSelector{}
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(written, selector)
		return tree.Text(written, "kind") == object.GetKind() && (err != nil || workload.Matches(selector, object.GetLabels()))
	})
}

// Package survey names the kinds that checks and searches read, and lists a namespace whole. It reads through a view.
package survey

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
)

// Kind is a kind of object, read as T. Objects are shared among readers: copy one before changing it.
type Kind[T metav1.Object] struct {
	schema.GroupKind
	// version is empty for a custom resource, whose version is discovered.
	version string
	// where is a field selector for lists across namespaces, and keeps is the same for lists of one.
	where  string
	keeps  func(T) bool
	decode func(*view.View, *view.Object) (T, error)
}

// Resource is the kind as kubectl and RBAC spell it, such as deployments.apps.
func (k Kind[T]) Resource() string { return view.Key{Kind: k.WithVersion("v1")}.Resource() }

func (k Kind[T]) served(v *view.View) schema.GroupVersionKind {
	if k.version != "" {
		return k.WithVersion(k.version)
	}
	return v.Served(k.GroupKind)
}

// All returns every object of the kind that the user may see. A kind that is not installed has none.
func (k Kind[T]) All(v *view.View) (items []T) {
	for _, object := range v.Everywhere(k.served(v), k.where) {
		if item, typed := object.(T); typed {
			items = append(items, item)
		} else {
			items = k.add(v, items, object.(*view.Object))
		}
	}
	return items
}

// In returns the objects of the kind in one namespace.
func (k Kind[T]) In(v *view.View, namespace string) (items []T) {
	for _, object := range v.List(k.served(v), namespace, nil) {
		items = k.add(v, items, object)
	}
	return items
}

// Named returns one object, or nil. Only when seen is true does nil mean that it does not exist. It lists, since
// a planner may list more kinds than it may get.
func (k Kind[T]) Named(v *view.View, namespace, name string) (object T, seen bool) {
	stored, seen := v.Listed(view.Key{Kind: k.served(v), Namespace: namespace, Name: name})
	if stored != nil {
		for _, item := range k.add(v, nil, stored) {
			object = item
		}
	}
	return object, seen
}

func (k Kind[T]) add(v *view.View, items []T, object *view.Object) []T {
	item, err := k.decode(v, object)
	if err != nil {
		v.Miss(view.NewGap("read "+view.Name(object), err))
	} else if k.keeps == nil || k.keeps(item) {
		items = append(items, item)
	}
	return items
}

// Resource is a custom resource, cut down to the fields of its spec that a reader declares.
type Resource[Spec any] struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

// Custom declares a custom resource by its spec. Its Go module need not be linked.
func Custom[Spec any](group, kind string) Kind[*Resource[Spec]] {
	return CustomObject[Resource[Spec]](group, kind)
}

// CustomObject is Custom for a reader that needs more than the spec.
func CustomObject[T any, P interface {
	*T
	metav1.Object
}](group, kind string) Kind[P] {
	type decoding struct {
		item T
		err  error
	}
	return Kind[P]{GroupKind: schema.GroupKind{Group: group, Kind: kind}, decode: func(v *view.View, object *view.Object) (P, error) {
		decoded := view.Decoded(v, object, func(object *view.Object) *decoding {
			var d decoding
			raw, _ := object.MarshalJSON() // It came from JSON.
			d.err = json.Unmarshal(raw, &d.item)
			return &d
		})
		return &decoded.item, decoded.err
	}}
}

// WithSpec reads the same custom resource through other fields.
func WithSpec[Spec any, T metav1.Object](k Kind[T]) Kind[*Resource[Spec]] {
	return Custom[Spec](k.Group, k.Kind)
}

func builtin[T client.Object]() Kind[T] {
	kind := view.KindOf[T]()
	return Kind[T]{GroupKind: kind.GroupKind(), version: kind.Version, decode: func(v *view.View, object *view.Object) (T, error) {
		return view.Shared[T](v, object), nil
	}}
}

func (k Kind[T]) only(where string, keeps func(T) bool) Kind[T] {
	k.where, k.keeps = where, keeps
	return k
}

// InNamespace keeps the objects of one namespace.
func InNamespace[T metav1.Object](objects []T, namespace string) []T {
	return slices.DeleteFunc(slices.Clone(objects), func(object T) bool { return object.GetNamespace() != namespace })
}

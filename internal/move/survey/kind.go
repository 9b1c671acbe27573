// Package survey lists a kind across namespaces, and a namespace across kinds. It reads through a view, so what it
// returns is shared: copy an object before changing it.
package survey

import (
	"cmp"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/gatewayapi"
)

// All returns every object of a built-in kind that the user may see.
func All[T client.Object](v *view.View) []T { return Where[T](v, "") }

// Where is All for the objects that a field selector matches.
func Where[T client.Object](v *view.View, selector string) (items []T) {
	for _, object := range v.Everywhere(view.KindOf[T](), selector) {
		items = append(items, object.(T))
	}
	return items
}

// Named returns one object of a built-in kind, or nil. Only when seen is true does nil mean that it does not exist.
// It lists, since a planner may list more kinds than it may get.
func Named[T client.Object](v *view.View, namespace, name string) (object T, seen bool) {
	stored, seen := v.Listed(view.KeyFor[T](namespace, name))
	return view.Shared[T](stored), seen
}

// Kind is a custom resource, cut down to the fields that T declares. Its Go module need not be linked.
// A kind that is not installed has no objects.
type Kind[T any] struct{ schema.GroupKind }

// Resource is the T of a reader that needs only the spec.
type Resource[Spec any] struct {
	metav1.PartialObjectMetadata
	Spec Spec `json:"spec"`
}

// Custom declares a custom resource by its spec.
func Custom[Spec any](group, kind string) Kind[Resource[Spec]] {
	return Kind[Resource[Spec]]{schema.GroupKind{Group: group, Kind: kind}}
}

// Resource is the kind as kubectl and RBAC spell it, such as scaledobjects.keda.sh.
func (k Kind[T]) Resource() string { return view.Key{Kind: k.WithVersion("v1")}.Resource() }

// All returns every object of the kind that the user may see.
func (k Kind[T]) All(v *view.View) []*T { return k.decode(v, Objects(v, k)...) }

// In returns the objects of the kind in one namespace.
func (k Kind[T]) In(v *view.View, namespace string) []*T {
	return k.decode(v, v.List(v.Served(k.GroupKind), namespace, nil)...)
}

// Named is like the function of that name.
func (k Kind[T]) Named(v *view.View, namespace, name string) (object *T, seen bool) {
	stored, seen := v.Listed(view.Key{Kind: v.Served(k.GroupKind), Namespace: namespace, Name: name})
	if stored == nil {
		return nil, seen
	}
	return cmp.Or(k.decode(v, stored)...), seen
}

// decode leaves out an object that does not fit T, and counts it as a gap.
func (Kind[T]) decode(v *view.View, objects ...*view.Object) (items []*T) {
	type decoding struct {
		item T
		err  error
	}
	for _, object := range objects {
		decoded := view.Decoded(object, func(object *view.Object) *decoding {
			var d decoding
			raw, _ := object.MarshalJSON() // It came from JSON.
			d.err = json.Unmarshal(raw, &d.item)
			return &d
		})
		if decoded.err != nil {
			v.Miss(view.NewGap("read "+view.Name(object), decoded.err))
		} else {
			items = append(items, &decoded.item)
		}
	}
	return items
}

// Objects returns the objects of the kinds in every namespace, as the server has them.
func Objects[T any](v *view.View, kinds ...Kind[T]) (objects []*view.Object) {
	for _, kind := range kinds {
		for _, object := range v.Everywhere(v.Served(kind.GroupKind), "") {
			objects = append(objects, object.(*view.Object))
		}
	}
	return objects
}

// GatewayRoutes returns the Gateway API routes of every namespace, as the server has them.
func GatewayRoutes(v *view.View) []*view.Object { return GatewayAPI(v, gatewayapi.Routes()) }

// GatewayAPI is GatewayRoutes for any of that group's kinds.
func GatewayAPI(v *view.View, kinds []gatewayapi.Kind) (objects []*view.Object) {
	for _, kind := range kinds {
		for _, object := range v.Everywhere(v.Served(kind.In("").GroupKind(), kind.Versions...), "") {
			objects = append(objects, object.(*view.Object))
		}
	}
	return objects
}

package view

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"example.com/handover/internal/shared/kube"
)

// These conversions are between forms of an object that the API server has validated or this program has
// built. One that fails is a bug here, so it panics.

var ownScheme = sync.OnceValue(kube.Scheme)

func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}

func blank[T client.Object]() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }

// KindOf returns the kind of a Go type.
func KindOf[T client.Object]() schema.GroupVersionKind {
	return once(&kindsOfTypes, reflect.TypeFor[T](), func() schema.GroupVersionKind { return KeyOf(blank[T]()).Kind })
}

var kindsOfTypes sync.Map

// KeyOf names an object, typed or not.
func KeyOf(object client.Object) Key {
	return Key{must(apiutil.GVKForObject(object, ownScheme())), object.GetNamespace(), object.GetName()}
}

// KeyFor names an object of a Go type.
func KeyFor[T client.Object](namespace, name string) Key { return Key{KindOf[T](), namespace, name} }

// Name writes an object as "Kind namespace/name".
func Name(object client.Object) string { return KeyOf(object).String() }

// Unstructured returns a copy of an object, without its status.
func Unstructured(object client.Object) *Object {
	if plain, ok := object.(*Object); ok {
		return plain.DeepCopy()
	}
	converted := &Object{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(object))}
	converted.SetGroupVersionKind(KeyOf(object).Kind)
	delete(converted.Object, "status")
	return converted
}

// As returns a copy of an object as its Go type.
func As[T client.Object](object *Object) T {
	typed := blank[T]()
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed))
	return typed
}

// Typed is As for a built-in kind that is known only at run time. Any other object is returned as it is.
func Typed(object *Object) client.Object {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return object
	}
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed))
	return typed.(client.Object)
}

// Through changes an object by way of its Go type. Fields that the type lacks stay, except inside a list that changes.
func Through[T client.Object](object *Object, change func(T)) {
	typed := As[T](object)
	before := must(json.Marshal(typed))
	change(typed)
	if patch := must(jsonpatch.CreateMergePatch(before, must(json.Marshal(typed)))); string(patch) != "{}" {
		utilruntime.Must(object.UnmarshalJSON(must(jsonpatch.MergePatch(must(object.MarshalJSON()), patch))))
	}
}

// Get is View.Get for a Go type. The result is shared, like any object of the view.
func Get[T client.Object](v *View, namespace, name string) T {
	return Shared[T](v, v.Get(KeyFor[T](namespace, name)))
}

// List is View.List for a Go type.
func List[T client.Object](v *View, namespace string, matching labels.Set) []T {
	var all []T
	for _, object := range v.List(KindOf[T](), namespace, matching) {
		all = append(all, Shared[T](v, object))
	}
	return all
}

// Shared is As for an object of the view, which is converted only once. It returns nil for nil.
func Shared[T client.Object](v *View, object *Object) (typed T) {
	if object == nil {
		return typed
	}
	return Decoded(v, object, As[T])
}

// Decoded keeps what decode makes of an object of the view. There must be one decode for each type.
func Decoded[T any](v *View, object *Object, decode func(*Object) T) T {
	type decoding struct {
		object *Object
		into   reflect.Type
	}
	return once(&v.source.kept, decoding{object, reflect.TypeFor[T]()}, func() T { return decode(object) })
}

// Reader lets code that takes a client read through the view. Its lists take a namespace and plain labels.
func (v *View) Reader() client.Reader { return reader{v} }

type reader struct{ *View }

func (r reader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	v, kind := r.Aside(), KeyOf(into).Kind
	if object := v.Get(Key{kind, key.Namespace, key.Name}); object != nil {
		return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
	}
	return cmp.Or[error](v.Err(), apierrors.NewNotFound(schema.GroupResource{Resource: kind.Kind}, key.Name))
}

func (r reader) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	v, kind, asked := r.Aside(), must(apiutil.GVKForObject(into, ownScheme())), new(client.ListOptions).ApplyOptions(options)
	var items []runtime.Object
	for _, object := range v.List(kind.GroupVersion().WithKind(strings.TrimSuffix(kind.Kind, "List")), asked.Namespace, must(labels.ConvertSelectorToLabelsMap(asked.LabelSelector.String()))) {
		items = append(items, Typed(object))
	}
	return cmp.Or(v.Err(), meta.SetList(into, items))
}

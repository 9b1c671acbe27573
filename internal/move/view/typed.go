package view

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	goruntime "runtime"
	"strings"
	"sync"
	"weak"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"example.com/handover/internal/move/tree"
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
	typed, convert := As[T](object), runtime.DefaultUnstructuredConverter.ToUnstructured
	before := typed.DeepCopyObject()
	if change(typed); !reflect.DeepEqual(before, runtime.Object(typed)) {
		applyChanges(object.Object, must(convert(before)), must(convert(typed)))
	}
}

func applyChanges(to, before, after tree.Node) {
	maps.DeleteFunc(to, func(field string, _ any) bool { return before[field] != nil && after[field] == nil })
	for field, value := range after {
		inner, isNode := value.(tree.Node)
		switch stored := tree.Child(to, field); {
		case reflect.DeepEqual(before[field], value) || value == nil:
		case isNode && stored != nil:
			applyChanges(stored, tree.Child(before, field), inner)
		default:
			to[field] = value
		}
	}
}

// Get is View.Get for a Go type. The result is shared, like any object of the view.
func Get[T client.Object](v *View, namespace, name string) T {
	return Shared[T](v.Get(KeyFor[T](namespace, name)))
}

// List is View.List for a Go type.
func List[T client.Object](v *View, namespace string, matching labels.Set) []T {
	var all []T
	for _, object := range v.List(KindOf[T](), namespace, matching) {
		all = append(all, Shared[T](object))
	}
	return all
}

// Shared is As for an object of the view, which is converted only once. It returns nil for nil.
func Shared[T client.Object](object *Object) (typed T) {
	if object == nil {
		return typed
	}
	return Decoded(object, As[T])
}

// decodings must hold no pointer to an object, which would then never be freed.
var decodings sync.Map

// Decoded keeps what decode makes of an object of a view, for as long as the object lives. There must be one decode
// for each type.
func Decoded[T any](object *Object, decode func(*Object) T) T {
	type decoding struct {
		object weak.Pointer[Object]
		into   reflect.Type
	}
	key := decoding{weak.Make(object), reflect.TypeFor[T]()}
	return once(&decodings, key, func() T {
		goruntime.AddCleanup(object, func(key decoding) { decodings.Delete(key) }, key)
		return decode(object)
	})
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

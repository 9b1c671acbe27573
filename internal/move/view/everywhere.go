package view

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/kube"
)

// Everywhere returns a kind's objects in all namespaces, or else in the home ones, with a gap. A built-in kind comes
// as its Go type, which takes a fraction of the memory. where is a field selector, and may be empty.
func (v *View) Everywhere(kind schema.GroupVersionKind, where string) []client.Object {
	objects, err := v.source.listAs(Key{Kind: kind}, where)
	if err != nil {
		var seen []string
		for _, namespace := range v.source.home {
			if part, partErr := v.source.listAs(Key{Kind: kind, Namespace: namespace}, where); partErr == nil {
				objects, seen = append(objects, part...), append(seen, namespace)
			}
		}
		v.Miss(NewGap(strings.TrimSuffix("list "+Key{Kind: kind}.Resource()+" outside "+strings.Join(seen, " and "), " outside "), err))
	}
	defer v.source.lock()()
	for collection, written := range v.written {
		if collection.Kind != kind {
			continue
		}
		objects = slices.DeleteFunc(objects, func(object client.Object) bool {
			_, changed := written.objects[object.GetName()]
			return changed && object.GetNamespace() == collection.Namespace
		})
		for _, object := range new(snapshot).with(written.objects).sorted() {
			objects = append(objects, Typed(object))
		}
	}
	return objects
}

// Names returns a namespace's objects of a kind with their metadata alone, as for Secrets.
func (v *View) Names(kind schema.GroupVersionKind, namespace string) (objects []*Object) {
	collection, empty := Key{Kind: kind, Namespace: namespace}, &metav1.PartialObjectMetadataList{}
	empty.SetGroupVersionKind(emptyList(kind).GroupVersionKind())
	found, err := v.source.listInto(empty, collection, "")
	v.fail(collection, err)
	for _, metadata := range found {
		objects = append(objects, &Object{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(metadata))})
		objects[len(objects)-1].SetGroupVersionKind(kind)
	}
	return objects
}

func (s *source) listAs(collection Key, where string) ([]client.Object, error) {
	var empty client.ObjectList = emptyList(collection.Kind)
	if typed, err := scheme.Scheme.New(empty.GetObjectKind().GroupVersionKind()); err == nil {
		empty = typed.(client.ObjectList)
	}
	return s.listInto(empty, collection, where)
}

func (s *source) listInto(empty client.ObjectList, collection Key, where string) ([]client.Object, error) {
	type listing struct {
		objects []client.Object
		err     error
	}
	found := once(&s.kept, fmt.Sprintf("%T %v %s %s", empty, collection.Kind, collection.Namespace, where), func() (found listing) {
		if s.client != nil {
			found.err = unlessAbsent(kube.Each(s.ctx, s.client, empty, func(object client.Object) error {
				object.SetManagedFields(nil)
				found.objects = append(found.objects, object)
				return nil
			}, &client.ListOptions{Namespace: collection.Namespace, FieldSelector: fields.ParseSelectorOrDie(where)}))
		}
		return found
	})
	return slices.Clone(found.objects), found.err
}

// Served returns a kind in the first of the versions that the cluster serves, or in its preferred one. A kind that
// is not installed has no objects in any version.
func (v *View) Served(kind schema.GroupKind, versions ...string) schema.GroupVersionKind {
	return once(&v.source.kept, kind, func() schema.GroupVersionKind {
		if c := v.source.client; c != nil {
			if mapping, err := c.RESTMapper().RESTMapping(kind, versions...); err == nil {
				return mapping.GroupVersionKind
			}
		}
		return kind.WithVersion("v1")
	})
}

// Once works something out one time for a view and its forks. It must not depend on what they have written.
func Once[T any](v *View, name string, compute func() T) T {
	return once(&v.source.kept, name, compute)
}

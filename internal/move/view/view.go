// Package view is the cluster as planning sees it. Each object is read once, when it is first asked for, and
// is kept unstructured, so that no field newer than this program is dropped. Writes change only the view.
//
// A read that fails looks like absence and is remembered. Check Err before acting on what was planned.
package view

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Object is shared by all who read it. Copy one before changing it.
type Object = unstructured.Unstructured

// Key names an object. Without a name it stands for all of a kind in a namespace.
type Key struct {
	Kind            schema.GroupVersionKind
	Namespace, Name string
}

func (k Key) String() string {
	switch {
	case k.Name == "":
		return "each " + k.Kind.Kind + " in " + k.Namespace
	case k.Namespace == "":
		return k.Kind.Kind + " " + k.Name
	}
	return k.Kind.Kind + " " + k.Namespace + "/" + k.Name
}

func (k Key) collection() Key { return Key{Kind: k.Kind, Namespace: k.Namespace} }

// Failure is a read that did not succeed.
type Failure struct {
	Key Key
	Err error
}

// View serves one goroutine.
type View struct {
	source *source
	// written holds, by collection and name, what Put and Delete have changed. A deleted object is nil.
	written         map[Key]map[string]*Object
	failures        *[]Failure
	ignoresRefusals bool
}

// New reads through reader, for as long as ctx lasts.
func New(ctx context.Context, reader client.Reader) *View {
	return &View{source: newSource(ctx, reader), written: map[Key]map[string]*Object{}, failures: new([]Failure)}
}

// Of is a view of these objects and no others.
func Of(objects ...client.Object) *View {
	v := New(context.Background(), nil)
	for _, object := range objects {
		v.Put(Unstructured(object))
	}
	return v
}

// Fork returns a view whose writes leave this one alone. Its failed reads count for both.
func (v *View) Fork() *View {
	fork := &View{source: v.source, written: make(map[Key]map[string]*Object, len(v.written)), failures: v.failures, ignoresRefusals: v.ignoresRefusals}
	for collection, objects := range v.written {
		fork.written[collection] = maps.Clone(objects)
	}
	return fork
}

// Aside returns the same view with failed reads of its own, for a reader that can do without them.
func (v *View) Aside() *View {
	return &View{source: v.source, written: v.written, failures: new([]Failure)}
}

// IgnoringRefusals returns the same view, for a reader that takes what the user may not read for absent.
func (v *View) IgnoringRefusals() *View {
	return &View{source: v.source, written: v.written, failures: v.failures, ignoresRefusals: true}
}

// Get returns nil for an object that does not exist.
func (v *View) Get(key Key) *Object {
	if object, written := v.written[key.collection()][key.Name]; written {
		return object
	}
	object, err := v.source.get(key)
	v.fail(key, err)
	return object
}

// List returns a namespace's objects of one kind that have the labels, sorted by name.
func (v *View) List(kind schema.GroupVersionKind, namespace string, matching labels.Set) []*Object {
	collection := Key{Kind: kind, Namespace: namespace}
	stored, err := v.source.list(collection, matching)
	v.fail(collection, err)
	written := v.written[collection]
	if len(written) == 0 {
		return slices.Clone(stored)
	}
	byName := maps.Clone(written)
	for _, object := range stored {
		if _, changed := byName[object.GetName()]; !changed {
			byName[object.GetName()] = object
		}
	}
	var objects []*Object
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if object := byName[name]; object != nil && hasLabels(object, matching) {
			objects = append(objects, object)
		}
	}
	return objects
}

// Put makes object the one that the view holds under its name.
func (v *View) Put(object *Object) { v.write(KeyOf(object), object) }

// Delete makes the view hold nothing under a name.
func (v *View) Delete(key Key) { v.write(key, nil) }

// Reread replaces what the view holds under a name with what the server holds now.
func (v *View) Reread(key Key) (*Object, error) {
	object, err := v.source.fetch(key)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", key, err)
	}
	v.write(key, object)
	return object, nil
}

func (v *View) write(key Key, object *Object) {
	if v.written[key.collection()] == nil {
		v.written[key.collection()] = map[string]*Object{}
	}
	v.written[key.collection()][key.Name] = object
}

func (v *View) fail(key Key, err error) {
	if err == nil || v.ignoresRefusals && apierrors.IsForbidden(err) {
		return
	}
	if !slices.ContainsFunc(*v.failures, func(known Failure) bool { return known.Key == key }) {
		*v.failures = append(*v.failures, Failure{key, err})
	}
}

// Err returns the first read that failed.
func (v *View) Err() error {
	if len(*v.failures) == 0 {
		return nil
	}
	first := (*v.failures)[0]
	return fmt.Errorf("reading %s: %w", first.Key, first.Err)
}

// Failures returns the reads that failed.
func (v *View) Failures() []Failure { return slices.Clone(*v.failures) }

// Refused returns the reads that the user may not make, and forgets them. Err then reports only other failures.
func (v *View) Refused() (refused []Failure) {
	*v.failures = slices.DeleteFunc(*v.failures, func(failure Failure) bool {
		if apierrors.IsForbidden(failure.Err) {
			refused = append(refused, failure)
		}
		return apierrors.IsForbidden(failure.Err)
	})
	return refused
}

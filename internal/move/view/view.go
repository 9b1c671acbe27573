// Package view is the one reader of the cluster. Each object is read once, when it is first asked for, and is kept
// unstructured, so that no field newer than this program is dropped. Writes change only the view.
//
// A read that fails looks like absence and is remembered as a gap. Check Err before acting on what was planned.
package view

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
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
		return "each " + k.Kind.Kind + within(k.Namespace)
	case k.Namespace == "":
		return k.Kind.Kind + " " + k.Name
	}
	return k.Kind.Kind + " " + k.Namespace + "/" + k.Name
}

// Path writes it as Kind/namespace/name.
func (k Key) Path() string { return strings.Replace(k.String(), " ", "/", 1) }

// Resource is the kind as kubectl and RBAC spell it, such as deployments.apps.
func (k Key) Resource() string {
	resource, _ := meta.UnsafeGuessKindToResource(k.Kind)
	return strings.Replace(resource.GroupResource().String(), "gatewaies", "gateways", 1)
}

func (k Key) collection() Key { return Key{Kind: k.Kind, Namespace: k.Namespace} }

// View is safe for concurrent use.
type View struct {
	source *source
	// written holds what Put and Delete have changed, by collection. The source's mutex guards it, and gaps.
	written         map[Key]*layer
	gaps            *[]Gap
	ignoresRefusals bool
}

// layer holds the writes to one collection, with nil for a deleted object.
type layer struct {
	objects map[string]*Object
	// merged is stored with the writes on top, until the next write.
	merged, stored *snapshot
}

// New reads through c, for as long as ctx lasts. A user who may not list a kind everywhere still gets it from the
// home namespaces.
func New(ctx context.Context, c client.Client, home ...string) *View {
	return &View{source: newSource(ctx, c, home), written: map[Key]*layer{}, gaps: new([]Gap)}
}

// Of is a view of these objects and no others.
func Of(objects ...client.Object) *View {
	v := New(context.Background(), nil)
	for _, object := range objects {
		v.Put(Unstructured(object))
	}
	return v
}

// Client is for what no view can answer, such as a dry run.
func (v *View) Client() (context.Context, client.Client) { return v.source.ctx, v.source.client }

// Fork returns a view whose writes leave this one alone. Its gaps count for both.
func (v *View) Fork() *View {
	defer v.source.lock()()
	fork := *v
	fork.written = make(map[Key]*layer, len(v.written))
	for collection, written := range v.written {
		fork.written[collection] = &layer{maps.Clone(written.objects), written.merged, written.stored}
	}
	return &fork
}

// Aside returns the same view with gaps of its own, for a reader that can do without what it misses.
func (v *View) Aside() *View { return &View{source: v.source, written: v.written, gaps: new([]Gap)} }

// IgnoringRefusals returns the same view, for a reader that takes what the user may not read for absent.
func (v *View) IgnoringRefusals() *View {
	return &View{source: v.source, written: v.written, gaps: v.gaps, ignoresRefusals: true}
}

// Get returns nil for an object that does not exist.
func (v *View) Get(key Key) *Object {
	object, _ := v.Look(key)
	return object
}

// Look is Get for a reader that must tell absence from a failed read. Only when seen is true does nil mean absence.
func (v *View) Look(key Key) (object *Object, seen bool) {
	unlock := v.source.lock()
	if written := v.written[key.collection()]; written != nil {
		object, seen = written.objects[key.Name]
	}
	if unlock(); seen {
		return object, true
	}
	found := v.source.read(query{collection: key.collection(), name: key.Name})
	v.fail(key, found.err)
	return found.named(key.Name), found.err == nil
}

// List returns the objects of one kind that have the labels, sorted by name. Without a namespace it is for a kind
// that has none.
func (v *View) List(kind schema.GroupVersionKind, namespace string, matching labels.Set) []*Object {
	return v.snapshot(Key{Kind: kind, Namespace: namespace}, matching).matching(matching)
}

// Selected is List for any label selector. For a kind that has namespaces, it takes one or all of them.
func (v *View) Selected(collection Key, selector string) []*Object {
	parsed := must(labels.Parse(selector))
	return slices.DeleteFunc(v.withWrites(collection, v.source.remembered(query{collection: collection, labels: selector})).matching(nil), func(object *Object) bool {
		return !parsed.Matches(labels.Set(object.GetLabels()))
	})
}

// Listed is Look by way of a list.
func (v *View) Listed(key Key) (object *Object, seen bool) {
	return v.snapshot(key.collection(), nil).named(key.Name), v.source.read(query{collection: key.collection()}).err == nil
}

// snapshot holds at least the objects that have the labels.
func (v *View) snapshot(collection Key, matching labels.Set) *snapshot {
	return v.withWrites(collection, v.source.read(query{collection: collection, labels: matching.String()}))
}

func (v *View) withWrites(collection Key, found answer) *snapshot {
	v.fail(collection, found.err)
	defer v.source.lock()()
	written := v.written[collection]
	if written == nil {
		return found.snapshot
	}
	if written.merged == nil || written.stored != found.snapshot {
		written.stored, written.merged = found.snapshot, found.with(written.objects)
	}
	return written.merged
}

// Put makes object the one that the view holds under its name.
func (v *View) Put(object *Object) { v.write(KeyOf(object), trim(object)) }

// Delete makes the view hold nothing under a name.
func (v *View) Delete(key Key) { v.write(key, nil) }

// Reread replaces what the view holds under a name with what the server holds now.
func (v *View) Reread(key Key) (*Object, error) {
	found := v.source.fetch(query{collection: key.collection(), name: key.Name})
	if found.err != nil {
		return nil, fmt.Errorf("reading %s: %w", key, found.err)
	}
	v.write(key, found.named(key.Name))
	return found.named(key.Name), nil
}

func (v *View) write(key Key, object *Object) {
	defer v.source.lock()()
	written := v.written[key.collection()]
	if written == nil {
		written = &layer{objects: map[string]*Object{}}
		v.written[key.collection()] = written
	}
	written.objects[key.Name], written.merged = object, nil
}

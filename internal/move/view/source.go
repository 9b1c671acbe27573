package view

import (
	"cmp"
	"context"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/shared/kube"
)

// source remembers the server's answers, for a view and its forks.
type source struct {
	ctx    context.Context
	client client.Client
	home   []string
	// watcher is set in a view that follows the cluster.
	watcher *watcher
	// kept holds what is worked out once: lists across namespaces, and the kinds.
	kept sync.Map

	mu      sync.Mutex
	answers map[query]func() answer
	// first holds each object as it was first read, so that one plan never sees two versions of it.
	first map[Key]*Object
	// partial counts, by collection, the requests for a part of it.
	partial map[Key]int
}

// query is for a whole collection, for those with some labels, or for one name.
type query struct {
	collection   Key
	labels, name string
}

type answer struct {
	*snapshot
	// version is where a watch can take up from. It is empty if none can.
	version string
	err     error
}

func newSource(ctx context.Context, c client.Client, home []string) *source {
	home = slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(home)), func(namespace string) bool { return namespace == "" }))
	return &source{ctx: ctx, client: c, home: home, answers: map[query]func() answer{}, first: map[Key]*Object{}, partial: map[Key]int{}}
}

func (s *source) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// mostPartialReads is how often a part of a collection is asked for before one list of it all is the cheaper way.
const mostPartialReads = 12

// read may answer with more than was asked for.
func (s *source) read(asked query) answer {
	whole := query{collection: asked.collection}
	unlock := s.lock()
	if s.answers[asked] == nil {
		s.partial[asked.collection]++
	}
	worthListing := s.answers[whole] != nil || s.partial[asked.collection] > mostPartialReads
	if unlock(); worthListing {
		if all := s.remembered(whole); all.err == nil {
			return all
		}
	}
	return s.remembered(asked)
}

func (s *source) remembered(asked query) answer {
	unlock := s.lock()
	known := s.answers[asked]
	if known == nil {
		known = sync.OnceValue(func() answer { return s.keepFirst(s.fetch(asked)) })
		s.answers[asked] = known
	}
	unlock()
	return known()
}

func (s *source) keepFirst(found answer) answer {
	defer s.lock()()
	for name, object := range found.byName {
		if key := KeyOf(object); s.watcher == nil {
			s.first[key] = cmp.Or(s.first[key], object)
			found.byName[name] = s.first[key]
		}
	}
	return found
}

func (s *source) fetch(asked query) (found answer) {
	if s.client == nil {
		return answer{snapshot: &snapshot{}}
	}
	if asked.name == "" || s.watcher != nil { // Only a list says where to watch from.
		if found = s.fetchList(asked); asked.name == "" || found.err == nil {
			return found
		}
	}
	object := &Object{}
	object.SetGroupVersionKind(asked.collection.Kind)
	if err := s.client.Get(s.ctx, client.ObjectKey{Namespace: asked.collection.Namespace, Name: asked.name}, object); err != nil {
		return answer{snapshot: &snapshot{}, err: unlessAbsent(err)}
	}
	return answer{snapshot: &snapshot{byName: map[string]*Object{asked.name: trim(object)}}}
}

func (s *source) fetchList(asked query) answer {
	found, empty := answer{snapshot: &snapshot{byName: map[string]*Object{}}}, emptyList(asked.collection.Kind)
	found.err = unlessAbsent(kube.Each(s.ctx, s.client, empty, func(object *Object) error {
		found.byName[asked.nameOf(object)] = trim(object)
		return nil
	}, asked.options()))
	found.version = empty.GetResourceVersion()
	return found
}

func emptyList(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// nameOf tells apart the namesakes in a list across namespaces.
func (q query) nameOf(object *Object) string {
	if namespace := object.GetNamespace(); namespace != q.collection.Namespace {
		return namespace + "/" + object.GetName()
	}
	return object.GetName()
}

func (q query) options() *client.ListOptions {
	options := &client.ListOptions{Namespace: q.collection.Namespace}
	if q.name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", q.name)
	}
	if selector, err := labels.Parse(q.labels); err == nil && q.labels != "" { // A snapshot is filtered again anyway.
		options.LabelSelector = selector
	}
	return options
}

// trim keeps who manages an object's fields, and drops the lists of those, which are half the bytes of most objects.
func trim(object *Object) *Object {
	for _, entry := range tree.Items(object.Object, "metadata", "managedFields") {
		if entry["fieldsV1"] != nil {
			delete(entry, "fieldsV1")
		}
	}
	return object
}

// unlessAbsent drops the errors for a missing object and for a kind that is not installed.
func unlessAbsent(err error) error {
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
}

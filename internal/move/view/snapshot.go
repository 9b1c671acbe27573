package view

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
)

// snapshot is some objects of one kind. It never changes, so what is derived from it can be kept.
type snapshot struct {
	byName  map[string]*Object
	derived sync.Map
}

func (s *snapshot) named(name string) *Object { return s.byName[name] }

// with returns the snapshot after some changes, in which nil is a deletion.
func (s *snapshot) with(changes map[string]*Object) *snapshot {
	byName := maps.Collect(maps.All(s.byName))
	maps.Copy(byName, changes)
	maps.DeleteFunc(byName, func(_ string, object *Object) bool { return object == nil })
	return &snapshot{byName: byName}
}

func once[K comparable, T any](kept *sync.Map, key K, compute func() T) T {
	known, found := kept.Load(key)
	if !found {
		known, _ = kept.LoadOrStore(key, sync.OnceValue(compute))
	}
	return known.(func() T)()
}

func (s *snapshot) sorted() []*Object {
	return once(&s.derived, "sorted", func() (objects []*Object) {
		for _, name := range slices.Sorted(maps.Keys(s.byName)) {
			objects = append(objects, s.byName[name])
		}
		return objects
	})
}

func (s *snapshot) matching(wanted labels.Set) []*Object {
	if len(wanted) == 0 {
		return slices.Clone(s.sorted())
	}
	return once(&s.derived, "labels", func() Index { return NewIndex(s.sorted(), (*Object).GetLabels) }).Having(wanted)
}

// Derived returns what derive makes of a namespace's objects of one kind, and keeps it until one of them changes.
// A set of a thousand Services asks the same of the same list a thousand times.
func Derived[T any](v *View, collection Key, name string, derive func([]*Object) T) T {
	s := v.snapshot(collection, nil)
	return once(&s.derived, name, func() T { return derive(s.sorted()) })
}

// Index finds objects by labels, or by selectors, without looking at the others.
type Index struct {
	pairs  map[*Object]map[string]string
	byPair map[[2]string][]*Object
	// byRarest has each object once, under its least common pair. Those without any are under the empty pair.
	byRarest map[[2]string][]*Object
}

// NewIndex keeps the order of the objects.
func NewIndex(objects []*Object, pairsOf func(*Object) map[string]string) Index {
	index := Index{map[*Object]map[string]string{}, map[[2]string][]*Object{}, map[[2]string][]*Object{}}
	for _, object := range objects {
		index.pairs[object] = pairsOf(object)
		for key, value := range index.pairs[object] {
			index.byPair[[2]string{key, value}] = append(index.byPair[[2]string{key, value}], object)
		}
	}
	for _, object := range objects {
		rarest := index.rarest(index.pairs[object])
		index.byRarest[rarest] = append(index.byRarest[rarest], object)
	}
	return index
}

func (x Index) rarest(pairs map[string]string) (rarest [2]string) {
	for key, value := range pairs {
		if pair := [2]string{key, value}; rarest[0] == "" || len(x.byPair[pair]) < len(x.byPair[rarest]) {
			rarest = pair
		}
	}
	return rarest
}

// Having returns the objects that have all of a selector's pairs. An empty selector gets none.
func (x Index) Having(selector map[string]string) []*Object {
	return slices.DeleteFunc(slices.Clone(x.byPair[x.rarest(selector)]), func(object *Object) bool { return !HasLabels(x.pairs[object], selector) })
}

// Selecting returns the objects whose pairs are all among the labels, sorted by name.
func (x Index) Selecting(set map[string]string) []*Object {
	found := slices.Clone(x.byRarest[[2]string{}])
	for key, value := range set {
		found = append(found, x.byRarest[[2]string{key, value}]...)
	}
	slices.SortFunc(found, func(a, b *Object) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return slices.DeleteFunc(found, func(object *Object) bool { return !HasLabels(set, x.pairs[object]) })
}

// HasLabels reports whether have holds each pair of want.
func HasLabels(have, want map[string]string) bool {
	for key, value := range want {
		if actual, found := have[key]; !found || actual != value {
			return false
		}
	}
	return true
}

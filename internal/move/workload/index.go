package workload

import (
	"cmp"
	"slices"

	"example.com/handover/internal/move/view"
)

// Indexed returns a collection's objects that have any of the wanted keys, sorted by name. The index is made once, so
// its name must stand for keysOf.
func Indexed[K comparable](v *view.View, collection view.Key, index string, keysOf func(*view.Object) []K, wanted ...K) (found []*view.Object) {
	byKey := view.Derived(v, collection, index, func(all []*view.Object) map[K][]*view.Object {
		byKey := map[K][]*view.Object{}
		for _, object := range all {
			for _, key := range keysOf(object) {
				byKey[key] = append(byKey[key], object)
			}
		}
		return byKey
	})
	for _, key := range wanted {
		found = append(found, byKey[key]...)
	}
	slices.SortFunc(found, func(a, b *view.Object) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return slices.Compact(found)
}

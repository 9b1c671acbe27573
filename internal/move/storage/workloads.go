package storage

import (
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Keeper is a running workload that has data, in its pods or on claims.
type Keeper struct {
	*view.Object
	// ancestors are itself, its owners, and so on.
	ancestors lineage
}

// GoesWith reports whether deleting an object deletes the workload.
func (k Keeper) GoesWith(object view.Key) bool { return k.ancestors.has(object) }

// Keepers returns those of a namespace.
func Keepers(v *view.View, namespace string) (keepers []Keeper) {
	index := owners{v, namespace}
	for _, object := range workload.InRole(v, namespace, workload.Workload) {
		if DropsData(object) || workload.ScaleOf(object) > 0 && (workload.KeepsData(object) || len(StoreVolumes(object)) > 0) {
			key := view.KeyOf(object)
			key.Namespace = ""
			keepers = append(keepers, Keeper{object, index.climb(nil, key)})
		}
	}
	return keepers
}

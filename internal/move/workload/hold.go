package workload

import (
	"encoding/json"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/policy"
)

// annotationHold is kept on the object, since a journal cannot prove what an object in another namespace held.
const annotationHold = policy.Group + "/move-held"

// Hold says which counts in an object's spec a move has raised, so that they can be put back.
type Hold struct {
	By    string           `json:"by"`
	Floor int32            `json:"floor"`
	Was   map[string]int32 `json:"was"`
}

// HoldOn returns the hold that an object carries.
func HoldOn(object *view.Object) (hold Hold, held bool) {
	err := json.Unmarshal([]byte(object.GetAnnotations()[annotationHold]), &hold)
	return hold, err == nil
}

// HoldAutoscaler stops an autoscaler from going below floor.
func HoldAutoscaler(autoscaler *view.Object, by string, floor int32) {
	raise(autoscaler, by, floor, "minReplicas", "maxReplicas")
}

// HoldScale scales someone else's workload up to floor.
func HoldScale(workload *view.Object, by string, floor int32) { raise(workload, by, floor, "replicas") }

func raise(object *view.Object, by string, floor int32, fields ...string) {
	if count(object, fields[0]) >= floor {
		return
	}
	Release(object)
	hold := Hold{By: by, Floor: floor, Was: map[string]int32{}}
	for _, field := range fields {
		if was := count(object, field); was < floor {
			hold.Was[field] = was
			tree.Set(object.Object, int64(floor), "spec", field)
		}
	}
	encoded, _ := json.Marshal(hold) // Strings and numbers cannot fail.
	Annotate(object, annotationHold, string(encoded))
}

// Release puts back each count that is still as the hold left it.
func Release(object *view.Object) {
	putBack(object, object)
	Unannotate(object, annotationHold)
}

func putBack(object, held *view.Object) {
	hold, _ := HoldOn(held)
	for field, was := range hold.Was {
		if tree.At[int64](object.Object, "spec", field) == int64(hold.Floor) {
			tree.Set(object.Object, int64(was), "spec", field)
		}
	}
}

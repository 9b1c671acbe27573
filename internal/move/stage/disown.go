package stage

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

const fieldManager = "handover"

// placeholder stands in for the last entry. With none, the first apply would find every field owned.
const placeholder = `{"op":"add","path":"/metadata/managedFields/-","value":{"manager":"` + fieldManager + `-move","operation":"Update","apiVersion":%q,` +
	`"fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:annotations":{"f:` + journal.AnnotationCreatedBy + `":{}}}}}}`

// disowning returns the JSON patch that gives up the move's fields, or "" if it has none.
func disowning(object *view.Object) string {
	if object == nil {
		return ""
	}
	var steps []string
	entries := tree.Items(object.Object, "metadata", "managedFields")
	for i, entry := range slices.Backward(entries) {
		if entry["manager"] == fieldManager {
			steps = append(steps, fmt.Sprintf(`{"op":"test","path":"/metadata/managedFields/%d/manager","value":%q},{"op":"remove","path":"/metadata/managedFields/%[1]d"}`, i, fieldManager))
		}
	}
	if len(steps) == 0 {
		return ""
	} else if len(steps) == len(entries) {
		steps = append(steps, fmt.Sprintf(placeholder, object.GetAPIVersion()))
	}
	return "[" + strings.Join(steps, ",") + "]"
}

// disown tries again if a controller's write has moved the entries.
func (r *Runner) disown(ctx context.Context, v *view.View, key view.Key) error {
	for patch := disowning(v.Get(key)); patch != ""; {
		object := v.Get(key).DeepCopy()
		err := r.Retry(ctx, func() error { return r.Client.Patch(ctx, object, client.RawPatch(types.JSONPatchType, []byte(patch))) })
		if err == nil {
			// Someone else's change must stay unseen, so that the next edit of the object finds out.
			if reflect.DeepEqual(asOwnerWrote(object), asOwnerWrote(v.Get(key))) {
				v.Put(object)
			}
			return nil
		}
		current, readErr := view.New(ctx, r.Client).Reread(key)
		if readErr != nil || disowning(current) == patch {
			return fmt.Errorf("changing %s: %w", key, err)
		}
		patch = disowning(current)
	}
	return nil
}

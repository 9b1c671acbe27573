package helmrelease

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

// manager is who writes a release's objects, and how.
type manager struct {
	name      string
	operation metav1.ManagedFieldsOperationType
}

func managersOf(object *view.Object) (all []manager) {
	for _, entry := range tree.Items(object.Object, "metadata", "managedFields") {
		if entry["subresource"] == nil {
			all = append(all, manager{tree.Text(entry, "manager"), metav1.ManagedFieldsOperationType(tree.Text(entry, "operation"))})
		}
	}
	return all
}

// managerOf asks the old objects, since Helm goes by the name of its program. The name is "" if they do not say.
func managerOf(s *stage.State, release journal.Release, r record) manager {
	found := manager{operation: metav1.ManagedFieldsOperationUpdate}
	if r.ApplyMethod == "ssa" {
		found.operation = metav1.ManagedFieldsOperationApply
	}
	for _, object := range installed(s, release.Name, s.Journal.From, s.Journal.To) {
		for _, m := range managersOf(object) {
			if m.operation == found.operation && strings.Contains(m.name, "helm") {
				return m
			} else if m.operation == found.operation && r.ApplyMethod == "ssa" {
				found = m
			}
		}
	}
	return found
}

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// manageFields makes Helm the manager of an entry's fields, and changes no value. A server-side apply removes a field
// that the chart has dropped only if Helm manages it. The new entry takes the place of any that Helm has.
func manageFields(s *stage.State, l listed, m manager) []stage.Edit {
	stored := s.View.IgnoringRefusals().Get(l.key)
	if m.name == "" || stored == nil {
		return nil
	}
	return []stage.Edit{{Needs: stage.RightsOn(l.key, "patch"), Live: func(ctx context.Context, r *stage.Runner) error {
		fields, err := fieldsOf(l.Object)
		if err != nil {
			r.Notef("Helm may not remove a field of %s that the chart drops: %v", l.key, err)
			return nil
		}
		entry, _ := json.Marshal(metav1.ManagedFieldsEntry{ // It holds only JSON.
			Manager: m.name, Operation: m.operation, APIVersion: l.GetAPIVersion(), FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{Raw: fields},
		})
		patch := fmt.Appendf(nil, `[{"op":"add","path":"/metadata/managedFields/-","value":%s}]`, entry)
		return client.IgnoreNotFound(r.Retry(ctx, func() error {
			return r.Client.Patch(ctx, stored.DeepCopy(), client.RawPatch(types.JSONPatchType, patch))
		}))
	}}}
}

func fieldsOf(object *view.Object) ([]byte, error) {
	converter := builtInTypes()
	if !scheme.Scheme.Recognizes(object.GroupVersionKind()) {
		converter = managedfields.NewDeducedTypeConverter()
	}
	value, err := converter.ObjectToTyped(object, typed.AllowDuplicates)
	if err != nil {
		return nil, err
	}
	fields, err := value.ToFieldSet()
	if err != nil {
		return nil, err
	}
	path := fieldpath.MakePathOrDie
	return fields.Difference(fieldpath.NewSet(path("apiVersion"), path("kind"), path("metadata"), path("metadata", "name"), path("metadata", "namespace"))).ToJSON()
}

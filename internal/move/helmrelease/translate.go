package helmrelease

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// translate makes an object of the old release's manifest or hooks one of the new.
func translate(j *journal.Journal, object *view.Object) {
	if giveBack(object); object.GetNamespace() == j.From {
		object.SetNamespace(j.To)
	}
	if object.GroupVersionKind() == namespaceKind && object.GetName() == j.From {
		object.SetName(j.To)
		if _, named := object.GetLabels()[corev1.LabelMetadataName]; named {
			tree.Set(object.Object, j.To, "metadata", "labels", corev1.LabelMetadataName)
		}
	}
	for _, subject := range tree.Items(object.Object, "subjects") {
		if subject["namespace"] == j.From {
			subject["namespace"] = j.To
		}
	}
}

// takeRewritten gives an entry the values that the move has rewritten, since a helm rollback applies it. It adds no
// field: an upgrade would take that for one which the chart has dropped.
func takeRewritten(j *journal.Journal, object, stored *view.Object) {
	key := view.KeyOf(stored)
	if claim := tree.Child(object.Object, "spec", "claimRef"); claim["namespace"] == j.From {
		claim["namespace"] = tree.Text(stored.Object, "spec", "claimRef", "namespace")
	}
	if !isRoute(key) && !slices.ContainsFunc(j.Carried, func(carried journal.Carried) bool { return carried.Key() == key }) {
		return
	}
	object.SetName(key.Name)
	for name, value := range workload.Settings(stored) {
		if _, has := object.GetAnnotations()[name]; has {
			workload.Annotate(object, name, value)
		}
	}
	for _, field := range []string{"subjects", "roleRef"} {
		if object.Object[field] != nil {
			tree.Set(object.Object, stored.Object[field], field)
		}
	}
	if spec := tree.Child(object.Object, "spec"); spec != nil {
		object.SetAPIVersion(stored.GetAPIVersion())
		for field := range spec {
			tree.Set(spec, tree.At[any](stored.Object, "spec", field), field)
		}
	}
}

// valuesFor returns the user's values for the target, and the keys that had told the chart to render into the old namespace.
func (r record) valuesFor(j *journal.Journal) (values tree.Node, keys []string) {
	_ = utiljson.Unmarshal(r.fields["config"], &values) // A release may have none.
	tree.Each("", values, func(parent string, node tree.Node) {
		for _, key := range []string{"namespace", "namespaceOverride"} {
			if node[key] == j.From && (key != "namespace" || parent == "" || parent == "global") {
				node[key], keys = j.To, append(keys, strings.TrimPrefix(parent+"."+key, "."))
			}
		}
	})
	return values, slices.Sorted(slices.Values(keys))
}

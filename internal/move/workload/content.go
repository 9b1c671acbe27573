package workload

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/controller"
)

// Content returns all of an object, of any kind, that must agree on both sides of a move: the whole of it, less
// what belongs to the cluster, to a tool or to the move. So a field that nobody thought of is compared.
func Content(object *view.Object) *view.Object {
	content := Written(object, "")
	kind := cmp.Or(KindOf(content), &Kind{})
	dropFromSpec(content, kind.LocalSpec...)
	if kind.Local != nil {
		kind.Local(content)
	}
	if kind.Role == Workload { // A restart changes the template, and not what runs.
		tree.Set(content.Object, nil, restartPath(content)...)
		if path := restartPath(content)[:len(restartPath(content))-1]; len(tree.Child(content.Object, path...)) == 0 {
			tree.Set(content.Object, nil, path...)
		}
	}
	settings, labels := Settings(content), content.GetLabels()
	controller.Unpin(settings)
	maps.DeleteFunc(content.Object, func(field string, value any) bool { return value == nil || !isBody(field) })
	tree.SetLabels(content.Object, labels, "metadata", "labels")
	tree.SetLabels(content.Object, settings, "metadata", "annotations")
	return content
}

func isBody(field string) bool {
	return field != "apiVersion" && field != "kind" && field != "metadata" && field != "status"
}

func restartPath(workload *view.Object) []string {
	return slices.Concat(KindOf(workload).Pods.Template, []string{"metadata", "annotations", "kubectl.kubernetes.io/restartedAt"})
}

// RestartedSince reports whether a workload was restarted later than its copy, whose pods may then hold older settings.
func RestartedSince(source, copied *view.Object) bool {
	restart := func(object *view.Object) time.Time {
		at, _ := time.Parse(time.RFC3339, tree.Text(object.Object, restartPath(object)...)) // Without one it is zero.
		return at
	}
	return RefOf(source).Plays(Workload) && restart(source).After(restart(copied))
}

// Body is Content without the labels and annotations.
func Body(object *view.Object) tree.Node {
	body := Content(object).Object
	delete(body, "metadata")
	return body
}

// SameBody compares two objects by that.
func SameBody(a, b *view.Object) bool { return reflect.DeepEqual(Body(a), Body(b)) }

// Unfit says why stored cannot be adopted in place of wanted, or returns "".
func Unfit(stored, wanted *view.Object) string {
	if unfit := KindOf(stored).Unfit; unfit != nil {
		return unfit(stored, wanted)
	}
	return unless(slices.Contains([]string{"", "immutable"}, tree.Difference("", Body(stored), Body(wanted))), "holds other data")
}

// CanBecome reports whether the API server would let Update make stored like wanted.
func CanBecome(stored, wanted *view.Object) bool {
	fixed := cmp.Or(KindOf(stored), &Kind{Fixed: []string{"roleRef"}}).Fixed
	return (stored.Object["immutable"] != true || SameBody(stored, wanted)) && !slices.ContainsFunc(fixed, func(field string) bool {
		path := strings.Split(field, ".")
		return !reflect.DeepEqual(tree.At[any](Content(stored).Object, path...), tree.At[any](Content(wanted).Object, path...))
	})
}

// Update gives stored the content of wanted.
func Update(stored, wanted *view.Object) {
	before := stored.DeepCopy()
	TakeMetadata(stored, Content(before), Content(wanted))
	maps.DeleteFunc(stored.Object, func(field string, _ any) bool { return isBody(field) })
	for field, value := range wanted.Object {
		if isBody(field) {
			tree.Set(stored.Object, value, field)
		}
	}
	kind := cmp.Or(KindOf(stored), &Kind{})
	carrySpec(stored, before, kind.LocalSpec...)
	if kind.KeepLocal != nil {
		kind.KeepLocal(stored, before)
	}
}

// TakeMetadata replaces the labels and annotations that one content has with those of another, and leaves the rest.
func TakeMetadata(object metav1.Object, had, wanted *view.Object) {
	replace := func(all, had, wanted map[string]string) map[string]string {
		all = maps.Collect(maps.All(all))
		maps.DeleteFunc(all, func(key, _ string) bool { return metav1.HasLabel(metav1.ObjectMeta{Labels: had}, key) })
		if maps.Copy(all, wanted); len(all) == 0 {
			return nil
		}
		return all
	}
	object.SetLabels(replace(object.GetLabels(), had.GetLabels(), wanted.GetLabels()))
	object.SetAnnotations(replace(object.GetAnnotations(), had.GetAnnotations(), wanted.GetAnnotations()))
}

func dropFromSpec(object *view.Object, fields ...string) {
	for _, field := range fields {
		tree.Set(object.Object, nil, "spec", field)
	}
}

func carrySpec(to, from *view.Object, fields ...string) {
	for _, field := range fields {
		tree.Set(to.Object, tree.At[any](from.Object, "spec", field), "spec", field)
	}
}

// count reads a number of replicas from the spec. Kubernetes takes a missing one for 1.
func count(object *view.Object, field string) int32 {
	if n, found, _ := unstructured.NestedInt64(object.Object, "spec", field); found {
		return int32(n)
	}
	return 1
}

package survey

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/view"
)

const concurrentLists = 8

// Contents returns a namespace's objects of every kind that the server lists and wanted accepts, apart
// from derived ones such as Events and Pods. Of a Secret it reads only the metadata.
func Contents(v *view.View, namespace string, wanted func(schema.GroupKind) bool) []*view.Object {
	return contents(v, namespace, func(kind schema.GroupKind) bool { return !IsDerived(kind) && wanted(kind) })
}

// Everything is Contents with the derived kinds. It leaves out only Events, metrics and reports.
func Everything(v *view.View, namespace string) []*view.Object {
	return contents(v, namespace, func(schema.GroupKind) bool { return true })
}

// IsInEveryNamespace reports whether the cluster itself puts the object in each namespace.
func IsInEveryNamespace(object *unstructured.Unstructured) bool {
	return slices.Contains([]string{
		"ServiceAccount/default", "ConfigMap/kube-root-ca.crt", "ConfigMap/istio-ca-root-cert", "ConfigMap/openshift-service-ca.crt",
	}, object.GroupVersionKind().GroupKind().String()+"/"+object.GetName())
}

// Across is Contents for the whole cluster, with the kinds that have no namespace. wanted must leave out Secrets.
func Across(v *view.View, wanted func(schema.GroupKind) bool) []*view.Object {
	return eachKind(v, "everywhere", func(aside *view.View, kind schema.GroupVersionKind, _ bool) (objects []*view.Object) {
		if IsDerived(kind.GroupKind()) || !wanted(kind.GroupKind()) {
			return nil
		}
		for _, object := range aside.Everywhere(kind, "") {
			plain, isPlain := object.(*view.Object)
			if !isPlain {
				plain = view.Unstructured(object)
			}
			objects = append(objects, plain)
		}
		return objects
	})
}

func contents(v *view.View, namespace string, wanted func(schema.GroupKind) bool) []*view.Object {
	return eachKind(v, "in "+namespace, func(aside *view.View, kind schema.GroupVersionKind, namespaced bool) []*view.Object {
		switch {
		case !namespaced || !wanted(kind.GroupKind()):
			return nil
		case kind == view.KindOf[*corev1.Secret]():
			return aside.Names(kind, namespace)
		}
		return aside.List(kind, namespace, nil)
	})
}

// eachKind reads the kinds side by side, and makes one gap of those that the user may not list.
func eachKind(v *view.View, where string, read func(aside *view.View, kind schema.GroupVersionKind, namespaced bool) []*view.Object) []*view.Object {
	kinds := Kinds(v)
	lists, refused := make([][]*view.Object, len(kinds)), make([]string, len(kinds))
	var reading errgroup.Group
	reading.SetLimit(concurrentLists)
	for i, kind := range kinds {
		reading.Go(func() error {
			aside := v.Aside()
			if lists[i] = read(aside, kind.GroupVersionKind, kind.Namespaced); len(aside.Refused()) > 0 {
				refused[i] = kind.Resource.String()
			}
			v.Miss(aside.Gaps()...)
			return nil
		})
	}
	_ = reading.Wait()
	if refused = slices.DeleteFunc(refused, func(resource string) bool { return resource == "" }); len(refused) > 0 {
		v.Miss(view.Gap{Action: "list " + strings.Join(refused, ", ") + " " + where, Reason: view.Forbidden})
	}
	return slices.Concat(lists...)
}

// NamespaceLabels gives a namespace that does not exist yet, or cannot be read, the one label that the server gives each.
func NamespaceLabels(v *view.View, name string) map[string]string {
	known := cmp.Or(view.Get[*corev1.Namespace](v, "", name), &corev1.Namespace{}).Labels
	if known[corev1.LabelMetadataName] == name {
		return known
	}
	return labels.Merge(known, labels.Set{corev1.LabelMetadataName: name})
}

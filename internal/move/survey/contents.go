package survey

import (
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/view"
)

const concurrentLists = 8

// Contents returns a namespace's objects of every kind that the server lists and wanted accepts, apart
// from derived ones such as Events and Pods. Of a Secret it reads only the metadata.
func Contents(v *view.View, namespace string, wanted func(schema.GroupKind) bool) []*view.Object {
	return contents(v, namespace, func(kind schema.GroupKind) bool { return !isDerived(kind) && wanted(kind) })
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

func contents(v *view.View, namespace string, wanted func(schema.GroupKind) bool) []*view.Object {
	_, c := v.Client()
	catalog := view.Once(v, "kinds", func() catalog { return discover(c) })
	v.Miss(catalog.gaps...)
	lists, aside := make([][]*view.Object, len(catalog.kinds)), v.Aside()
	var reading errgroup.Group
	reading.SetLimit(concurrentLists)
	for i, kind := range catalog.kinds {
		reading.Go(func() error {
			switch {
			case !wanted(kind.GroupKind()):
			case kind == view.KindOf[*corev1.Secret]():
				lists[i] = aside.Names(kind, namespace)
			default:
				lists[i] = aside.List(kind, namespace, nil)
			}
			return nil
		})
	}
	_ = reading.Wait()
	var forbidden []string
	for _, gap := range aside.Refused() {
		forbidden = append(forbidden, catalog.resources[gap.Key.Kind])
	}
	if v.Miss(aside.Gaps()...); len(forbidden) > 0 {
		v.Miss(view.Gap{Action: "list " + strings.Join(forbidden, ", ") + " in " + namespace, Reason: view.Forbidden})
	}
	return slices.Concat(lists...)
}

// NamespaceLabels gives a namespace that does not exist yet, or cannot be read, the one label that each has.
func NamespaceLabels(v *view.View, name string) map[string]string {
	if namespace := view.Get[*corev1.Namespace](v, "", name); namespace != nil && len(namespace.Labels) > 0 {
		return namespace.Labels
	}
	return map[string]string{corev1.LabelMetadataName: name}
}

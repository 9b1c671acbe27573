package selection

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// chooseRelease takes the set from the manifest that Helm keeps, which has the subcharts' objects too.
func (r *resolver) chooseRelease(name string) error {
	record := helmrelease.Deployed(r.View, r.namespace, name)
	if record == nil {
		return fmt.Errorf("namespace %s has no deployed Helm release %s that is stored in a Secret; see: helm list --all --namespace %[1]s", r.namespace, name)
	}
	objects, installHooks, err := helmrelease.Read(record)
	if err != nil {
		return fmt.Errorf("%s: %w", view.Name(record), err)
	}
	_, c := r.View.Client()
	listed := map[workload.Ref]bool{}
	for _, object := range objects {
		namespaced, err := c.IsObjectNamespaced(object)
		kind, namespace := workload.KindOf(object), cmp.Or(object.GetNamespace(), r.namespace)
		switch {
		case meta.IsNoMatchError(err): // Its kind has been uninstalled, and it with it.
		case err != nil:
			return err
		case !namespaced:
			r.share(object, "")
		case namespace != r.namespace:
			r.share(object, namespace)
		case kind != nil && kind.Group == object.GroupVersionKind().Group:
			listed[workload.RefOf(object)] = true
		}
	}
	r.chooseMatching(func(ref workload.Ref, _ labels.Set) bool { return listed[ref] })
	for ref := range listed {
		if ref.Plays(workload.Configuration) {
			r.chosen[ref] = true
		}
	}
	if len(installHooks) > 0 {
		r.notef("To Helm, the release is new in namespace %s. Its first upgrade there runs the install hooks: %s.", r.Journal.To, strings.Join(installHooks, ", "))
	}
	return nil
}

func (r *resolver) share(object *view.Object, namespace string) {
	r.Journal.Shared = append(r.Journal.Shared, journal.Shared{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: namespace, Name: object.GetName()})
}

package helmrelease

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// AnnotationKept tells the move's resource policy from one that the chart has.
const AnnotationKept = policy.Group + "/move-helm-kept"

// Keep makes an object outlive its release.
func Keep(object *view.Object) {
	if object.GetAnnotations()[workload.AnnotationHelmPolicy] == "" {
		workload.Annotate(object, workload.AnnotationHelmPolicy, "keep")
		workload.Annotate(object, AnnotationKept, "true")
	}
}

// GiveBack undoes Keep.
func GiveBack(object *view.Object) {
	if object.GetAnnotations()[AnnotationKept] != "" {
		workload.Unannotate(object, workload.AnnotationHelmPolicy, AnnotationKept)
	}
}

// current returns the records of a release that Helm may still act on.
func current(v *view.View, namespace, release string) []*corev1.Secret {
	records := view.List[*corev1.Secret](v, namespace, labels.Set{"owner": "helm", "name": release})
	return slices.DeleteFunc(records, func(record *corev1.Secret) bool { return record.Labels["status"] == "superseded" })
}

// Deployed returns the record of a release that is installed, or nil.
func Deployed(v *view.View, namespace, release string) *corev1.Secret {
	for _, record := range current(v, namespace, release) {
		if record.Labels["status"] == "deployed" {
			return record
		}
	}
	return nil
}

// EditRecords changes some objects in a release's records. atRisk names them to a user for whom that cannot be done.
func EditRecords(namespace, release string, objects []view.Key, change func(*view.Object), atRisk string) stage.Edit {
	return stage.Edit{Live: func(ctx context.Context, r *stage.Runner) error {
		untouched := func(cause error) {
			r.Notef("Release %s is left as it is, so helm uninstall may try to delete %s: %v", release, atRisk, cause)
		}
		s := r.Look(ctx)
		records := current(s.View, namespace, release)
		err := s.View.Err()
		if err == nil && len(records) == 0 {
			r.Notef("Release %s has no Secret in %s, so helm uninstall may try to delete %s.", release, namespace, atRisk)
		}
		for i := 0; i < len(records) && err == nil; i++ {
			err = r.Apply(ctx, stage.Change(namespace, records[i].Name, func(secret *corev1.Secret) {
				if record, err := edit(secret.Data[recordKey], objects, change); err != nil {
					untouched(err)
				} else {
					secret.Data[recordKey] = record
				}
			}))
		}
		if apierrors.IsForbidden(err) {
			untouched(err)
			return nil
		}
		return err
	}}
}

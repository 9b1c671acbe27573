package preflight

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// moving returns the objects that the move copies, as they are in the old namespace. An Ingress has only the routes that move.
func (m *move) moving() []*view.Object {
	objects := slices.Concat(m.Objects(), m.forRoutes.Objects())
	for _, ingress := range m.Ingresses {
		part := *ingress
		part.Spec, _ = workload.SplitIngress(ingress, m.names...)
		objects = append(objects, view.Unstructured(&part))
	}
	for _, volume := range m.Journal.Volumes {
		if claim := storage.Claim(m.view, m.From, volume.Claim); claim != nil {
			objects = append(objects, view.Unstructured(claim))
		}
	}
	return slices.DeleteFunc(objects, survey.IsInEveryNamespace)
}

// rest returns the rest of the old namespace, of every kind, without what is only bookkeeping.
func (m *move) rest(moving []*view.Object) []*view.Object {
	moves := map[types.UID]bool{}
	for _, object := range moving {
		moves[object.GetUID()] = true
	}
	return slices.DeleteFunc(survey.Contents(m.view, m.From, func(schema.GroupKind) bool { return true }), func(object *view.Object) bool {
		return moves[object.GetUID()] || survey.IsInEveryNamespace(object) || journal.IsReleased(object) || helmrelease.IsRecord(object) ||
			object.GetDeletionTimestamp() != nil || isRun(object) || isMadeFor(object, "Pod")
	})
}

// isRun holds for a Job that has ended, or that its CronJob stands for.
func isRun(object *view.Object) bool {
	_, ended, _ := unstructured.NestedString(object.Object, "status", "completionTime")
	return object.GroupVersionKind().GroupKind().String() == "Job.batch" && (ended || isMadeFor(object, "CronJob"))
}

func isMadeFor(object metav1.Object, kind string) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Kind == kind })
}

// lackingInTarget drops the objects of which the target has a namesake. Only their kinds are listed there.
func (m *move) lackingInTarget(objects []*view.Object) []*view.Object {
	type identity struct {
		kind schema.GroupKind
		name string
	}
	kinds, there := map[schema.GroupKind]bool{}, map[identity]bool{}
	for _, object := range objects {
		kinds[object.GroupVersionKind().GroupKind()] = true
	}
	for _, object := range survey.Contents(m.view.Aside(), m.To, func(kind schema.GroupKind) bool { return kinds[kind] }) {
		there[identity{object.GroupVersionKind().GroupKind(), object.GetName()}] = true
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object *view.Object) bool {
		return there[identity{object.GroupVersionKind().GroupKind(), object.GetName()}]
	})
}

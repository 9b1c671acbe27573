package copies

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// usage maps an object to those that use it.
type usage map[workload.Ref][]*view.Object

func (u usage) add(user *view.Object, uses []workload.Use) {
	for _, use := range uses {
		u[use.Ref] = append(u[use.Ref], user)
	}
}

// usageIn finds the configuration and the companions that a namespace needs once the workloads in leaving have gone.
func usageIn(s *stage.State, namespace string, leaving []workload.Ref) usage {
	v, used, leaves := s.View, usage{}, sets.New(leaving...).Has
	runs := func(object *view.Object, template *corev1.PodTemplateSpec) {
		ref := workload.RefOf(object)
		if leaves(ref) {
			return
		}
		used.add(object, workload.PodUses(ref, &template.Spec))
		for _, companion := range workload.CompanionsOf(v, namespace, ref, template.Labels) {
			used.add(object, []workload.Use{{Ref: workload.RefOf(companion)}})
		}
	}
	for _, object := range workload.InRole(v, namespace, workload.Workload) {
		runs(object, workload.TemplateOf(object))
	}
	each(v, namespace, func(object *view.Object, pod *corev1.Pod) {
		// The pods of a workload that is leaving, or has gone, may linger.
		hasEnded := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded
		if !hasEnded && !leaves(workload.OwnerOf(pod)) {
			runs(object, &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
		}
	})
	each(v, namespace, func(object *view.Object, ingress *networkingv1.Ingress) {
		used.add(object, workload.IngressUses(ingress))
	})
	each(v, namespace, func(object *view.Object, account *corev1.ServiceAccount) {
		if len(used[workload.RefOf(account)]) > 0 || !s.Owns(account) {
			used.add(object, workload.AccountUses(account))
		}
	})
	return used
}

func each[T client.Object](v *view.View, namespace string, visit func(*view.Object, T)) {
	for _, object := range v.List(view.KindOf[T](), namespace, nil) {
		visit(object, view.Shared[T](object))
	}
}

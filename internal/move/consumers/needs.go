package consumers

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/kube"
)

// Usage maps an object to those that use it.
type Usage map[workload.Ref][]*view.Object

func (u Usage) add(user *view.Object, uses ...workload.Use) {
	for _, use := range uses {
		u[use.Ref] = append(u[use.Ref], user)
	}
}

// Needs finds the configuration and the companions that a namespace's pods and Ingresses need, apart from the
// workloads that are leaving, as Kind/name. It is the part of Find that is cheap enough for every step of a move.
func Needs(v *view.View, move *journal.Journal, namespace string, leaving ...string) Usage {
	used, leaves := Usage{}, sets.New(leaving...).Has
	runs := func(object *view.Object, template *corev1.PodTemplateSpec) {
		ref := workload.RefOf(object)
		if leaves(ref.String()) {
			return
		}
		used.add(object, workload.PodUses(ref, &template.Spec)...)
		for _, companion := range workload.CompanionsOf(v, namespace, ref, template.Labels) {
			used.add(object, workload.Use{Ref: workload.RefOf(companion)})
		}
	}
	for _, object := range workload.InRole(v, namespace, workload.Workload) {
		runs(object, workload.TemplateOf(object))
	}
	each(v, namespace, func(object *view.Object, pod *corev1.Pod) {
		// The pods of a workload that is leaving, or has gone, may linger.
		hasEnded := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded
		if !hasEnded && !leaves(workload.OwnerOf(pod).String()) {
			runs(object, &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
		}
	})
	each(v, namespace, func(object *view.Object, ingress *networkingv1.Ingress) {
		used.add(object, workload.IngressUses(ingress)...)
	})
	each(v, namespace, func(object *view.Object, account *corev1.ServiceAccount) {
		if len(used[workload.RefOf(account)]) > 0 || account.Annotations[journal.AnnotationCreatedBy] != move.ID() {
			used.add(object, workload.AccountUses(account)...)
		}
	})
	return used
}

// dormantNeeds finds who needs configuration without a pod or a route to show it: a Job that has yet to run, the
// holder of an account's token, and the routes that another move's rollback would bring back.
func (s *search) dormantNeeds() {
	used := Usage{}
	each(s.view, s.namespace, func(object *view.Object, job *batchv1.Job) {
		if !kube.JobEnded(job) && !s.goesAway(object) {
			used.add(object, workload.PodUses(workload.RefOf(job), &job.Spec.Template.Spec)...)
		}
	})
	each(s.view, s.namespace, func(object *view.Object, secret *corev1.Secret) {
		if secret.Type == corev1.SecretTypeServiceAccountToken { // Kubernetes deletes it with its account.
			used.add(object, workload.Use{Ref: workload.Ref{Kind: workload.KindServiceAccount, Name: secret.Annotations[corev1.ServiceAccountNameKey]}})
		}
	})
	for _, other := range s.query.Move.Others(s.view, s.namespace) {
		for _, entry := range other.Ingresses {
			if other.Open() && entry.Original != nil {
				used.add(view.Unstructured(entry.Original), workload.IngressUses(entry.Original)...)
			}
		}
	}
	s.addNeeds(used)
}

func (s *search) needs() { s.addNeeds(Needs(s.view, s.query.Move, s.namespace, s.query.Ignore...)) }

func (s *search) addNeeds(used Usage) {
	for ref, users := range used {
		for _, user := range users {
			s.record(ref, holderOf(user.GetKind(), user), "", Match{})
		}
	}
}

func each[T client.Object](v *view.View, namespace string, visit func(*view.Object, T)) {
	for _, object := range v.List(view.KindOf[T](), namespace, nil) {
		visit(object, view.Shared[T](object))
	}
}

package preflight

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// part is some of what moves, in the types that the checks read: all of it, one Service with its pods, or the workers.
type part struct {
	*workload.Set
	Services []*corev1.Service
	names    []string
	// Service is the only one of those, and name its name. If there are none or several, it has only a namespace.
	Service   *corev1.Service
	name      string
	Workloads []podSet
	// Ingresses have at least one route to a Service, and may have others. forRoutes is what those routes use.
	Ingresses []*networkingv1.Ingress
	forRoutes *workload.Set
}

// podSet is a workload of any kind.
type podSet struct {
	workload.Ref
	Object   *view.Object
	Template *corev1.PodTemplateSpec
}

func podsOfWorkload(object *view.Object) podSet {
	return podSet{workload.RefOf(object), object, view.Decoded(object, workload.TemplateOf)}
}

func podsOfPod(pod *corev1.Pod) podSet {
	return podSet{workload.RefOf(pod), view.Unstructured(pod), &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}}
}

func (w podSet) account() string { return workload.AccountOf(&w.Template.Spec) }

func newPart(v *view.View, namespace string, services []*corev1.Service, named ...workload.Ref) *part {
	p := &part{Set: workload.Find(v, namespace, services, named...), Services: services, Service: &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}}
	if len(services) == 1 {
		p.Service, p.name = services[0], services[0].Name
	}
	for _, object := range p.In(workload.Workload) {
		p.Workloads = append(p.Workloads, podsOfWorkload(object))
	}
	for _, service := range services {
		p.names = append(p.names, service.Name)
	}
	var uses []workload.Use
	p.Ingresses = workload.Routing(v, namespace, p.names...)
	for _, ingress := range p.Ingresses {
		uses = append(uses, workload.RouteUses(ingress, p.names...)...)
	}
	p.forRoutes = workload.Needed(v, namespace, uses)
	return p
}

// typed returns a set's objects of one kind.
func typed[T client.Object](set *workload.Set) (found []T) {
	for _, object := range set.In(workload.Configuration) {
		if object.GroupVersionKind() == view.KindOf[T]() {
			found = append(found, view.Shared[T](object))
		}
	}
	return found
}

// parts returns the move as a check looks at it.
func (m *move) parts(c check) []*move {
	switch {
	case c.wholeSet:
		return []*move{m}
	case c.ofService:
		return m.eachService()
	}
	return m.eachMember()
}

// eachMember returns the move of each Service, and then that of the workers.
func (m *move) eachMember() (members []*move) {
	for _, member := range m.members {
		one := *m
		one.part = member
		members = append(members, &one)
	}
	return members
}

// eachWorkload returns a member's move with one workload at a time.
func (m *move) eachWorkload() (all []*move) {
	for _, w := range m.Workloads {
		one, part := *m, *m.part
		one.part, part.Workloads = &part, []podSet{w}
		all = append(all, &one)
	}
	return all
}

func (m *move) eachService() []*move { return m.eachMember()[:len(m.Selecting)] }

// moves reports whether a Service of the old namespace is part of the move.
func (m *move) moves(service string) bool {
	return m.whole.Get(workload.Ref{Kind: workload.KindService, Name: service}) != nil
}

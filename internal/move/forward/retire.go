package forward

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// AcceptExternalAddress lets a cleanup delete the only way in from outside the cluster.
const AcceptExternalAddress = "external-address"

// mostHops ends a cycle of Services that forward to each other.
const mostHops = 8

// Kept returns the Services that only keep a name for the move, on the side that gives up traffic in a direction.
func Kept(s *stage.State, d stage.Direction) (services []*corev1.Service) {
	for _, found := range returning(s, d) {
		if workload.Forwards(found.Service) {
			services = append(services, found.Service)
		}
	}
	for _, service := range s.Selecting(d) {
		if s.Journal.IsExternal(service.Name) && workload.IsAlias(service) && (d == stage.Onward || s.Owns(service)) {
			services = append(services, service)
		}
	}
	return services
}

// RequireIdle makes sure, from the cluster, that the side that takes traffic in a direction has all of it.
func RequireIdle(s *stage.State, d stage.Direction) (w stage.Work) {
	from, to := s.Ends(d)
	for _, name := range s.Journal.Services() {
		if idle := s.Service(from, name); d == stage.Onward && idle != nil && !workload.Forwards(idle) {
			w.Obstruct("%s selects its own pods again, so that side is not idle.", view.Name(idle))
		} else if pending := servesWithout(s, to, name, from); pending != "" && !s.IsRetired(name) {
			w.Obstruct("The side that would remain is not serving: waiting for %s.", pending)
		}
	}
	return w
}

// servesWithout holds when a Service has ready pods, of its own or where it has moved on to, other than in one namespace.
func servesWithout(s *stage.State, namespace, name, avoided string) string {
	for range mostHops {
		service := s.Service(namespace, name)
		if service == nil || !workload.Forwards(service) || s.Journal.IsExternal(name) {
			return stage.ServesItself(namespace, name)(s)
		}
		next, marked := mark.MovingTo(service)
		switch {
		case !marked || next.Namespace == avoided:
			return view.Name(service) + " to select its own pods"
		case !workload.IsAlias(service):
			return stage.Answers(namespace, name, func(*discoveryv1.EndpointSlice) bool { return true })(s)
		}
		namespace, name = next.Namespace, next.Name
	}
	return fmt.Sprintf("%s to lead to pods", stage.ServiceKey(namespace, name))
}

// Retire deletes the Services that forward. It takes the marks off first, as the rule move-order asks of anyone.
func Retire(s *stage.State, d stage.Direction) (w stage.Work) {
	from, to := s.Ends(d)
	for _, service := range Kept(s, d) {
		releaseWayIn(s, &w, service, s.Service(to, service.Name), "which would be released")
		w.Edit(unmark(from, service.Name, policy.AnnotationMovingTo, to),
			stage.Delete(view.KeyOf(service)).Saying("delete %s: its name and address stop answering", view.Name(service)))
	}
	for _, member := range s.Journal.Members {
		if stored := s.Service(from, member.Name); stored == nil || workload.Forwards(stored) {
			w.Edit(deletePin(s, sideNamed(from, to, member))...)
			w.Edit(markAsMovedFromFirst(to, member.Name, from), unmark(to, member.Name, policy.AnnotationMovedFrom, from))
		}
	}
	return w
}

func sideNamed(from, to string, member journal.Member) side {
	return side{Service: &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: from, Name: member.Name}}, to: to}
}

// isWayIn holds for a Service that has a load balancer, a node port or an external IP.
func isWayIn(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer || service.Spec.Type == corev1.ServiceTypeNodePort || len(service.Spec.ExternalIPs) > 0
}

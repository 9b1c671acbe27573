package stage

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/policy"
)

// Slices returns those of a Service's EndpointSlices that have an origin, such as bridge.IsNative.
func (s *State) Slices(service *corev1.Service, origin func(*discoveryv1.EndpointSlice) bool) []*discoveryv1.EndpointSlice {
	all := view.List[*discoveryv1.EndpointSlice](s.View, service.Namespace, labels.Set{discoveryv1.LabelServiceName: service.Name})
	return slices.DeleteFunc(all, func(slice *discoveryv1.EndpointSlice) bool { return !origin(slice) })
}

// IsIdle holds for a member that had no pods when the move was planned, while neither side is to have any.
func (s *State) IsIdle(name string) bool {
	member := s.Journal.Member(name)
	return member != nil && member.Idle && !slices.ContainsFunc([]Direction{Onward, Backward}, func(d Direction) bool {
		service := s.selecting(d, member)
		return service != nil && len(workload.BackingOf(s.View.IgnoringRefusals(), service)) > 0
	})
}

// isUnserved holds for a port that nothing served when the move was planned, and for which the Service that has the
// pods is still to get no endpoint. What has stopped serving since the plan is waited for.
func (s *State) isUnserved(member *journal.Member, port corev1.ServicePort, serving func() *corev1.Service) bool {
	if member == nil || !member.Idle && !slices.Contains(member.Unserved, port.Port) {
		return false
	}
	service := serving()
	if service == nil {
		return false
	}
	own, has := bridge.SamePort(service.Spec.Ports, port)
	return !has || !workload.BackingOf(s.View.IgnoringRefusals(), service).Serves(own)
}

// Answers holds when each port of a member that leads to the other side has a ready endpoint in a slice of the given origin.
func Answers(namespace, name string, origin func(*discoveryv1.EndpointSlice) bool) Fact {
	return func(s *State) string {
		member := s.Journal.Member(name)
		return s.answers(member, namespace, name, origin, func() *corev1.Service { return s.selecting(namespace == s.Journal.From, member) })
	}
}

func (s *State) answers(member *journal.Member, namespace, name string, origin func(*discoveryv1.EndpointSlice) bool, serving func() *corev1.Service) string {
	service := s.Service(namespace, name)
	if service == nil {
		return ServiceKey(namespace, name).String() + " to exist"
	}
	all := s.Slices(service, origin)
	for _, port := range service.Spec.Ports {
		if !slices.ContainsFunc(all, func(slice *discoveryv1.EndpointSlice) bool { return bridge.Serves(slice, port.Name) }) && !s.isUnserved(member, port, serving) {
			return fmt.Sprintf("a ready endpoint for port %d of %s", port.Port, view.Name(service))
		}
	}
	return ""
}

// ServesItself holds when a Service selects pods of its own namespace, and they are ready.
func ServesItself(namespace, name string) Fact { return ServesFor(name, namespace, name) }

// ServesFor is ServesItself for a Service that holds a member's address under another name.
func ServesFor(member, namespace, name string) Fact {
	return func(s *State) string {
		if service := s.Service(namespace, name); service != nil && workload.Forwards(service) {
			if s.Journal.IsExternal(member) {
				return ""
			}
			return view.Name(service) + " to select its own pods"
		}
		return s.answers(s.Journal.Member(member), namespace, name, bridge.IsNative, func() *corev1.Service { return s.Service(namespace, name) })
	}
}

// EachServesItself is ServesItself for every member in a namespace. Until the swap, the old pods that stop first
// answer for the new.
func (s *State) EachServesItself(namespace string) (facts []Fact) {
	j := s.Journal
	isSwapLeft := !j.Done(Swap) || slices.ContainsFunc(j.Copies, func(copied journal.Copy) bool { return copied.Parked && j.StopsFirst(copied.Ref) })
	for _, member := range j.Members {
		switch isEarly := member.Swapped && isSwapLeft; {
		case namespace == j.From || !isEarly && !s.IsRetired(member.Name):
			facts = append(facts, ServesItself(namespace, member.Name))
		case isEarly && s.Service(j.From, member.Name) != nil && !workload.Forwards(s.Service(j.From, member.Name)):
			facts = append(facts, Answers(namespace, member.Name, func(*discoveryv1.EndpointSlice) bool { return true }))
		}
	}
	return facts
}

// IsRetired holds for a member that a later release has dropped from the new side, while the rest of the set goes on.
func (s *State) IsRetired(name string) bool {
	j, v := s.Journal, s.View.Aside()
	if j.Phase != journal.Moved || j.Exported {
		return false
	}
	isGone := func(name string) bool {
		service := view.Get[*corev1.Service](v, j.To, name)
		// A store whose Service still stands has lost its pods, and has not been dropped.
		return service == nil || !j.Member(name).Swapped && !j.Member(name).Idle && !workload.Forwards(service) && len(workload.Behind(v, j.To, []*corev1.Service{service})) == 0 && len(workload.SelectedPods(v, service)) == 0
	}
	return isGone(name) && (slices.ContainsFunc(j.Services(), func(other string) bool { return !isGone(other) }) ||
		len(workload.Behind(v, j.To, nil, j.Named...)) > 0) && v.Err() == nil
}

// mostHops ends a cycle of Services that forward to each other.
const mostHops = 8

// LeadsThrough reports whether a Service passes its callers on to its namesake in a namespace, in any number of hops.
func (s *State) LeadsThrough(service *corev1.Service, namespace string) bool {
	v, wanted := s.View.Aside(), policy.Ref{Namespace: namespace, Name: service.Name}
	for hop := 0; hop < mostHops && service != nil; hop++ {
		next, leads := workload.NextHop(service, s.Journal.ClusterDomain)
		if !leads || next == wanted {
			return leads
		}
		service = view.Get[*corev1.Service](v, next.Namespace, next.Name)
	}
	return false
}

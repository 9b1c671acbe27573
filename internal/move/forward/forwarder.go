// Package forward plans how a Service's name and address come to lead to the other namespace's pods: the old
// Service's in a move, and the new one's after a rollback, for callers that have taken it up.
package forward

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// The ways of forwarding.
const (
	Alias  = "alias"
	Bridge = "bridge"
)

// Send makes the Services that give up traffic in a direction forward. What a rollback does to the new Services is
// a forwarding in the other direction.
func Send(d stage.Direction) stage.Planner { return byWay(d, dropSelector, makeAlias) }

// TakeBack gives them their own pods again.
func TakeBack(d stage.Direction) stage.Planner { return byWay(d, restoreSelector, endAlias) }

// byWay chooses by the move's way of forwarding. ofAlias may be nil.
func byWay(d stage.Direction, ofBridge, ofAlias func(*stage.State, stage.Direction) stage.Work) stage.Planner {
	return func(s *stage.State) (w stage.Work) {
		if s.Journal.Forward == Bridge {
			w = ofBridge(s, d)
		} else if ofAlias != nil {
			w = ofAlias(s, d)
		}
		return w
	}
}

// OldLeadsToNew holds when each old Service leads to ready pods on the new side, and to no others.
func OldLeadsToNew(s *stage.State) string {
	j, leads := s.Journal, aliasLeads
	if j.Forward == Bridge {
		leads = bridgeLeads
	}
	for _, member := range j.Forwarding() {
		if pending := leads(stage.Onward, member.Name)(s); pending != "" && !s.IsRetired(member.Name) && (j.Phase == journal.Moved || !s.IsDeleted(j.From)) {
			return pending
		}
	}
	return ""
}

// side is a member's Service in the namespace that gives up traffic.
type side struct {
	*corev1.Service
	// to is the namespace that takes the traffic.
	to string
	// own is the spec with which the Service selects, or selected, its own pods. It is nil if that is not known.
	own *corev1.ServiceSpec
}

func sidesOf(s *stage.State, d stage.Direction, wanted func(journal.Member, side) bool) (sides []side) {
	from, to := s.Ends(d)
	for _, member := range s.Journal.Forwarding() {
		found := side{Service: s.Service(from, member.Name), to: to, own: *d.Own(&member)}
		if found.Service == nil {
			continue
		}
		if !workload.Forwards(found.Service) {
			found.own = &found.Spec
		}
		if wanted(member, found) {
			sides = append(sides, found)
		}
	}
	return sides
}

// sending returns the Services that are to forward.
func sending(s *stage.State, d stage.Direction) []side {
	return sidesOf(s, d, func(member journal.Member, found side) bool {
		return d == stage.Onward && !s.IsRetired(member.Name) || d == stage.Backward && member.NewAddressInUse && keepsOwnPods(s, found.Service) == ""
	})
}

// returning returns the Services that this move may have made forward.
func returning(s *stage.State, d stage.Direction) []side {
	sides := sidesOf(s, d, func(member journal.Member, found side) bool {
		return (*d.Own(&member) != nil || found.isMarked()) && (d == stage.Onward || s.Owns(found))
	})
	for i, found := range sides {
		// The journal has lost the spec. The counterpart has the same selector, or one that is near enough to try.
		if counterpart := s.Service(found.to, found.Name); found.own == nil && counterpart != nil {
			sides[i].own = found.Spec.DeepCopy()
			sides[i].own.Selector = counterpart.Spec.Selector
			if workload.IsAlias(found.Service) {
				sides[i].own.Type, sides[i].own.ExternalName = corev1.ServiceTypeClusterIP, ""
			}
		}
	}
	return slices.DeleteFunc(sides, func(found side) bool { return found.own == nil })
}

func (s side) isMarked() bool {
	to, _ := mark.MovingTo(s)
	return to == policy.Ref{Namespace: s.to, Name: s.Name}
}

// keepsOwnPods says why a rollback cannot send the new Service to the old pods, or returns "".
func keepsOwnPods(s *stage.State, service *corev1.Service) string {
	j := s.Journal
	old := s.Service(j.From, service.Name)
	if old == nil {
		return "the old Service is gone"
	}
	if earlier, marked := mark.MovedFrom(old); marked && earlier != (policy.Ref{Namespace: j.To, Name: service.Name}) {
		return fmt.Sprintf("%s already stands in for Service %s", view.Name(old), earlier)
	}
	if !s.Owns(service) {
		return "the move did not create it"
	}
	for _, port := range service.Spec.Ports {
		if _, has := bridge.SamePort(old.Spec.Ports, port); !has {
			return fmt.Sprintf("%s lacks port %d/%s", view.Name(old), port.Port, port.Protocol)
		}
	}
	if routes := router.Holders(s, j.To, service.Name); len(routes) > 0 && j.Forward == Alias {
		return routes[0].String() + " routes to it"
	}
	return ""
}

// prepare adds what every way of forwarding does first.
func prepare(s *stage.State, w *stage.Work, d stage.Direction, found side) {
	if found.own == nil && !found.isMarked() {
		w.Obstruct("%s selects no pods, and it was not this move that changed it.", view.Name(found.Service))
	}
	if taking := s.Service(found.to, found.Name); d == stage.Onward && isUnserved(s, taking) {
		w.Obstruct("Nothing runs behind %s. Start its workload again, or roll back.", view.Name(taking))
	}
	w.RecordMember(found.Name, func(member *journal.Member) { *d.Own(member), member.NewAddressInUse = found.own, true })
	w.Edit(markBoth(s, d, found.Name)...)
	if d == stage.Onward {
		helmrelease.KeepService(s, w, found.Service)
	}
}

// isUnserved holds for a Service that has no pod and is to get none, so that waiting for it is of no use.
func isUnserved(s *stage.State, service *corev1.Service) bool {
	hasEnded := s.Journal.Phase == journal.Moved
	if service == nil || workload.Forwards(service) || !hasEnded && !s.Journal.Member(service.Name).Swapped || s.IsIdle(service.Name) {
		return false
	}
	behind := workload.Behind(s.View, service.Namespace, []*corev1.Service{service})
	return !slices.ContainsFunc(behind, func(object *view.Object) bool { return workload.ScaleOf(object) > 0 }) &&
		(len(behind) > 0 || hasEnded && len(workload.SelectedPods(s.View, service)) == 0)
}

// hasReadyPod looks at Pods, since a Service that forwards has no endpoints of its own.
func hasReadyPod(found side) stage.Fact {
	return func(s *stage.State) string {
		if slices.ContainsFunc(view.List[*corev1.Pod](s.View, found.Namespace, found.own.Selector), kube.PodReady) || s.IsIdle(found.Name) {
			return ""
		}
		return fmt.Sprintf("a ready pod of %s to take the traffic back", view.Name(found.Service))
	}
}

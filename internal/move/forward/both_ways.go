package forward

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/policy"
)

// While workloads that stop first are swapped, each of their Services keeps its selector and mirrors the other, so
// that both names lead to whichever pods run.

// swappedIn returns the members' Services that are swapped, on the side that gives up traffic in a direction.
// It leaves out an alias that is yet to be replaced.
func swappedIn(s *stage.State, d stage.Direction) []side {
	if !slices.ContainsFunc(s.Journal.Members, func(member journal.Member) bool { return member.Swapped }) {
		return nil
	}
	return sidesOf(s, d, func(member journal.Member, found side) bool {
		return member.Swapped && !workload.IsAlias(found.Service)
	})
}

// mirrorOther leaves the other Service's moved-from mark, which an earlier move's bridge may rest on.
func mirrorOther(s *stage.State, w *stage.Work, found side) {
	if s.Service(found.to, found.Name) == nil && !workload.Forwards(found.Service) {
		return
	}
	here := found.Namespace + "/" + found.Name
	w.Edit(
		stage.Change(found.to, found.Name, func(other *corev1.Service) {
			if !bridge.Consents(other, found.Service) {
				workload.Annotate(other, bridge.AnnotationAlsoFrom, here)
			}
		}),
		stage.Change(found.Namespace, found.Name, func(service *corev1.Service) {
			service.Annotations = labels.Merge(service.Annotations, labels.Set{
				policy.AnnotationMovingTo: found.to + "/" + found.Name, bridge.Annotation: "true", bridge.AnnotationBothWays: "true",
			})
			if found.own != nil {
				service.Spec.Selector = found.own.Selector
			}
		}).Saying("have %s lead to the pods on both sides", view.Name(found.Service)).Undoing("end that"),
	)
	if s.Journal.Phase == journal.Moving { // A rollback must not depend on the controller.
		w.Done.Await(func(s *stage.State) string {
			other := s.Service(found.to, found.Name)
			if other != nil && !workload.Forwards(other) && len(s.Slices(found.Service, bridge.IsMirror)) == 0 {
				return "the bridge controller, in the webhook's Deployment, to mirror into " + view.Name(found.Service)
			}
			return ""
		})
	}
}

// LeadBack has the new names lead to the old pods, for the new pods that start beside them.
func LeadBack(s *stage.State) (w stage.Work) {
	if sides := swappedIn(s, stage.Backward); len(sides) > 0 && copies.HasSwapLeft(s, stage.Onward) {
		for _, found := range sides {
			mirrorOther(s, &w, found)
		}
	}
	return w
}

// Join comes before the swap.
func Join(d stage.Direction) stage.Planner {
	return func(s *stage.State) (w stage.Work) {
		isLeft := copies.HasSwapLeft(s, d)
		for _, found := range slices.Concat(swappedIn(s, !d), swappedIn(s, d)) {
			// The side that takes the pods gets its selector back, even if there are none to start.
			if _, to := s.Ends(d); isLeft || found.Namespace == to && workload.Forwards(found.Service) && (d == stage.Backward || s.Journal.Phase == journal.Moving) {
				mirrorOther(s, &w, found)
			}
		}
		return w
	}
}

// Part follows the swap. It leaves a plain mirror from the side that has the pods, whose own mirror ends.
func Part(d stage.Direction) stage.Planner {
	return func(s *stage.State) stage.Work {
		w := ofSwapped(d, Mirror(d))(s)
		w.Switches, w.Ready = false, stage.Checks{} // The traffic has turned with the pods.
		for _, found := range swappedIn(s, !d) {
			if found.Annotations[bridge.Annotation] != "" && !isHurried(s, d) {
				w.Ready.Await(stage.ServesItself(found.Namespace, found.Name))
			}
			if endMirrorInto(s, &w, found.Service); d == stage.Onward {
				w.RecordMember(found.Name, func(member *journal.Member) { member.New = nil })
				w.Edit(append(unmarkBoth(s, stage.Backward, found.Name), unmark(found.to, found.Name, bridge.AnnotationAlsoFrom, found.Namespace))...)
			}
		}
		w.Ready.LateFails = d == stage.Onward
		return w
	}
}

// SendSwapped is Send for those Services.
func SendSwapped(d stage.Direction) stage.Planner { return ofSwapped(d, Send(d)) }

func ofSwapped(d stage.Direction, plan stage.Planner) stage.Planner {
	return func(s *stage.State) (w stage.Work) {
		if !isHurried(s, d) {
			w = stage.OfMembers(true, plan)(s)
		}
		return w
	}
}

// isHurried holds for a rollback that does not wait for the old pods, which may need the rest of the old side. The new
// Services then lead both ways until its last step.
func isHurried(s *stage.State, d stage.Direction) bool {
	return d == stage.Backward && slices.Contains(s.Accept, stage.AcceptCapacity)
}

// EndLeadBack is for a new Service that a rollback does not make forward.
func EndLeadBack(s *stage.State) (w stage.Work) {
	j := s.Journal
	for _, found := range swappedIn(s, stage.Backward) {
		if found.Annotations[bridge.AnnotationBothWays] != "" {
			endMirrorInto(s, &w, found.Service)
			w.Edit(unmark(j.To, found.Name, policy.AnnotationMovingTo, j.From))
		}
	}
	for _, found := range swappedIn(s, stage.Onward) {
		w.Edit(unmark(j.From, found.Name, bridge.AnnotationAlsoFrom, j.To))
	}
	return w
}

// SwappedLeadToNew is OldLeadsToNew for the Services that forward before the others.
func SwappedLeadToNew(s *stage.State) string {
	for _, found := range swappedIn(s, stage.Onward) {
		if pending := bridgeLeads(stage.Onward, found.Name)(s); pending != "" && !s.Journal.Done(stage.Forward) {
			return pending
		}
	}
	return ""
}

package forward

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/grant"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// markBoth makes two Services name each other, which puts them under the rule move-order.
func markBoth(s *stage.State, d stage.Direction, name string) []stage.Edit {
	from, to := s.Ends(d)
	markOne := func(namespace, key, other string) stage.Edit {
		return stage.Change(namespace, name, func(service *corev1.Service) {
			metav1.SetMetaDataAnnotation(&service.ObjectMeta, key, other+"/"+name)
			if s.Journal.Forward == Bridge {
				metav1.SetMetaDataLabel(&service.ObjectMeta, bridge.LabelWatch, "true")
			}
		})
	}
	return []stage.Edit{markOne(to, policy.AnnotationMovedFrom, from), markOne(from, policy.AnnotationMovingTo, to)}
}

// unmark leaves the marks of any other move.
func unmark(namespace, name, key, other string) stage.Edit {
	return stage.Change(namespace, name, func(service *corev1.Service) {
		if service.Annotations[key] != other+"/"+name {
			return
		}
		workload.Unannotate(service, key)
		to, leaving := mark.MovingTo(service)
		if _, arrived := mark.MovedFrom(service); !arrived && (!leaving || to == policy.Ref{Namespace: namespace, Name: name}) {
			delete(service.Labels, bridge.LabelWatch)
		}
	})
}

func unmarkBoth(s *stage.State, d stage.Direction, name string) []stage.Edit {
	from, to := s.Ends(d)
	return []stage.Edit{unmark(from, name, policy.AnnotationMovingTo, to), unmark(to, name, policy.AnnotationMovedFrom, from)}
}

// MarkOnward marks both Services of each member.
func MarkOnward(s *stage.State) (w stage.Work) {
	for _, member := range s.Journal.Forwarding() {
		// Someone's alias is marked once it has been replaced.
		if service := s.Service(s.Journal.To, member.Name); service == nil || workload.IsAlias(service) && !s.Owns(service) {
			continue
		}
		for _, edit := range markBoth(s, stage.Onward, member.Name) {
			w.Edit(edit.Saying("mark the Services as moving").Undoing("remove the marks"))
		}
	}
	return w
}

// EndRollback removes the last traces of an earlier rollback, once the new Service has its own pods again.
func EndRollback(s *stage.State) (w stage.Work) {
	for _, found := range returning(s, stage.Backward) {
		w.RecordMember(found.Name, func(member *journal.Member) { member.New = nil })
		w.Edit(unmarkBoth(s, stage.Backward, found.Name)...)
	}
	return w
}

// UnmarkOnward also decides, in a rollback, which of the new Services stay: those with callers, or with changes of their own.
func UnmarkOnward(s *stage.State) (w stage.Work) {
	j, changed := s.Journal, copies.ChangedCopies(s)
	for _, member := range j.Members {
		for _, edit := range unmarkBoth(s, stage.Onward, member.Name) {
			w.Edit(edit.Saying("remove the Services' marks"))
		}
		service := s.Service(j.To, member.Name)
		if service == nil {
			w.RecordMember(member.Name, func(member *journal.Member) { member.NewAddressInUse = false })
			continue
		}
		isInUse := member.NewAddressInUse || member.External && j.Begun(stage.Forward) // Callers may have its name built in.
		if !isInUse && (!s.Owns(service) || len(router.Holders(s, j.To, member.Name)) == 0 && !changed(s.View.Get(view.KeyOf(service)))) {
			continue
		}
		w.RecordMember(member.Name, func(member *journal.Member) { member.NewAddressInUse = true })
		if why := keepsOwnPods(s, service); why != "" && !member.External {
			w.Notef("%s keeps its own pods, since %s. Callers that hold its name or address still reach them.", view.Name(service), why)
		}
	}
	return w
}

// RestoreOld brings back an old Service that was deleted during or after the move, so that its name answers again.
func RestoreOld(s *stage.State) (w stage.Work) {
	j := s.Journal
	for _, name := range j.Services() {
		if counterpart := s.Service(j.To, name); counterpart != nil && s.Service(j.From, name) == nil && !s.IsRetired(name) {
			if s.IsDeleted(j.From) { // An unfinished move goes on without the old names, since only the new side is left.
				if j.Phase == journal.Moved {
					w.Obstruct("Namespace %s has been deleted, and the old names with it.", j.From)
				}
				return w
			}
			service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: j.From, Name: name}}
			service.Spec = corev1.ServiceSpec{Selector: counterpart.Spec.Selector, Ports: withoutNodePorts(counterpart.Spec.Ports)}
			if j.IsExternal(name) {
				aliasOf(counterpart.Spec.ExternalName)(service)
			} else if stage.IsHeadless(counterpart) {
				service.Spec.ClusterIP, service.Spec.PublishNotReadyAddresses = corev1.ClusterIPNone, counterpart.Spec.PublishNotReadyAddresses
			}
			create := stage.Create(service).Saying("create %s again, with another address", view.Name(service)).Undoing("it stays")
			w.Edit(grant.IfClosed(s, name, create)...)
		}
	}
	return w
}

func withoutNodePorts(ports []corev1.ServicePort) (plain []corev1.ServicePort) {
	for _, port := range ports {
		port.NodePort = 0
		plain = append(plain, port)
	}
	return plain
}

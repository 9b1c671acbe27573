package forward

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/mark"
)

// addressGap is what docs/performance.md measures.
const addressGap = "callers that hold address %s fail while no Service has it: usually for milliseconds, and for a second or more where kube-proxy applies its rules in between"

// ToAlias turns each bridge into an alias, and passes its address to a pin. It waits for nothing of Handover's,
// so it also works after the webhook has been uninstalled.
func ToAlias(s *stage.State, d stage.Direction) (w stage.Work) {
	for _, found := range returning(s, d) {
		counterpart := s.Service(found.to, found.Name)
		if !workload.Forwards(found.Service) || counterpart == nil {
			continue
		}
		leads := aliasLeads(d, found.Name)
		if !workload.IsAlias(found.Service) {
			// Its ports may have changed since the move, and the journal proves nothing about its address.
			own := found.Spec.DeepCopy()
			own.Selector, found.own = found.own.Selector, own
			w.RecordMember(found.Name, func(member *journal.Member) { *d.Own(member) = own })
			requireAliasFits(s, &w, found, counterpart)
		}
		if leads(s) != "" {
			w.Edit(markBoth(s, d, found.Name)...)
			passToAlias(s, &w, found, counterpart)
			w.Done.Await(leads)
		}
		if found.Annotations[bridge.Annotation] != "" {
			w.Edit(stage.Change(found.Namespace, found.Name, func(service *corev1.Service) { workload.Unannotate(service, bridge.Annotation) }), deleteMirrors(found.Service))
		}
	}
	w.Record(func(j *journal.Journal) { j.Forward = Alias })
	return w
}

func passToAlias(s *stage.State, w *stage.Work, found side, counterpart *corev1.Service) {
	target := s.FullName(found.to, found.Name)
	alias := stage.Change(found.Namespace, found.Name, aliasOf(target)).Saying("make %s an alias of %s", view.Name(found.Service), target)
	// Learn of a refusal before the journal says that this is an alias.
	w.Ready.Holds = append(w.Ready.Holds, func(ctx context.Context, r *stage.Runner) error { return r.Try(ctx, alias) })
	if found.own.ClusterIP == corev1.ClusterIPNone {
		w.Edit(alias)
		return
	}
	w.Edit(handOver(s, found, counterpart, alias)...)
	w.Edit(stage.Edit{}.Saying(addressGap, found.own.ClusterIP))
}

// requireAliasFits finds what a bridge keeps working and an alias would not.
func requireAliasFits(s *stage.State, w *stage.Work, found side, counterpart *corev1.Service) {
	name, other := view.Name(found.Service), view.Name(counterpart)
	releaseWayIn(s, w, found.Service, counterpart, "and an alias cannot")
	if routes := router.Holders(s, found.Namespace, found.Name); len(routes) > 0 {
		w.Obstruct("%s routes to %s, and many controllers refuse an ExternalName backend. Move or delete that route first.", routes[0], name)
	}
	if pin := s.Service(found.to, pinOf(found).Name); pin != nil && !s.Owns(pin) {
		w.Obstruct("%s. Rename it.", nameTaken(pin))
	}
	if _, movedOn := mark.MovingTo(counterpart); movedOn && workload.Forwards(counterpart) {
		w.Obstruct("%s has moved on, and has no pods to take the address. Take it out of the way first: handover cleanup %s --from %s --remove-alias",
			other, found.Name, found.to)
	}
	if at := slices.IndexFunc(found.Spec.Ports, func(port corev1.ServicePort) bool {
		_, ok := bridge.SamePort(counterpart.Spec.Ports, port)
		return !ok
	}); at >= 0 {
		w.Obstruct("%s lacks port %d, and an alias cannot change a port's number. Add that port to it.", other, found.Spec.Ports[at].Port)
	}
}

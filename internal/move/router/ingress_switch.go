package router

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/grant"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// RenewException is for an overlap that has rested so long that its exception has lapsed.
func RenewException(s *stage.State) (w stage.Work) {
	if placements := place(s, &stage.Work{}); len(placements) > 0 && !s.Journal.Exported {
		w.Edit(grant.Renew(routesOf(placements)))
	}
	return w
}

// GiveUpRoutes takes the move's routes from the old Ingresses. Others may share those, so each write holds only
// for the version that was compared.
func GiveUpRoutes(s *stage.State) (w stage.Work) {
	for _, p := range place(s, &w) {
		w.Switches, w.Ready = true, stage.Checks{Gates: &stage.Gates{Plain: true}, Holds: []stage.Procedure{awaitRepointing(stage.Onward, false)}}
		if p.stored == nil || !holdsAll(p.stored, p.wanted) {
			w.Obstruct("%s does not hold all the routes of %s.", view.Name(p.wanted), view.Name(p.old))
		}
		original := &networkingv1.Ingress{ObjectMeta: restorable(&p.old.ObjectMeta), Spec: *withGivenUp(s, p.entry).Spec.DeepCopy()}
		s.RequireRecordable(&w, original)
		w.Record(func(j *journal.Journal) {
			changeEntry(j, p.old.Name, func(entry *journal.Ingress) { entry.Original = original })
		})
		w.Edit(markIngress(s, p.entry), removeRoutes(s, p.old, policy.AnnotationMovingTo).Undoing("put them back, under an exception on namespace %s", s.Journal.From))
	}
	if w.Switches || len(s.Journal.Ingresses) > 0 {
		w.Done = stage.Checks{
			Facts: []stage.Fact{switched}, Settle: true,
			Gates: &stage.Gates{ProbesOf: stage.SwitchIngress, MetricsOf: stage.SwitchIngress, Soak: switchSoak(s)},
		}
	}
	return w
}

// removeRoutes deletes an Ingress, unless it has routes that are not the move's. Then it keeps those, without the given annotations.
func removeRoutes(s *stage.State, ingress *networkingv1.Ingress, annotations ...string) stage.Edit {
	_, rest := split(s, ingress)
	if !workload.HasRoutes(&rest) {
		return stage.Delete(view.KeyOf(ingress)).Saying("take the routes from %s, and delete it", view.Name(ingress))
	}
	return stage.Change(ingress.Namespace, ingress.Name, func(stored *networkingv1.Ingress) {
		stored.Spec = rest
		workload.Unannotate(stored, annotations...)
	}).Saying("take the routes from %s, which keeps its others", view.Name(ingress))
}

// restorable is the metadata with which an object can be created again. Its tools' marks stay.
func restorable(stored *metav1.ObjectMeta) metav1.ObjectMeta {
	stored = stored.DeepCopy()
	delete(stored.Annotations, policy.AnnotationMovingTo)
	resumeExternalDNS(stored)
	return metav1.ObjectMeta{
		Namespace: stored.Namespace, Name: stored.Name,
		Labels: stored.Labels, Annotations: stored.Annotations, OwnerReferences: stored.OwnerReferences,
	}
}

// switched passes over an Ingress that someone has made since the end, which is none of the move's.
func switched(s *stage.State) string {
	for _, left := range workload.Routing(s.View, s.Journal.From, s.Journal.Services()...) {
		if s.Journal.Phase != journal.Moved || slices.ContainsFunc(s.Journal.Ingresses, func(entry journal.Ingress) bool { return entry.Name == left.Name }) {
			return view.Name(left) + " to give up the Service's routes"
		}
	}
	return ""
}

package copies

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// placeService leaves a Service that may have callers as it is, until the pods are ready.
func placeService(s *stage.State, w *stage.Work, old *workload.Set, ref workload.Ref) {
	stored, object := s.Service(s.Journal.To, ref.Name), s.View.Get(ref.In(s.Journal.To))
	if stored != nil && (s.Owns(stored) || isAliasOfOld(s, stored)) {
		record(w, ref, false)
		return
	}
	if stored != nil {
		if other, marked := mark.MovedFrom(stored); marked && other != (policy.Ref{Namespace: s.Journal.From, Name: stored.Name}) {
			inTheWay(s, w, object, "stands in for Service "+other.String())
			return
		}
		if other := stored.Annotations[journal.AnnotationCreatedBy]; other != "" && stored.Annotations[policy.AnnotationMovedFrom] != "" {
			inTheWay(s, w, object, "belongs to the move of "+other)
			return
		}
	}
	Place(s, w, old, ref)
}

// isAliasOfOld recognises the alias by which pods that moved earlier reach a Service that had not.
func isAliasOfOld(s *stage.State, service *corev1.Service) bool {
	return !s.Owns(service) && workload.IsAlias(service) && s.LeadsThrough(service, s.Journal.From)
}

// ReplaceAliases makes a copy of each alias by which earlier movers reached a Service, now that its pods are ready.
func ReplaceAliases(s *stage.State) (w stage.Work) {
	j, old := s.Journal, sync.OnceValue(func() *workload.Set { return OldSide(s) })
	for _, source := range s.Selecting(stage.Onward) {
		if stored := s.Service(j.To, source.Name); stored == nil || !isAliasOfOld(s, stored) {
			continue
		}
		p, _ := pairOf(s, s.View, old(), workload.RefOf(source))
		w.RecordMember(source.Name, func(member *journal.Member) { member.NewAddressInUse = true })
		p.Write(&w, stage.ChangeAt(p.To, func(alias *view.Object) {
			workload.Update(alias, p.Wanted)
			workload.Annotate(alias, policy.AnnotationMovedFrom, j.From+"/"+source.Name)
			s.Claim(alias)
		}).Saying("replace the alias %s with a copy of the Service", p.To).Undoing("send it to the old pods again"), nil)
	}
	return w
}

// AwaitServices waits until every new Service answers.
func AwaitServices(s *stage.State) stage.Work {
	return stage.Work{Done: stage.Checks{Facts: s.EachServesItself(s.Journal.To), LateFails: true}}
}

// selectedByOther returns a Service, apart from some, that sends traffic to a workload's pods.
func selectedByOther(s *stage.State, object *view.Object, apartFrom sets.Set[string]) *corev1.Service {
	for _, service := range workload.ServicesOf(s.View, object.GetNamespace(), object) {
		if !apartFrom.Has(service.Name) {
			return service
		}
	}
	return nil
}

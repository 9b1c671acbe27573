package copies

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

// placeService leaves a Service that may have callers as it is, until the pods are ready.
func placeService(s *stage.State, w *stage.Work, old *workload.Set, wanted *view.Object) {
	stored := s.Service(s.Journal.To, wanted.GetName())
	if stored != nil && (s.Owns(stored) || isAliasOfOld(s, stored)) {
		record(w, stage.Deploy, wanted, false)
		return
	}
	if stored != nil {
		if other, marked := mark.MovedFrom(stored); marked && other != (policy.Ref{Namespace: s.Journal.From, Name: stored.Name}) {
			inTheWay(s, w, wanted, "stands in for Service "+other.String())
			return
		}
		if other := stored.Annotations[stage.AnnotationCreatedBy]; other != "" && stored.Annotations[policy.AnnotationMovedFrom] != "" {
			inTheWay(s, w, wanted, "belongs to the move of "+other)
			return
		}
	}
	Place(s, w, stage.Deploy, old.Get(workload.RefOf(wanted)), wanted)
}

// isAliasOfOld recognises the alias by which pods that moved earlier reach a Service that had not.
func isAliasOfOld(s *stage.State, service *corev1.Service) bool {
	return !s.Owns(service) && policy.NewService(service).ExternalName == s.FullName(s.Journal.From, service.Name)
}

// pointServices changes what the new Services lead to, now that the pods are ready.
func pointServices(s *stage.State) (w stage.Work) {
	j, old := s.Journal, OldSide(s)
	for _, source := range old.In(workload.Address) {
		wanted := old.Copy(source, j.To)
		switch stored := s.Service(j.To, source.GetName()); {
		case stored == nil:
		case isAliasOfOld(s, stored):
			replaceAlias(s, &w, source, wanted)
		case s.Owns(stored) && !workload.Forwards(stored) && !workload.Forwards(view.As[*corev1.Service](source)):
			follow(s, &w, source, s.View.Get(view.KeyOf(wanted)), wanted)
		}
	}
	stopOutdated(s, &w, old)
	w.Done = stage.Checks{Facts: s.EachServesItself(j.To), LateFails: true}
	return w
}

func replaceAlias(s *stage.State, w *stage.Work, source, wanted *view.Object) {
	w.RecordMember(wanted.GetName(), func(member journal.Member) { member.NewAddressInUse = true })
	s.Claim(wanted)
	fingerprintOf(wanted, source).WriteTo(wanted)
	w.Edit(stage.ChangeAt(view.KeyOf(wanted), func(alias *view.Object) {
		alias.Object["spec"] = wanted.DeepCopy().Object["spec"]
		alias.SetLabels(wanted.GetLabels())
		for key, value := range wanted.GetAnnotations() {
			workload.Annotate(alias, key, value)
		}
	}).Saying("replace the alias %s with a copy of the Service", view.Name(wanted)).Undoing("send it to the old pods again").Disowned())
}

// stopOutdated stops the copy of a workload that a release has replaced with another, as in a blue-green switch.
func stopOutdated(s *stage.State, w *stage.Work, old *workload.Set) {
	j := s.Journal
	if j.Begun(stage.ScaleDown) || !slices.ContainsFunc(old.In(workload.Workload), func(source *view.Object) bool { return workload.ScaleOf(source) > 0 }) {
		return
	}
	// A Service whose old side has no pods left has only the copy to answer for it.
	var withOldPods []string
	for _, service := range s.Selecting(stage.Onward) {
		if podsBehind(service, old.In(workload.Workload)) > 0 {
			withOldPods = append(withOldPods, service.Name)
		}
	}
	for _, stored := range withoutWorkers(s, existing(s, j.To, copied(j, workload.Workload))) {
		if source := old.Get(workload.RefOf(stored)); s.Owns(stored) && workload.ScaleOf(source) == 0 && !s.OldForwards() && isIntact(stored, source) &&
			selectedByOther(s, stored, withOldPods) == nil {
			w.Edit(scaleTo(stored, 0).Saying("scale %s to zero, as namespace %s has", view.Name(stored), j.From).Disowned())
		}
	}
}

// selectedByOther returns a Service, apart from the named ones, that sends traffic to a workload's pods.
func selectedByOther(s *stage.State, object *view.Object, apartFrom []string) *corev1.Service {
	if all := selecting(s, object, apartFrom); len(all) > 0 {
		return all[0]
	}
	return nil
}

func selecting(s *stage.State, object *view.Object, apartFrom []string) []*corev1.Service {
	return slices.DeleteFunc(view.List[*corev1.Service](s.View, object.GetNamespace(), nil), func(service *corev1.Service) bool {
		return !workload.Serves(object, service) || slices.Contains(apartFrom, service.Name)
	})
}

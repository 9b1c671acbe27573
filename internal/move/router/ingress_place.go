package router

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
)

// placement is an old Ingress and what takes its routes.
type placement struct {
	entry   journal.Ingress
	profile *controller.Profile
	// wanted is the copy of old's routes. stored is the Ingress that has its name, or that is adopted in its place.
	old, wanted, stored *networkingv1.Ingress
}

// place decides what takes the routes that the old namespace still has, and adds the record of that to the work.
func place(s *stage.State, w *stage.Work) (all []placement) {
	j, taken := s.Journal, map[string]bool{}
	for _, old := range workload.Routing(copies.Readable(s), j.From, j.Services()...) {
		p := placementOf(s, old)
		if !p.entry.Adopted && taken[p.entry.NewName] {
			w.Obstruct("The routes of %s and of another Ingress would both go to %s. Rename one of the two.", view.Name(old), view.Name(p.wanted))
		}
		if lost := splitProblem(old, j.Services()); lost != "" {
			w.Obstruct("%s cannot be split: %s. Give each host a rule for the path / in place of the default backend, or move the Services together.", view.Name(old), lost)
		}
		w.Record(func(j *journal.Journal) {
			changeEntry(j, old.Name, func(entry *journal.Ingress) {
				entry.NewName, entry.Adopted, entry.Canary, entry.Hosts = p.entry.NewName, p.entry.Adopted, p.entry.Canary, p.entry.Hosts
				entry.Controller = p.entry.Controller
			})
		})
		all, taken[p.entry.NewName] = append(all, p), true
	}
	return all
}

func placementOf(s *stage.State, old *networkingv1.Ingress) placement {
	j := s.Journal
	p := placement{old: old, wanted: workload.CopyRoutes(old, j.Services(), j.To)}
	resumeExternalDNS(p.wanted)
	p.entry = journal.Ingress{Name: old.Name, NewName: p.wanted.Name}
	// The name first chosen stays: it depends on who else shared the old Ingress at the time.
	if at := slices.IndexFunc(j.Ingresses, func(entry journal.Ingress) bool { return entry.Name == old.Name }); at >= 0 {
		p.entry = j.Ingresses[at]
	}
	if p.entry.Original == nil {
		p.entry.Hosts = nil
	}
	for _, route := range policy.NewIngress(p.wanted).Routes {
		p.entry.Hosts = append(slices.Clone(p.entry.Hosts), route.Host)
	}
	p.entry.Hosts = slices.Compact(slices.Sorted(slices.Values(p.entry.Hosts)))
	p.profile = profileOf(s, p.entry, old)
	// A copy that exists may still have the canary annotation of an earlier choice.
	p.entry.Canary = usesCanaryAnnotation(p.profile) || p.entry.Canary && ingressIn(s, j.To, p.entry.NewName) != nil
	p.entry.Controller = recordedName(s, p.profile, old)

	p.stored = ingressIn(s, j.To, p.entry.NewName)
	if p.entry.Adopted = p.entry.Adopted && routesHere(s, p.stored); !p.entry.Adopted && (p.stored == nil || !s.Owns(p.stored)) {
		present := workload.Routing(s.View, j.To, kube.Backends(&p.wanted.Spec)...)
		if at := slices.IndexFunc(present, func(other *networkingv1.Ingress) bool { return !s.Owns(other) && holdsAll(other, p.wanted) }); at >= 0 {
			p.stored, p.entry.NewName, p.entry.Adopted = present[at], present[at].Name, true
		}
	}
	p.wanted.Name = p.entry.NewName
	return p
}

func movingTo(s *stage.State, entry journal.Ingress) string {
	return s.Journal.To + "/" + entry.NewName
}

// MarkIngresses leaves the mark of another Service's move on an Ingress that the two share.
func MarkIngresses(s *stage.State) (w stage.Work) {
	placements := place(s, &w)
	if !s.Journal.Done(stage.Deploy) {
		noteProfiles(&w, placements)
	}
	for _, p := range placements {
		if p.old.Annotations[policy.AnnotationMovingTo] == "" {
			w.Edit(markIngress(s, p.entry).Saying("mark the old Ingresses as moving").Undoing("remove the marks"))
		}
	}
	return w
}

func markIngress(s *stage.State, entry journal.Ingress) stage.Edit {
	return stage.Change(s.Journal.From, entry.Name, func(old *networkingv1.Ingress) {
		workload.Annotate(old, policy.AnnotationMovingTo, movingTo(s, entry))
	})
}

// UnmarkIngresses undoes MarkIngresses.
func UnmarkIngresses(s *stage.State) (w stage.Work) {
	for _, entry := range s.Journal.Ingresses {
		w.Edit(stage.Change(s.Journal.From, entry.Name, func(old *networkingv1.Ingress) {
			if old.Annotations[policy.AnnotationMovingTo] == movingTo(s, entry) {
				workload.Unannotate(old, policy.AnnotationMovingTo)
			}
		}).Saying("remove the old Ingresses' marks").Disowned())
	}
	return w
}

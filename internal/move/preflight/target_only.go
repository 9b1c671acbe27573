package preflight

import (
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// checkTargetOnly finds the names that would lead the copies to something of the target's own.
func checkTargetOnly(m *move) {
	theirs := m.usedByAdopted()
	report := func(use workload.Use, found string) {
		_, copied := journal.Entry(m.Journal.Copies, use.Ref)
		if _, compared := m.Journal.Bases[use.String()]; !copied && !compared && !theirs.Has(use.Ref) {
			m.report(Finding{
				Severity: Blocker, Subject: use.In(m.To).Path(),
				Found:  fmt.Sprintf("%s %s/%s names %s %s, %s.", use.By.Kind, m.From, use.By.Name, use.Kind, use.Name, found),
				Breaks: fmt.Sprintf("The copy gets what may be another tenant's, and with it whoever can edit the original in %s.", m.From),
				Fix:    "Remove the reference. If it was put there for this application, accept this finding.",
			})
		}
	}
	for _, use := range slices.Concat(m.Missing, m.forRoutes.Missing) {
		if m.view.Get(use.In(m.To)) != nil {
			report(use, "which only "+m.To+" has")
		}
	}
	for _, w := range m.Workloads {
		if !m.isCopied(w) {
			continue
		}
		for _, use := range workload.PodUses(w.Ref, &w.Template.Spec) {
			if m.holdsMoreThere(use.Ref) {
				report(use, "which holds other data in "+m.To)
			}
		}
		for _, name := range m.extraPullSecrets(w) {
			report(workload.Use{Ref: workload.Ref{Kind: workload.KindSecret, Name: name}, By: w.Ref}, fmt.Sprintf("through ServiceAccount %s/%s", m.To, w.account()))
		}
	}
}

// usedByAdopted returns what someone else's workloads in the target use already, and no copied one does.
func (m *move) usedByAdopted() sets.Set[workload.Ref] {
	var uses []workload.Use
	for _, w := range m.Workloads {
		for _, next := range m.successors[w.Ref] {
			if !m.isCopied(w) && m.Scope != Returning {
				uses = append(uses, workload.PodUses(next.Ref, &next.Template.Spec)...)
			}
		}
	}
	used := sets.New[workload.Ref]()
	for _, use := range uses {
		used.Insert(use.Ref)
	}
	for _, w := range m.Workloads {
		for _, use := range workload.PodUses(w.Ref, &w.Template.Spec) {
			if m.isCopied(w) {
				used.Delete(use.Ref)
			}
		}
	}
	return used
}

// holdsMoreThere reports whether pods could read in the target's ConfigMap or Secret what they cannot in their own. A
// certificate that is as good is enough for a route, and not always for a pod.
func (m *move) holdsMoreThere(ref workload.Ref) bool {
	if ref.Kind != workload.KindSecret && ref.Kind != workload.KindConfigMap || m.Get(ref) == nil {
		return false
	}
	here, there := m.Get(ref), m.view.Aside().Get(ref.In(m.To))
	switch {
	case there == nil || m.owns(there) || m.IsMadeByPlatform(ref):
		return false
	case workload.Unfit(there, here) != "":
		return m.Scope != Everything // A first plan has that as an obstacle.
	}
	return ref.Kind == workload.KindSecret && !reflect.DeepEqual(workload.Body(there)["data"], workload.Body(here)["data"]) &&
		!workload.AddsNothing(view.Shared[*corev1.Secret](there), view.Shared[*corev1.Secret](here))
}

// extraPullSecrets are those that the pods would get from their account in the target alone.
func (m *move) extraPullSecrets(w podSet) (names []string) {
	ref := workload.Ref{Kind: workload.KindServiceAccount, Name: w.account()}
	there, _ := m.view.Aside().Listed(ref.In(m.To))
	if there == nil || m.Get(ref) == nil || m.owns(there) || len(workload.TemplateOf(m.Copy(w.Object, m.To)).Spec.ImagePullSecrets) > 0 {
		return nil
	}
	for _, secret := range view.As[*corev1.ServiceAccount](workload.Content(there)).ImagePullSecrets {
		if !slices.Contains(view.Shared[*corev1.ServiceAccount](m.Get(ref)).ImagePullSecrets, secret) {
			names = append(names, secret.Name)
		}
	}
	return names
}

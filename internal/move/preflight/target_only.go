package preflight

import (
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/guard"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
)

// checkTargetOnly finds the names that would lead the copies to something of the target's own.
func checkTargetOnly(m *move) {
	missing := sets.New[workload.Ref]()
	for _, use := range slices.Concat(m.Missing, m.forRoutes.Missing) {
		if there := m.view.Get(use.In(m.To)); there != nil && !m.owns(there) {
			if missing.Insert(use.Ref); !use.By.Plays(workload.Workload) && !m.isPaired(use.Ref) {
				reportTargets(m, use, "which only "+m.To+" has")
			}
		}
	}
	for _, w := range m.Workloads {
		if m.isCopied(w) || m.Scope == Returning { // What someone else has deployed uses what they chose.
			judgeUses(m, w, missing)
		}
	}
}

func judgeUses(m *move, w podSet, missing sets.Set[workload.Ref]) {
	var already []workload.Use
	if there := m.namesake(w); there != nil {
		already = workload.KindOf(there).Needs(there)
	}
	for _, use := range workload.PodUses(w.Ref, &w.Template.Spec) {
		switch {
		case m.isPaired(use.Ref) && slices.ContainsFunc(already, func(had workload.Use) bool { return had.Ref == use.Ref }):
		case missing.Has(use.Ref):
			reportTargets(m, use, "which only "+m.To+" has")
		case m.Scope != Returning && m.holdsMoreThere(use.Ref):
			reportTargets(m, use, "which holds other data in "+m.To)
		}
	}
	for _, need := range uncopiedNeeds(&w.Template.Spec) {
		here, there := m.needed(m.From, need), m.needed(m.To, need)
		if use := (workload.Use{Ref: workload.Ref{Kind: need.Kind.Kind, Name: need.Name}, By: w.Ref}); there != nil && (here == nil || !guard.Alike(here, there, m.From, m.To)) {
			reportTargets(m, use, "which is another one in "+m.To)
		}
	}
	for _, name := range m.extraPullSecrets(w) {
		reportTargets(m, workload.Use{Ref: workload.Ref{Kind: workload.KindSecret, Name: name}, By: w.Ref}, fmt.Sprintf("through ServiceAccount %s/%s", m.To, w.account()))
	}
}

func reportTargets(m *move, use workload.Use, found string) {
	m.report(Finding{
		Severity: Blocker, Subject: plainKey(use.Kind, m.To, use.Name).Path(),
		Found:  fmt.Sprintf("%s %s/%s names %s %s, %s.", use.By.Kind, m.From, use.By.Name, use.Kind, use.Name, found),
		Breaks: fmt.Sprintf("The copy gets what may be another tenant's, and with it whoever can edit the original in %s.", m.From),
		Fix:    "Remove the reference. If it was put there for this application, accept this finding.",
	})
}

// isPaired holds for an object whose two sides the move keeps alike.
func (m *move) isPaired(ref workload.Ref) bool {
	_, copied := journal.Entry(m.Journal.Copies, ref)
	_, compared := m.Journal.Bases[ref.String()]
	return copied || compared
}

// uncopiedNeeds lists what gives a pod secrets, data or devices from its namespace, and does not move with it.
func uncopiedNeeds(pod *corev1.PodSpec) (needs []controller.Need) {
	add := func(group, kind, name string) {
		if name != "" {
			needs = append(needs, controller.Need{Kind: controller.Kind{Group: group, Kind: kind}, Name: name})
		}
	}
	for _, volume := range pod.Volumes {
		if volume.CSI != nil {
			add("secrets-store.csi.x-k8s.io", "SecretProviderClass", volume.CSI.VolumeAttributes["secretProviderClass"])
		} else if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			spec := volume.Ephemeral.VolumeClaimTemplate.Spec
			if source := spec.DataSource; source != nil {
				add(ptr.Deref(source.APIGroup, ""), source.Kind, source.Name)
			} else if source := spec.DataSourceRef; source != nil {
				add(ptr.Deref(source.APIGroup, ""), source.Kind, source.Name)
			}
		}
	}
	for _, claim := range pod.ResourceClaims {
		add("resource.k8s.io", "ResourceClaim", ptr.Deref(claim.ResourceClaimName, ""))
		add("resource.k8s.io", "ResourceClaimTemplate", ptr.Deref(claim.ResourceClaimTemplateName, ""))
	}
	return needs
}

// holdsMoreThere reports whether pods could read in the target's ConfigMap or Secret what they cannot in their own. A
// certificate that is as good is enough for a route, and not always for a pod.
func (m *move) holdsMoreThere(ref workload.Ref) bool {
	if ref.Kind != workload.KindSecret && ref.Kind != workload.KindConfigMap || m.Get(ref) == nil {
		return false
	}
	here, there := m.Get(ref), m.view.Aside().Get(ref.In(m.To))
	switch {
	case there == nil || m.owns(there):
		return false
	case m.IsMadeByPlatform(ref): // It is not copied, and any tenant can write the marks that say so.
		return workload.MadeFor(there) != workload.MadeFor(here)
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

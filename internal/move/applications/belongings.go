package applications

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Belongings says to which applications a namespace's objects belong.
type Belongings struct {
	users     map[workload.Ref][]string
	byRelease map[string]string
	names     map[string]bool
}

// BelongingsOf takes the result of Group.
func BelongingsOf(v *view.View, namespace string, all []*Application) Belongings {
	b := Belongings{map[workload.Ref][]string{}, map[string]string{}, map[string]bool{}}
	for _, a := range all {
		b.names[a.Name] = true
		for _, release := range a.Releases {
			b.byRelease[release] = a.Name
		}
		for _, ref := range a.uses(v, namespace) {
			if !slices.Contains(b.users[ref], a.Name) {
				b.users[ref] = append(b.users[ref], a.Name)
			}
		}
	}
	return b
}

// Of names the applications of an object: its release's, else those that use it, else the one that its labels name.
// A release that has no Service or workload stands for itself.
func (b Belongings) Of(object *view.Object) []string {
	users, release := b.users[workload.RefOf(object)], releaseOf(object)
	switch {
	case release == "" && len(users) > 0, workload.RefOf(object).Plays(workload.Address, workload.Workload) && len(users) > 0:
		return users
	case b.byRelease[release] != "":
		return []string{b.byRelease[release]}
	case release != "":
		return []string{release}
	}
	labelled := slices.DeleteFunc(labelledAs(object), func(name string) bool { return !b.names[name] })
	return labelled[:min(1, len(labelled))]
}

// uses lists the members, with their configuration, claims, routes, rights and policies.
func (a *Application) uses(v *view.View, namespace string) []workload.Ref {
	refs := slices.Clone(a.Members)
	if a.Move != nil {
		refs = append(refs, originalsOf(a.Move)...)
	}
	var services []string
	for _, ref := range a.Members {
		if ref.Plays(workload.Address) {
			services = append(services, ref.Name)
		}
	}
	for _, key := range router.Holders(&stage.State{View: v, Journal: &journal.Journal{From: namespace, To: namespace}, Options: &stage.Options{}}, namespace, services...) {
		refs = append(refs, workload.Ref{Kind: key.Kind.Kind, Name: key.Name})
	}
	for _, ingress := range workload.Routing(v, namespace, services...) {
		for _, use := range workload.RouteUses(ingress, services...) {
			refs = append(refs, use.Ref)
		}
	}
	for _, object := range workload.Find(v, namespace, nil, a.Members...).Objects() {
		if refs = append(refs, workload.RefOf(object)); workload.RefOf(object).Plays(workload.Workload) {
			refs = append(refs, ofPods(v, object)...)
		}
	}
	return refs
}

// ofPods lists a workload's claims, its own account's bindings with their Roles, and the policies that single it out.
func ofPods(v *view.View, object *view.Object) (refs []workload.Ref) {
	namespace, template := object.GetNamespace(), view.Decoded(object, workload.TemplateOf)
	for _, claim := range storage.ClaimsOf(v, object) {
		refs = append(refs, workload.Ref{Kind: workload.KindClaim, Name: claim})
	}
	for _, binding := range view.List[*rbacv1.RoleBinding](v, namespace, nil) {
		if account := workload.AccountOf(&template.Spec); account != workload.DefaultServiceAccount && slices.Contains(workload.Bound(binding), namespace+"/"+account) {
			refs = append(refs, workload.RefOf(binding), workload.Ref{Kind: binding.RoleRef.Kind, Name: binding.RoleRef.Name})
		}
	}
	for _, p := range view.List[*networkingv1.NetworkPolicy](v, namespace, nil) {
		if p.Spec.PodSelector.Size() > 0 && workload.Matches(&p.Spec.PodSelector, template.Labels) {
			refs = append(refs, workload.RefOf(p))
		}
	}
	return refs
}

// originalsOf lists what a move has taken along. After a cleanup, no workload leads to those.
func originalsOf(j *journal.Journal) (refs []workload.Ref) {
	for _, copied := range j.Copies {
		if copied.Plays(workload.Configuration, workload.Companion) {
			refs = append(refs, copied.Ref)
		}
	}
	for _, carried := range j.Carried {
		if carried.Namespace == j.To && carried.Kind != workload.KindService {
			refs = append(refs, workload.Ref{Kind: carried.Kind, Name: carried.Name})
		}
	}
	for _, volume := range j.Volumes {
		refs = append(refs, workload.Ref{Kind: workload.KindClaim, Name: volume.Claim})
	}
	return refs
}

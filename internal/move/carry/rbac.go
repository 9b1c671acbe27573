package carry

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

var (
	roleKind           = rbacv1.SchemeGroupVersion.WithKind("Role")
	roleBindingKind    = rbacv1.SchemeGroupVersion.WithKind("RoleBinding")
	clusterBindingKind = rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding")
)

// rbac gives the pods' accounts, in the new namespace, the rights that they have in the old. A binding's other
// subjects gain nothing. Nor does the account default, which every pod in the new namespace may use.
func (t *translator) rbac() {
	roles := map[string]string{}
	for _, source := range t.originals(roleBindingKind, t.from) {
		binding := bindingIn(source)
		accounts := t.boundAccounts(binding)
		if len(accounts) == 0 {
			continue
		}
		if role := &binding.RoleRef; role.Kind == roleKind.Kind {
			if roles[role.Name] == "" {
				roles[role.Name] = t.role(role.Name)
			}
			if role.Name = roles[role.Name]; role.Name == "" {
				continue
			}
		}
		t.bind(translation{source: source, object: t.copyOf(source)}, binding.RoleRef, accounts)
	}
	for _, source := range t.releasesClusterBindings() {
		object := view.Unstructured(&rbacv1.ClusterRoleBinding{ObjectMeta: beside(source, t.to)})
		t.bind(translation{source: source, object: object, bridging: true}, bindingIn(source).RoleRef, t.boundAccounts(bindingIn(source)))
	}
}

// role returns the name of the copy, or "" if there is no such Role. A binding to that would grant whatever has the name.
func (t *translator) role(name string) string {
	source, _ := t.View.Listed(view.Key{Kind: roleKind, Namespace: t.from, Name: name})
	if source == nil || !t.isOriginal(source) {
		return ""
	}
	return t.add(translation{source: source, object: t.copyOf(source), does: "has the rules of " + view.Name(source)})
}

func (t *translator) bind(translated translation, role rbacv1.RoleRef, accounts []string) {
	others := t.withoutOwn(bindingsOf(t.View, view.KeyOf(translated.object), role))
	accounts = slices.DeleteFunc(accounts, func(account string) bool { return anyBinds(others, t.to, account) })
	if len(accounts) == 0 {
		return
	}
	view.Through(translated.object, func(binding *rbacv1.RoleBinding) {
		binding.RoleRef, binding.Subjects = role, nil
		for _, account := range accounts {
			binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: t.to, Name: account})
		}
	})
	translated.does = fmt.Sprintf("gives %s %s to ServiceAccount %s in %s", role.Kind, role.Name, strings.Join(accounts, ", "), t.to)
	t.add(translated)
}

func (t *translator) boundAccounts(binding *rbacv1.RoleBinding) []string {
	return slices.DeleteFunc(slices.Clone(t.accounts), func(account string) bool {
		return account == workload.DefaultServiceAccount || !workload.Binds(binding, t.from, account)
	})
}

// releasesClusterBindings takes the objects' word, and not the journal's, that they belong to a release.
func (t *translator) releasesClusterBindings() []*view.Object {
	if !slices.ContainsFunc(t.Journal.Releases, func(release journal.Release) bool {
		return release.Whole && slices.ContainsFunc(release.Objects, func(object journal.Shared) bool { return object.Kind == clusterBindingKind.Kind })
	}) {
		return nil
	}
	return slices.DeleteFunc(t.originals(clusterBindingKind, ""), func(binding *view.Object) bool { return !IsOfRelease(t.Journal, binding) })
}

// IsOfRelease holds for a ClusterRoleBinding of a release that moves whole, and for what an earlier move put beside one.
func IsOfRelease(j *journal.Journal, binding metav1.Object) bool {
	if release := j.ReleaseOf(binding); release != nil {
		return release.Whole
	}
	return binding.GetAnnotations()[annotationBridging] != "" && slices.ContainsFunc(j.Releases, func(release journal.Release) bool {
		return release.Whole && slices.ContainsFunc(release.Objects, func(object journal.Shared) bool {
			return object.Kind == clusterBindingKind.Kind && strings.HasPrefix(binding.GetName(), object.Name+"-with-")
		})
	})
}

// bindingIn reads either kind of binding, since they have the same fields.
func bindingIn(object *view.Object) *rbacv1.RoleBinding { return view.As[*rbacv1.RoleBinding](object) }

// bindingsOf returns the bindings that give a role, among those of like's kind and namespace.
func bindingsOf(v *view.View, like view.Key, role rbacv1.RoleRef) []*view.Object {
	byRole := view.Derived(v, view.Key{Kind: like.Kind, Namespace: like.Namespace}, "roles", func(all []*view.Object) view.Index {
		return view.NewIndex(all, func(binding *view.Object) map[string]string { return tree.Labels(binding.Object, "roleRef") })
	})
	return byRole.Having(map[string]string{"kind": role.Kind, "name": role.Name})
}

func anyBinds(bindings []*view.Object, namespace, account string) bool {
	return slices.ContainsFunc(bindings, func(object *view.Object) bool { return workload.Binds(bindingIn(object), namespace, account) })
}

// bindingOf names a binding that stays and refers to the object, if that is a Role.
func (r *removal) bindingOf(object *view.Object) string {
	if object.GetKind() != roleKind.Kind {
		return ""
	}
	role := rbacv1.RoleRef{Kind: roleKind.Kind, Name: object.GetName()}
	for _, binding := range bindingsOf(r.View, view.Key{Kind: roleBindingKind, Namespace: object.GetNamespace()}, role) {
		if !r.deletes(binding) {
			return view.Name(binding)
		}
	}
	return ""
}

// accountWithoutOtherBinding finds none once the release's own binding names the new namespace.
func (r *removal) accountWithoutOtherBinding(object *view.Object) string {
	binding := bindingIn(object)
	others := slices.DeleteFunc(bindingsOf(r.View, view.KeyOf(object), binding.RoleRef), func(other *view.Object) bool {
		return other.GetName() == binding.Name || r.deletes(other)
	})
	for _, subject := range binding.Subjects {
		if !anyBinds(others, subject.Namespace, subject.Name) && firstOf(r.newPods(), func(p pods) bool { return p.account() == subject.Name }) != "" {
			return fmt.Sprintf("ServiceAccount %s/%s, until the release is upgraded there", subject.Namespace, subject.Name)
		}
	}
	return ""
}

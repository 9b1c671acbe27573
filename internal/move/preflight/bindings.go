package preflight

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// bindingIndex holds RoleBindings, and ClusterRoleBindings as such without a namespace.
type bindingIndex struct {
	// named has them under "namespace/account", or under "namespace/" for all of a namespace's accounts.
	named      map[string][]*rbacv1.RoleBinding
	ofEveryone []*rbacv1.RoleBinding
}

func indexBindings(m *move) bindingIndex {
	all := survey.All[*rbacv1.RoleBinding](m.view)
	for _, binding := range survey.All[*rbacv1.ClusterRoleBinding](m.view) {
		all = append(all, &rbacv1.RoleBinding{ObjectMeta: binding.ObjectMeta, Subjects: binding.Subjects, RoleRef: binding.RoleRef})
	}
	index := bindingIndex{named: map[string][]*rbacv1.RoleBinding{}}
	for _, binding := range all {
		for _, account := range workload.Bound(binding) {
			index.named[account] = append(index.named[account], binding)
		}
		if slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.GroupKind && (s.Name == "system:authenticated" || s.Name == "system:serviceaccounts")
		}) {
			index.ofEveryone = append(index.ofEveryone, binding)
		}
	}
	return index
}

// of returns the bindings that name an account, or its namespace's group.
func (x bindingIndex) of(namespace, account string) []*rbacv1.RoleBinding {
	return slices.Concat(x.named[namespace+"/"+account], x.named[namespace+"/"])
}

func bindingKey(binding *rbacv1.RoleBinding) view.Key {
	if binding.Namespace == "" {
		return plainKey("ClusterRoleBinding", "", binding.Name)
	}
	return plainKey("RoleBinding", binding.Namespace, binding.Name)
}

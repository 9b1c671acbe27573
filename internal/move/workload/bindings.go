package workload

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Bound returns the ServiceAccounts that a binding names, by any of their names, as "namespace/account". For a
// namespace's group the account is empty.
func Bound(binding *rbacv1.RoleBinding) (accounts []string) {
	for _, s := range binding.Subjects {
		if s.Kind == rbacv1.ServiceAccountKind {
			accounts = append(accounts, cmp.Or(s.Namespace, binding.Namespace)+"/"+s.Name)
		} else if account, is := strings.CutPrefix(s.Name, "system:serviceaccount:"); is && s.Kind == rbacv1.UserKind {
			accounts = append(accounts, strings.Replace(account, ":", "/", 1))
		} else if namespace, is := strings.CutPrefix(s.Name, "system:serviceaccounts:"); is && s.Kind == rbacv1.GroupKind {
			accounts = append(accounts, namespace+"/")
		}
	}
	return accounts
}

// Binds reports whether an account is among those.
func Binds(binding *rbacv1.RoleBinding, namespace, account string) bool {
	return slices.ContainsFunc(Bound(binding), func(bound string) bool { return bound == namespace+"/"+account || bound == namespace+"/" })
}

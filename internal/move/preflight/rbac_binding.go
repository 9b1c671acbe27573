package preflight

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
)

// checkBindings finds the API permissions that the pods hold as their old identity and would lack as the new.
func checkBindings(m *move) {
	bindings := shared(m, m.bindings)
	for _, account := range m.accounts() {
		for _, binding := range bindings.of(m.From, account) {
			if !m.grantsNothing(binding) && !slices.ContainsFunc(bindings.of(m.To, account), func(other *rbacv1.RoleBinding) bool { return m.replaces(other, binding) }) {
				m.report(lostBinding(m, binding, account))
			}
		}
	}
}

// grantsNothing holds for a binding in the old namespace whose Role is known not to exist.
func (m *move) grantsNothing(binding *rbacv1.RoleBinding) bool {
	if binding.Namespace != m.From || binding.RoleRef.Kind != "Role" {
		return false
	}
	role, seen := m.role(m.From, binding.RoleRef.Name)
	return seen && role == nil
}

// rightsNamespace is where the new pods need what a binding grants: rights in their own namespace follow them.
func (m *move) rightsNamespace(binding *rbacv1.RoleBinding) string {
	if binding.Namespace == m.From {
		return m.To
	}
	return binding.Namespace
}

// replaces reports whether other grants the new pods what binding grants the old.
func (m *move) replaces(other, binding *rbacv1.RoleBinding) bool {
	if other.Namespace != "" && other.Namespace != m.rightsNamespace(binding) {
		return false
	}
	if binding.Namespace == m.From && binding.RoleRef.Kind == "Role" && other.RoleRef.Kind == "Role" {
		old, _ := m.role(m.From, binding.RoleRef.Name)
		if next, seen := m.role(m.To, other.RoleRef.Name); old != nil && seen {
			return next != nil && covers(next, old)
		}
		if other.RoleRef.Name == m.renamedRole(binding.RoleRef.Name) {
			return true
		}
	}
	return other.RoleRef == binding.RoleRef
}

// role reads a Role if the user may. One who may not is judged by names.
func (m *move) role(namespace, name string) (role *rbacv1.Role, seen bool) {
	return survey.Named[*rbacv1.Role](m.view.Aside(), namespace, name)
}

func covers(wide, narrow *rbacv1.Role) bool {
	covered, _ := validation.Covers(wide.Rules, narrow.Rules)
	return covered
}

func lostBinding(m *move, binding *rbacv1.RoleBinding, account string) Finding {
	key := bindingKey(binding)
	f := Finding{
		Severity: Blocker, Subject: key.Path(),
		Found:    fmt.Sprintf("%s gives %s %s to ServiceAccount %s/%s.", key, binding.RoleRef.Kind, binding.RoleRef.Name, m.From, account),
		Breaks:   fmt.Sprintf("The new pods run as an account of %s, and the API server refuses them.", m.To),
		Fix:      "If they need it, have the binding's owner grant the same to the new account.",
		Explains: []string{binding.RoleRef.Kind + "/" + binding.Namespace + "/" + binding.RoleRef.Name},
	}
	if account == workload.DefaultServiceAccount {
		// The binding may be meant for another workload, and a grant would reach every pod in the target.
		f.Severity, f.Fix = Warning, "If they need it, give them a ServiceAccount of their own and bind that."
		return f
	}
	role := binding.RoleRef.Name
	if m.isCarriable(binding) {
		f.Carry = "rbac"
		f.Fix = fmt.Sprintf("If they need it, add --carry rbac, or grant the same yourself. Rights in %s become rights in %s.", m.From, m.To)
	}
	if binding.Namespace == m.From {
		if binding.RoleRef.Kind == "Role" {
			role, f.Commands = m.carryRole(role)
		}
		f.Commands = m.inTarget(f.Commands...)
	}
	// The name differs from the original's, which a release may yet create, and from another account's.
	bind := []string{"create", strings.ToLower(key.Kind.Kind), binding.Name + "-" + m.To + "-" + account, "--" + strings.ToLower(binding.RoleRef.Kind), role, "--serviceaccount", m.To + ":" + account}
	if binding.Namespace != "" {
		bind = append(bind, "--namespace", m.rightsNamespace(binding))
	}
	f.Commands = append(f.Commands, kubectl(bind...))
	return f
}

// isCarriable holds for a binding of the old namespace, or a cluster-wide one of a release that moves whole.
func (m *move) isCarriable(binding *rbacv1.RoleBinding) bool {
	return binding.Namespace == m.From || binding.Namespace == "" && carry.IsOfRelease(m.Journal, binding)
}

// carryRole returns the name of a Role in the target that has just the old one's rules, and the commands that make it.
func (m *move) carryRole(name string) (string, []string) {
	old, _ := m.role(m.From, name)
	there, seen := m.role(m.To, name)
	switch {
	case old != nil && there != nil && covers(there, old) && covers(old, there):
		return name, nil
	case old != nil && there == nil && seen:
		return name, []string{m.copyCommand("roles.rbac.authorization.k8s.io", &old.ObjectMeta, name)}
	}
	// The target has, or may have, someone else's Role of that name.
	return m.renamedRole(name), []string{m.copyCommand("roles.rbac.authorization.k8s.io", &metav1.ObjectMeta{Namespace: m.From, Name: name}, m.renamedRole(name))}
}

func (m *move) renamedRole(name string) string { return name + "-from-" + m.From }

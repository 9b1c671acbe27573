// Package ownstate finds what a controller keeps beside itself: the objects that are plainly its own, and its Lease.
// It judges by what the pods may do, and by the marks on the objects.
package ownstate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Controller is a workload with what its pods may do in their namespace.
type Controller struct {
	*view.Object
	// local rules hold in that namespace alone, and global ones in every namespace.
	local, global []rbacv1.PolicyRule
}

// Controllers returns each of a namespace's workloads with its rights. A binding or role that cannot be read gives
// none: the checks on RBAC report that.
func Controllers(v *view.View, workloads []*view.Object) (all []Controller) {
	if len(workloads) == 0 {
		return nil
	}
	v, namespace := v.Aside(), workloads[0].GetNamespace()
	bindings := slices.DeleteFunc(survey.All[*rbacv1.RoleBinding](v), func(binding *rbacv1.RoleBinding) bool { return binding.Namespace != namespace })
	for _, binding := range survey.All[*rbacv1.ClusterRoleBinding](v) {
		bindings = append(bindings, &rbacv1.RoleBinding{Subjects: binding.Subjects, RoleRef: binding.RoleRef})
	}
	byAccount := map[string][]*rbacv1.RoleBinding{}
	for _, binding := range bindings {
		for _, account := range workload.Bound(binding) {
			byAccount[account] = append(byAccount[account], binding)
		}
	}
	for _, object := range workloads {
		c := Controller{Object: object}
		for _, binding := range byAccount[namespace+"/"+workload.AccountOf(c.pod())] {
			if binding.Namespace == "" {
				c.global = append(c.global, rulesOf(v, binding)...)
			} else {
				c.local = append(c.local, rulesOf(v, binding)...)
			}
		}
		all = append(all, c)
	}
	return all
}

func (c Controller) pod() *corev1.PodSpec { return &view.Decoded(c.Object, workload.TemplateOf).Spec }

// rulesOf keeps only the core group of a role such as edit, which gathers every installed kind for anyone.
func rulesOf(v *view.View, binding *rbacv1.RoleBinding) []rbacv1.PolicyRule {
	if binding.RoleRef.Kind == "Role" {
		role, _ := survey.Named[*rbacv1.Role](v, binding.Namespace, binding.RoleRef.Name)
		return cmp.Or(role, &rbacv1.Role{}).Rules
	}
	role, _ := survey.Named[*rbacv1.ClusterRole](v, "", binding.RoleRef.Name)
	return slices.DeleteFunc(slices.Clone(cmp.Or(role, &rbacv1.ClusterRole{}).Rules), func(rule rbacv1.PolicyRule) bool {
		return role.AggregationRule != nil && !slices.Contains(rule.APIGroups, "")
	})
}

// HasLocalRights holds if a RoleBinding lets the pods do something in their own namespace.
func (c Controller) HasLocalRights() bool { return len(c.local) > 0 }

var (
	listing = []string{"list", "watch"}
	reading = []string{"get", "list", "watch"}
	writing = []string{"create", "update", "patch"}
)

// allows reports whether a rule gives one of the verbs on all of a resource or, with a name, on that object by name.
// A rule for every group says nothing of a custom kind.
func allows(rules []rbacv1.PolicyRule, verbs []string, resource schema.GroupResource, name string) bool {
	has := func(all []string, wanted string) bool {
		return slices.Contains(all, wanted) || slices.Contains(all, "*")
	}
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		return (slices.Contains(rule.APIGroups, resource.Group) || resource.Group == "" && has(rule.APIGroups, "")) && has(rule.Resources, resource.Resource) &&
			slices.ContainsFunc(verbs, func(verb string) bool { return has(rule.Verbs, verb) }) &&
			(name == "" && len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, name))
	})
}

// listsHere reports whether the pods list a kind in their namespace and no other: by a Role, or because they are told so.
func (c Controller) listsHere(resource schema.GroupResource) bool {
	return allows(c.local, listing, resource, "") || allows(c.global, listing, resource, "") && c.watchesOwnNamespace()
}

// Writes reports whether the pods may write a custom kind, or its status.
func (c Controller) Writes(resource schema.GroupResource) bool {
	rules, status := slices.Concat(c.local, c.global), schema.GroupResource{Group: resource.Group, Resource: resource.Resource + "/status"}
	return resource.Group != "" && (allows(rules, writing, resource, "") || allows(rules, writing, status, ""))
}

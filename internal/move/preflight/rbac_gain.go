package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/auth/rbac/validation"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkGainedRights finds the API permissions that the pods would hold as their new identity and lack as the old.
// Rights in the pods' own namespace correspond.
func checkGainedRights(m *move) {
	bindings, judged := shared(m, m.bindings), sets.New[[2]string]()
	judge := func(old, moved string) {
		if !judged.Has([2]string{old, moved}) {
			judged.Insert([2]string{old, moved})
			for _, binding := range bindings.of(m.To, moved) {
				judgeBinding(m, binding, bindings.of(m.From, old), bindings.ofEveryone, old, moved)
			}
		}
	}
	for _, w := range m.Workloads {
		for _, next := range m.successors[w.Ref] {
			judge(w.account(), next.account())
		}
	}
	for _, account := range m.tokenAccounts() {
		judge(account, account)
	}
	for _, account := range append(m.accounts(), m.tokenAccounts()...) {
		if account != workload.DefaultServiceAccount && m.Scope != Returning {
			sharedAccount(m, account, bindings)
		}
	}
}

func judgeBinding(m *move, binding *rbacv1.RoleBinding, held, ofEveryone []*rbacv1.RoleBinding, old, moved string) {
	held = slices.DeleteFunc(slices.Concat(held, ofEveryone), func(other *rbacv1.RoleBinding) bool {
		return other.Namespace != "" && other.Namespace != binding.Namespace && (binding.Namespace != m.To || other.Namespace != m.From)
	})
	if slices.ContainsFunc(held, func(other *rbacv1.RoleBinding) bool {
		return other.RoleRef == binding.RoleRef && (binding.RoleRef.Kind == "ClusterRole" || other.Namespace == binding.Namespace)
	}) {
		return
	}
	var had []rbacv1.PolicyRule
	for _, other := range held {
		had = append(had, m.rulesOf(other)...)
	}
	if covered, beyond := validation.Covers(had, m.rulesOf(binding)); !covered {
		m.report(Finding{
			Severity: Blocker, Subject: bindingKey(binding).Path(),
			Found:  fmt.Sprintf("%s lets ServiceAccount %s/%s do what %s/%s may not: %s.", bindingKey(binding), m.To, moved, m.From, old, text.Some(describeRules(beyond))),
			Breaks: fmt.Sprintf("The new pods get those rights, and so does whoever can edit them in %s during the move.", m.From),
			Fix:    "Give the pods a ServiceAccount of another name, or have the binding's owner narrow it. If they are meant to have that, accept this finding.",
		})
	}
}

func describeRules(rules []rbacv1.PolicyRule) (all []string) {
	for _, rule := range rules {
		all = append(all, strings.Join(slices.Concat(rule.Verbs, rule.Resources, rule.ResourceNames, rule.NonResourceURLs), " "))
	}
	return distinct(all)
}

// rulesOf returns none for a role that does not exist.
func (m *move) rulesOf(binding *rbacv1.RoleBinding) []rbacv1.PolicyRule {
	if binding.RoleRef.Kind == "Role" {
		role, _ := survey.Named[*rbacv1.Role](m.view, binding.Namespace, binding.RoleRef.Name)
		return cmp.Or(role, &rbacv1.Role{}).Rules
	}
	role, _ := survey.Named[*rbacv1.ClusterRole](m.view, "", binding.RoleRef.Name)
	return cmp.Or(role, &rbacv1.ClusterRole{}).Rules
}

// tokenAccounts are those whose tokens move. The target issues each again, for its own account of that name.
func (m *move) tokenAccounts() (accounts []string) {
	for _, secret := range typed[*corev1.Secret](m.Set) {
		if secret.Type == corev1.SecretTypeServiceAccountToken {
			accounts = append(accounts, secret.Annotations[corev1.ServiceAccountNameKey])
		}
	}
	return accounts
}

// sharedAccount finds another application in the target that runs as the pods' account. Each would get the other's rights.
func sharedAccount(m *move, account string, bindings bindingIndex) {
	if len(bindings.named[m.To+"/"+account]) == 0 {
		return
	}
	for _, stranger := range shared(m, m.strangers) {
		cameAlong := stranger.Plays(workload.Workload) && m.view.Get(stranger.In(m.From)) != nil ||
			strings.HasPrefix(stranger.Object.GetAnnotations()[journal.AnnotationCreatedBy], m.From+"/")
		if stranger.account() == account && !cameAlong {
			m.report(Finding{
				Severity: Blocker, Subject: plainKey(workload.KindServiceAccount, m.To, account).Path(),
				Found:  fmt.Sprintf("%s, which is no part of the move, runs as ServiceAccount %s too.", named(stranger.Object), account),
				Breaks: "The two would be one identity, and each would have the other's rights.",
				Fix:    "Give the pods a ServiceAccount of another name.",
			})
			return
		}
	}
}

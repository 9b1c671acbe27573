package carry

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var identityFields = []string{"principals", "notPrincipals", "namespaces", "notNamespaces", "serviceAccounts", "notServiceAccounts"}

// authorizations guards the new pods as the old are guarded, and has each rule that matches an old identity match
// the new one too. Policies with one action only add to each other, so the originals need no change.
func (t *translator) authorizations() {
	for _, source := range t.allOriginals(authorizationKind) {
		added := t.rulesForNewIdentities(source)
		if source.GetNamespace() == t.from {
			t.guardInMesh(source, func(copied *view.Object) {
				t.qualifyAccounts(copied)
				tree.SetList(copied.Object, append(tree.Items(copied.Object, "spec", "rules"), added...), "spec", "rules")
			})
		}
		if len(added) == 0 {
			continue
		}
		object := &view.Object{Object: tree.Node{"spec": runtime.DeepCopyJSONValue(source.Object["spec"])}}
		object.SetGroupVersionKind(authorizationKind)
		object.SetNamespace(source.GetNamespace())
		object.SetName(beside(source, t.to).Name)
		if dryRun, has := source.GetAnnotations()[istio.AnnotationDryRun]; has {
			object.SetAnnotations(map[string]string{istio.AnnotationDryRun: dryRun})
		}
		tree.SetList(object.Object, added, "spec", "rules")
		t.add(translation{
			source: source, object: object, bridging: source.GetNamespace() == t.from,
			does: fmt.Sprintf("treats the pods' identities in %s as %s treats those in %s", t.to, view.Name(source), t.from),
		})
	}
}

func (t *translator) rulesForNewIdentities(source *view.Object) (added []tree.Node) {
	for _, rule := range tree.Items(source.Object, "spec", "rules") {
		read := tree.Decoded[istio.Rule](rule)
		for _, account := range t.accounts {
			old := istio.Caller{Namespace: t.from, Account: account, PolicyNamespace: source.GetNamespace()}
			moved := istio.Caller{Namespace: t.to, Account: account, PolicyNamespace: source.GetNamespace()}
			if read.Matches(old) && !read.Matches(moved) {
				added = append(added, ruleFor(rule, old, moved))
			}
		}
	}
	return added
}

// ruleFor keeps all that a rule asks of the old caller, apart from who it is, and names the new one's principal alone.
func ruleFor(original tree.Node, old, moved istio.Caller) tree.Node {
	rule := runtime.DeepCopyJSON(original)
	var principals []string
	conditions := slices.DeleteFunc(tree.Items(rule, "when"), func(condition tree.Node) bool {
		if strings.EqualFold(tree.Text(condition, "key"), "source.principal") {
			principals = append(principals, tree.Texts(condition, "values")...)
		}
		return old.Attribute(tree.Text(condition, "key")) != nil
	})
	from := tree.Items(rule, "from")
	if len(from) == 0 {
		from = []tree.Node{{}}
	}
	from = slices.DeleteFunc(from, func(entry tree.Node) bool { return !tree.Decoded[istio.Source](entry["source"]).Matches(old) })
	for _, entry := range from {
		domain := trustDomain(old, slices.Concat(tree.Texts(entry, "source", "principals"), principals))
		if source, ok := entry["source"].(tree.Node); ok {
			for _, field := range identityFields {
				delete(source, field)
			}
		}
		tree.SetList(entry, []string{domain + istio.SpiffePath(moved.Namespace, moved.Account)}, "source", "principals")
	}
	tree.SetList(rule, from, "from")
	tree.SetList(rule, conditions, "when")
	return rule
}

// trustDomain is "*" if no pattern that matches the caller names one.
func trustDomain(caller istio.Caller, patterns []string) string {
	for _, pattern := range patterns {
		if domain, _, _ := strings.Cut(pattern, "/"); caller.IsPrincipal(pattern) && !strings.Contains(domain, "*") {
			return domain
		}
	}
	return "*"
}

// qualifyAccounts keeps an account's bare name from meaning another tenant's account in the new namespace.
func (t *translator) qualifyAccounts(copied *view.Object) {
	qualify := func(object tree.Node, lists ...string) {
		for _, list := range lists {
			accounts := tree.Texts(object, list)
			for i, account := range accounts {
				if !strings.Contains(account, "/") {
					accounts[i] = t.from + "/" + account
					tree.SetList(object, accounts, list)
				}
			}
		}
	}
	tree.Each("spec", copied.Object["spec"], func(field string, object tree.Node) {
		if field == "source" {
			qualify(object, "serviceAccounts", "notServiceAccounts")
		} else if field == "when" && strings.EqualFold(tree.Text(object, "key"), "source.serviceAccount") {
			qualify(object, "values", "notValues")
		}
	})
}

package guard

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/references"
	"example.com/handover/internal/move/tree"
)

var (
	refField = regexp.MustCompile(`^(target|parent|workload)Refs?$|^targets?$|^destination$`)
	// labelField holds a selector of the subject's own labels.
	labelField = regexp.MustCompile(`^(pod|endpoint|workload|object|label|service|route|target)?[sS]electors?$|^(from|to)Endpoints$`)
	// describes are the fields that hold an object's shape, such as a pattern to validate it by.
	describes = regexp.MustCompile(`^(pattern|anyPattern|patch\w*|data|parameters|paramRef|clientConfig|context)$`)
)

// isCondition holds for a field that scope reads with the object that holds it.
func isCondition(field string, value any) bool {
	_, isList := value.([]any)
	return labelField.MatchString(field) && !isList || slices.Contains([]string{"namespaceSelector", "namespaces", "kinds"}, field)
}

// scope returns the test that an object in a policy makes of a subject, or nil if it makes none.
func (p *Policy) scope(field string, node tree.Node, excludes bool) func(Subject) bool {
	if node == nil {
		return nil
	}
	tests, kinds := p.labelTests(field, node), kindsIn(node)
	inNamespace := p.namespaceTest(node)
	name, isRef := tree.Text(node, "name"), refField.MatchString(field)
	switch {
	case isRef && node["kind"] == "Namespace":
		inNamespace, kinds = func(s Subject) bool { return s.Namespace == name }, nil
	case isRef && name != "":
		tests = append(tests, func(s Subject) bool { return s.Name == name })
	case len(tests) == 0 && inNamespace == nil && node["kinds"] == nil && node["resourceRules"] == nil:
		return nil
	}
	if namespace := tree.Text(node, "namespace"); namespace != "" {
		inNamespace = func(s Subject) bool { return s.Namespace == namespace }
	} else if home := p.GetNamespace(); inNamespace == nil {
		anywhere := home == "" || strings.Contains(fmt.Sprint(node), ciliumNamespace) || strings.Contains(fmt.Sprint(node), ciliumNamespaceLabels)
		inNamespace = func(s Subject) bool { return anywhere || s.Namespace == home }
	}
	if len(kinds) == 0 && excludes {
		kinds = []string{"*"}
	} else if len(kinds) == 0 {
		kinds = []string{map[bool]string{true: "service", false: "pod"}[node["serviceSelector"] != nil || isRef && name != "" && node["kind"] == nil]}
	}
	excluded := tree.Texts(node, "excludedNamespaces")
	return func(s Subject) bool {
		return inNamespace(s) && isAmong(s.Kind, kinds) && !globs(excluded, s.Namespace) && !slices.ContainsFunc(tests, func(test func(Subject) bool) bool { return !test(s) })
	}
}

func (p *Policy) labelTests(field string, node tree.Node) (tests []func(Subject) bool) {
	written := map[string]any{}
	if labelField.MatchString(field) { // One of a list of selectors, which may also say a kind.
		written[field] = tree.Node{"matchLabels": orEmpty(node["matchLabels"]), "matchExpressions": node["matchExpressions"]}
	}
	for inner, value := range node {
		if labelField.MatchString(inner) && isCondition(inner, value) {
			written[inner] = orEmpty(value)
		}
	}
	for _, value := range written {
		tests = append(tests, p.selectorTest(value, Subject.podLabels))
	}
	return tests
}

// selectorTest takes an expression that it cannot read to match, and keeps it for Follows.
func (p *Policy) selectorTest(written any, labelsOf func(Subject) labels.Set) func(Subject) bool {
	alternatives := []any{written}
	expression, isText := written.(string)
	if isText && !strings.Contains(expression, "!(") && !strings.Contains(expression, "&&") {
		alternatives = nil
		for alternative := range strings.SplitSeq(expression, "||") {
			alternatives = append(alternatives, alternative)
		}
	}
	var selectors []labels.Selector
	for _, alternative := range alternatives {
		if selector := references.ParseSelector(alternative); selector != nil {
			selectors = append(selectors, selector)
		} else if isText {
			selectors, p.unread = append(selectors, labels.Everything()), p.unread+expression
		}
	}
	return func(s Subject) bool {
		return slices.ContainsFunc(selectors, func(selector labels.Selector) bool { return selector.Matches(labelsOf(s)) })
	}
}

// namespaceTest is nil if the node says nothing of namespaces.
func (p *Policy) namespaceTest(node tree.Node) func(Subject) bool {
	listed, inner := tree.Texts(node, "namespaces"), tree.Child(node, "namespaces")
	selector := node["namespaceSelector"]
	switch {
	case inner["from"] == "Same" || inner["match"] != nil:
		return nil
	case inner["from"] != nil:
		selector = orEmpty(inner["selector"])
	case inner != nil:
		selector = inner
	case selector == nil && len(listed) == 0 && node["excludedNamespaces"] == nil:
		return nil
	}
	selects := p.selectorTest(orEmpty(selector), Subject.namespaceLabels)
	return func(s Subject) bool { return selects(s) && (len(listed) == 0 || globs(listed, s.Namespace)) }
}

// kindsIn returns the kinds or resources that a node lists, as Gateway API, Kyverno, Gatekeeper or a webhook does.
func kindsIn(node tree.Node) []string {
	kinds := tree.Texts(node, "kinds")
	if kind := tree.Text(node, "kind"); kind != "" {
		kinds = append(kinds, kind)
	}
	for _, item := range slices.Concat(tree.Items(node, "kinds"), tree.Items(node, "rules"), tree.Items(node, "resourceRules")) {
		kinds = slices.Concat(kinds, tree.Texts(item, "kinds"), tree.Texts(item, "resources"))
	}
	return kinds
}

func isAmong(kind string, written []string) bool {
	kind = strings.ToLower(kind)
	return slices.ContainsFunc(written, func(one string) bool {
		return slices.ContainsFunc(strings.Split(strings.ToLower(one), "/"), func(part string) bool { return slices.Contains([]string{"*", kind, kind + "s", kind + "es"}, part) })
	})
}

func globs(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // A malformed pattern matches nothing.
		return matched
	})
}

const ciliumNamespace, ciliumNamespaceLabels = "io.kubernetes.pod.namespace", "io.cilium.k8s.namespace.labels."

// podLabels adds those that Cilium and Calico give each pod.
func (s Subject) podLabels() labels.Set {
	all := labels.Merge(s.Labels, labels.Set{
		ciliumNamespace: s.Namespace, "io.cilium.k8s.policy.serviceaccount": s.Account,
		"projectcalico.org/namespace": s.Namespace, "projectcalico.org/serviceaccount": s.Account, "projectcalico.org/orchestrator": "k8s",
	})
	for key, value := range s.NamespaceLabels {
		all[ciliumNamespaceLabels+key] = value
	}
	return all
}

func orEmpty(value any) any {
	if value == nil {
		return tree.Node{}
	}
	return value
}

func (s Subject) namespaceLabels() labels.Set {
	return labels.Merge(s.NamespaceLabels, labels.Set{"projectcalico.org/name": s.Namespace})
}

package gateway

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/gatewayapi"
)

// node is a rule, a reference or another object inside a route. No Go type would do: the kinds and their channels
// differ, and a rule must move with every field that it has.
type node = tree.Node

func specOf(route *view.Object) node {
	if route == nil {
		return nil
	}
	return tree.Child(route.Object, "spec")
}

func rulesOf(route *view.Object) []node   { return tree.Items(specOf(route), "rules") }
func parentsOf(route *view.Object) []node { return tree.Items(specOf(route), "parentRefs") }
func backendsOf(rule node) []node         { return tree.Items(rule, "backendRefs") }

func withRules(route *view.Object, rules []node) *view.Object {
	route = route.DeepCopy()
	tree.SetList(specOf(route), rules, "rules")
	return route
}

func filtersOf(rule node) []node {
	filters := tree.Items(rule, "filters")
	for _, backend := range backendsOf(rule) {
		filters = append(filters, tree.Items(backend, "filters")...)
	}
	return filters
}

// referencesOf returns all that the rules send requests to: backends, mirrors and authentication servers.
func referencesOf(rules ...node) (refs []node) {
	for _, rule := range rules {
		refs = append(refs, backendsOf(rule)...)
		for _, filter := range filtersOf(rule) {
			refs = append(refs, tree.Child(filter, "requestMirror", "backendRef"), tree.Child(filter, "externalAuth", "backendRef"))
		}
	}
	return slices.DeleteFunc(refs, func(ref node) bool { return ref == nil })
}

// target is what a reference names.
type target struct{ group, kind, namespace, name string }

// targetOf resolves a reference that a route in the namespace holder makes.
func targetOf(ref node, holder string) target {
	return target{tree.Text(ref, "group"), cmp.Or(tree.Text(ref, "kind"), "Service"), cmp.Or(tree.Text(ref, "namespace"), holder), tree.Text(ref, "name")}
}

func (t target) isService() bool { return t.group == "" && t.kind == "Service" }
func (t target) String() string  { return t.kind + " " + t.namespace + "/" + t.name }

// parent is a resolved parentRef.
type parent struct {
	target
	section string
	port    int64
}

func parentOf(ref node, holder string) parent {
	p := parent{target: targetOf(ref, holder), section: tree.Text(ref, "sectionName"), port: tree.At[int64](ref, "port")}
	if p.kind = cmp.Or(tree.Text(ref, "kind"), "Gateway"); ref["group"] == nil {
		p.group = gatewayapi.Group
	}
	return p
}

// onGatewaysOnly is false for a mesh's route, which belongs to the Service that is its parent.
func onGatewaysOnly(route *view.Object) bool {
	parents := parentsOf(route)
	return len(parents) > 0 && !slices.ContainsFunc(parents, func(ref node) bool { return parentOf(ref, "").kind == "Service" })
}

// backends are some Services of one namespace.
type backends struct {
	namespace string
	names     []string
}

func (b backends) has(ref node, holder string) bool {
	t := targetOf(ref, holder)
	return t.isService() && t.namespace == b.namespace && slices.Contains(b.names, t.name)
}

func (b backends) serveRule(rule node, holder string) bool {
	return slices.ContainsFunc(backendsOf(rule), func(ref node) bool { return b.has(ref, holder) })
}

// serve reports whether one of them is a backend of the route, which may be nil.
func (b backends) serve(route *view.Object) bool {
	return slices.ContainsFunc(rulesOf(route), func(rule node) bool { return b.serveRule(rule, route.GetNamespace()) })
}

// split returns the rules that they serve, and the rest. Rules without a backend, such as redirects, stay only
// beside a rule that has one.
func (b backends) split(route *view.Object) (mine, rest []node) {
	for _, rule := range rulesOf(route) {
		if b.serveRule(rule, route.GetNamespace()) {
			mine = append(mine, rule)
		} else {
			rest = append(rest, rule)
		}
	}
	if len(mine) > 0 && !slices.ContainsFunc(rest, func(rule node) bool { return len(backendsOf(rule)) > 0 }) {
		return rulesOf(route), nil
	}
	return mine, rest
}

// carry spells rules of their namespace for a route in another. They go along, and all else is reached where it is.
func (b backends) carry(rules []node, to string) (carried []node) {
	for _, rule := range rules {
		carried = append(carried, runtime.DeepCopyJSON(rule))
	}
	for _, ref := range referencesOf(carried...) {
		if b.has(ref, b.namespace) {
			ref["namespace"] = to
		}
		respell(ref, b.namespace, to)
	}
	return carried
}

// respell keeps a reference's meaning when its holder changes namespace. It leaves out a namespace that is the holder's.
func respell(ref node, from, to string) {
	if ref["namespace"] = cmp.Or(tree.Text(ref, "namespace"), from); ref["namespace"] == to {
		delete(ref, "namespace")
	}
}

// plainly spells rules as carry does, so that they can be compared.
func plainly(rules []node, namespace string) []node {
	return backends{namespace: namespace}.carry(rules, namespace)
}

// frameOf returns a route's spec without its rules, as a route in the namespace to would spell it.
func frameOf(route *view.Object, to string) node {
	frame := runtime.DeepCopyJSON(specOf(route))
	delete(frame, "rules")
	for _, ref := range tree.Items(frame, "parentRefs") {
		respell(ref, route.GetNamespace(), to)
	}
	return frame
}

func sameFrame(a, b *view.Object) bool {
	return reflect.DeepEqual(frameOf(a, a.GetNamespace()), frameOf(b, a.GetNamespace()))
}

// lacking returns the rules of wanted that holder, in the same namespace, does not have.
func lacking(holder, wanted *view.Object) []node {
	held := plainly(rulesOf(holder), wanted.GetNamespace())
	return slices.DeleteFunc(plainly(rulesOf(wanted), wanted.GetNamespace()), func(rule node) bool {
		return slices.ContainsFunc(held, func(other node) bool { return reflect.DeepEqual(rule, other) })
	})
}

// equalBut compares two nodes in all but some fields.
func equalBut(a, b node, fields ...string) bool {
	a, b = maps.Clone(a), maps.Clone(b)
	for _, field := range fields {
		delete(a, field)
		delete(b, field)
	}
	return reflect.DeepEqual(a, b)
}

package gateway

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/policy"
)

func kindNamed(name string) (gatewayapi.Kind, bool) {
	kinds := gatewayapi.Kinds()
	if at := slices.IndexFunc(kinds, func(kind gatewayapi.Kind) bool { return kind.Name == name }); at >= 0 {
		return kinds[at], true
	}
	return gatewayapi.Kind{}, false
}

// AsRulesRead takes a route, Gateway or ListenerSet that the API server has validated, or a part of one.
func AsRulesRead(object *view.Object) *policy.GatewayObject {
	kind, _ := kindNamed(object.GetKind())
	typed := kind.New()
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed) // The fields that the rules read are alike in every version.
	return policy.NewGatewayObject(typed)
}

// stored returns nil for a parent that does not exist, or whose kind is not Gateway API's own.
func (p parent) stored(v *view.View) *view.Object {
	if kind, known := kindNamed(p.kind); known && p.group == gatewayapi.Group {
		stored, _ := v.Listed(view.Key{Kind: served(v, kind), Namespace: p.namespace, Name: p.name})
		return stored
	}
	return nil
}

// claimsOf returns the hosts and paths that a route holds, as the webhook works them out.
func claimsOf(v *view.View, route *view.Object) []policy.Route {
	index, namespace := policy.NewIndex(), policy.Namespace{Name: route.GetNamespace()}
	if stored := view.Get[*corev1.Namespace](v, "", namespace.Name); stored != nil {
		namespace = policy.NewNamespace(stored)
	}
	for _, ref := range parentsOf(route) {
		if stored := parentOf(ref, namespace.Name).stored(v); stored != nil {
			index.SetGatewayObject(AsRulesRead(stored))
		}
	}
	return slices.Collect(index.RouteClaims(namespace, AsRulesRead(route)))
}

// attaches reports whether a route would hold anything on one listener of a parent.
func attaches(v *view.View, route *view.Object, ref node, listener string) bool {
	route, ref = route.DeepCopy(), runtime.DeepCopyJSON(ref)
	ref["sectionName"] = listener
	tree.SetList(specOf(route), []node{ref}, "parentRefs")
	return len(claimsOf(v, route)) > 0
}

// checkListeners asks listener by listener: a route that only some of them admit is still Accepted.
func checkListeners(v *view.View, p placement, refuse func(format string, args ...any)) {
	for i, ref := range parentsOf(p.plain) {
		on := parentOf(ref, p.plain.GetNamespace())
		for _, listener := range tree.Items(specOf(on.stored(v)), "listeners") {
			name := tree.Text(listener, "name")
			if (on.section == "" || on.section == name) && attaches(v, p.plain, ref, name) && !attaches(v, p.wanted, parentsOf(p.wanted)[i], name) {
				refuse("The listener %s of %s serves %s, and admits no route from namespace %s. Change its allowedRoutes, or give the namespace the labels that they select.",
					name, on, view.Name(p.old), p.wanted.GetNamespace())
			}
		}
	}
}

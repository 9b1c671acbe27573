package gateway

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
)

// grantKind is in the one version that every release of Gateway API since 0.6 serves.
var grantKind = gatewayapi.Kind{Name: "ReferenceGrant"}.In("v1beta1")

// reference is a route's use of an object in another namespace, which only a ReferenceGrant there allows.
type reference struct {
	kind, namespace string
	to              target
}

func crossings(route *view.Object) (all []reference) {
	for _, ref := range referencesOf(rulesOf(route)...) {
		r := reference{route.GetKind(), route.GetNamespace(), targetOf(ref, route.GetNamespace())}
		if r.to.namespace != r.namespace && !slices.Contains(all, r) {
			all = append(all, r)
		}
	}
	return all
}

// allowedBy returns the references that a grant allows.
func allowedBy(grant *view.Object) (all []reference) {
	for _, from := range tree.Items(specOf(grant), "from") {
		for _, to := range tree.Items(specOf(grant), "to") {
			t := target{tree.Text(to, "group"), tree.Text(to, "kind"), grant.GetNamespace(), tree.Text(to, "name")}
			if tree.Text(from, "group") == gatewayapi.Group {
				all = append(all, reference{tree.Text(from, "kind"), tree.Text(from, "namespace"), t})
			}
		}
	}
	return all
}

// grants returns those that allow the reference, by its target's name or without any.
func (r reference) grants(s *stage.State) []*view.Object {
	unnamed := r
	unnamed.to.name = ""
	return workload.Indexed(s.View, view.Key{Kind: grantKind, Namespace: r.to.namespace}, "references", allowedBy, r, unnamed)
}

// isAllowed does not count on another move's grant, which ends with that move.
func (r reference) isAllowed(s *stage.State) bool {
	return slices.ContainsFunc(r.grants(s), func(grant *view.Object) bool {
		return s.Owns(grant) || grant.GetAnnotations()[journal.AnnotationCreatedBy] == ""
	})
}

// grant allows this reference and no other.
func (r reference) grant(s *stage.State) *view.Object {
	label := strings.ToLower(r.to.kind)
	if r.to.isService() {
		label = r.to.name
	}
	grant := view.Unstructured(&gatewayv1.ReferenceGrant{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.to.namespace, Name: fmt.Sprintf("handover-%s-%s", label, copies.Digest(fmt.Sprint(r.kind, r.to.group, r.to), s.Journal.ID()))},
		Spec: gatewayv1.ReferenceGrantSpec{
			From: []gatewayv1.ReferenceGrantFrom{{Group: gatewayv1.GroupName, Kind: gatewayv1.Kind(r.kind), Namespace: gatewayv1.Namespace(r.namespace)}},
			To:   []gatewayv1.ReferenceGrantTo{{Group: gatewayv1.Group(r.to.group), Kind: gatewayv1.Kind(r.to.kind), Name: new(gatewayv1.ObjectName(r.to.name))}},
		},
	})
	grant.SetGroupVersionKind(grantKind)
	s.Claim(grant)
	return grant
}

// allow adds the grants that a route lacks. Those in a third namespace are not the move's to give.
func allow(s *stage.State, w *stage.Work, route *view.Object, refuse func(format string, args ...any), wanted func(target) bool) {
	for _, r := range crossings(route) {
		switch {
		case !wanted(r.to) || r.isAllowed(s):
		case r.to.namespace == s.Journal.From || r.to.namespace == s.Journal.To:
			w.Edit(stage.Create(r.grant(s)).Saying("let the %ss of namespace %s use %s, by a ReferenceGrant", r.kind, r.namespace, r.to).Undoing("delete it").Disowned())
		default:
			refuse("%s would use %s. Have its owner allow that, with a ReferenceGrant from the %ss of namespace %s.", view.Name(route), r.to, r.kind, r.namespace)
		}
	}
}

func anyTarget(target) bool { return true }

// GrantReferences lets the old routes use the new Services, and refuses a route that could not move.
func GrantReferences(s *stage.State) (w stage.Work) {
	all, sources := placements(s), map[view.Key]int{}
	for _, p := range all {
		sources[view.KeyOf(p.wanted)]++
	}
	for _, p := range all {
		p.record(&w)
		refuse := refuser(&w)
		checkRoute(s, p, sources[view.KeyOf(p.wanted)] > 1, refuse)
		allow(s, &w, weighted(s, p.plain, p.entry.NewName, 0), refuse, func(t target) bool {
			return t.isService() && t.namespace == s.Journal.To && s.Journal.Member(t.name) != nil
		})
		allow(s, &w, p.wanted, refuse, anyTarget)
	}
	return w
}

// WithdrawGrants deletes the move's grants, apart from those that a route still needs.
func WithdrawGrants(s *stage.State) (w stage.Work) {
	j := s.Journal
	if len(j.Routes) == 0 {
		return w
	}
	users := usersOfGrants(s)
	for _, grant := range slices.Concat(s.View.List(grantKind, j.From, nil), s.View.List(grantKind, j.To, nil)) {
		if !s.Owns(grant) {
			continue
		}
		if route := users[view.KeyOf(grant)]; route != nil {
			w.Notef("%s stays: %s has a backend in namespace %s.", view.Name(grant), view.Name(route), grant.GetNamespace())
		} else {
			w.Edit(stage.Delete(view.KeyOf(grant)).Saying("delete %s", view.Name(grant)).Undoing("create it again"))
		}
	}
	return w
}

// usersOfGrants returns the first route that needs each grant in the move's namespaces.
func usersOfGrants(s *stage.State) map[view.Key]*view.Object {
	j, users := s.Journal, map[view.Key]*view.Object{}
	for _, route := range slices.Backward(slices.Concat(routesIn(s, j.From), routesIn(s, j.To))) {
		for _, r := range crossings(route) {
			if r.to.namespace != j.From && r.to.namespace != j.To {
				continue
			}
			for _, grant := range r.grants(s) {
				users[view.KeyOf(grant)] = route
			}
		}
	}
	return users
}

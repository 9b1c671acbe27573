package router

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/handover/internal/move/grant"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/policy"
)

// RestoreRoutes gives the old namespace the routes that the new one has for the move's Services now.
func RestoreRoutes(s *stage.State) (w stage.Work) {
	var claimed []policy.Route
	var edits []stage.Edit
	vouchedAmong := vouchedFor(s)
	for _, entry := range s.Journal.Ingresses {
		w.Edit(stage.Change(s.Journal.From, entry.Name, func(old *networkingv1.Ingress) { resumeExternalDNS(old) }))
		back := returningRoutes(s, &w, entry)
		if back == nil {
			continue
		}
		edit, needed := restore(s, &w, entry, back)
		if !needed {
			continue
		}
		routes := policy.NewIngress(back).Routes
		if vouched := vouchedAmong(routes); len(vouched) > 0 {
			claimed = append(claimed, vouched...)
		} else {
			edit.Try = tryWithoutException(edit, grant.Command(s, stage.Backward, routes))
		}
		edits = append(edits, edit)
	}
	if len(claimed) > 0 {
		w.Edit(holdException(s, stage.Backward, claimed))
	}
	if w.Edit(edits...); len(edits) > 0 {
		w.Ready.Await(s.EachServesItself(s.Journal.From)...)
	}
	w.Done.Await(served(stage.Backward))
	return w
}

// returningRoutes returns the Ingress that would hold the returning routes alone, or nil if none return. They
// return as the new namespace has them now.
func returningRoutes(s *stage.State, w *stage.Work, entry journal.Ingress) *networkingv1.Ingress {
	j, pair := s.Journal, comparedPair(s, entry)
	c, old := pair.Compare(j), ingressIn(s, j.From, entry.Name)
	if entry.Original == nil && (pair.Stored == nil || !c.CopyChanged || routesHere(s, old) && (entry.Adopted || !c.HasBase)) {
		return nil // The old Ingress never gave up its routes, and nobody has added any.
	}
	back := &networkingv1.Ingress{}
	if entry.Original != nil {
		back.ObjectMeta = *entry.Original.ObjectMeta.DeepCopy()
		back.Spec, _ = split(s, entry.Original)
	}
	back.Namespace, back.Name = j.From, entry.Name
	if pair.Stored != nil && (c.CopyChanged || c.Difference != "" && !entry.Adopted) {
		current := view.As[*networkingv1.Ingress](pair.Stored)
		controller.Relocate(current.Annotations, j.To, j.From)
		workload.TakeMetadata(back, cmp.Or(compared(s, back), &view.Object{}), view.Unstructured(current))
		back.Spec = current.Spec
		if old != nil && c.CopyChanged && !maps.Equal(workload.CleanMeta(old, "").Labels, current.Labels) {
			pair.RefuseReturn(s, w, c)
		}
	}
	if dropReassigned(s, w, back); !routesHere(s, back) {
		return nil
	}
	pair.RequireReturnable(s, w, entry.Original != nil, routesHere(s, old))
	return back
}

// dropReassigned leaves out the routes that the new namespace has since given to another Service.
func dropReassigned(s *stage.State, w *stage.Work, back *networkingv1.Ingress) {
	present := workload.OnHosts(s.View, s.Journal.To, &back.Spec)
	back.Spec.Rules = slices.DeleteFunc(back.Spec.Rules, func(rule networkingv1.IngressRule) bool {
		if rule.HTTP == nil {
			return false
		}
		rule.HTTP.Paths = slices.DeleteFunc(rule.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool {
			var backends []string
			for _, other := range present {
				if held := workload.PathIn(&other.Spec, rule.Host, path); held != nil && held.Backend.Service != nil && !controller.IsAction(&held.Backend) {
					backends = append(backends, held.Backend.Service.Name)
				}
			}
			reassigned := len(backends) > 0 && !slices.ContainsFunc(backends, func(name string) bool { return s.Journal.Member(name) != nil })
			if reassigned {
				w.Notef("%s%s stays in namespace %s, where it leads to another Service.", rule.Host, path.Path, s.Journal.To)
			}
			return reassigned
		})
		return len(rule.HTTP.Paths) == 0
	})
}

// restore keeps what others have changed in a shared Ingress.
func restore(s *stage.State, w *stage.Work, entry journal.Ingress, back *networkingv1.Ingress) (edit stage.Edit, needed bool) {
	key, old := view.KeyOf(back), ingressIn(s, back.Namespace, back.Name)
	current := ingressIn(s, s.Journal.To, entry.NewName)
	if routesHere(s, current) {
		if lacking := lackingNeed(s, back, current); lacking != "" {
			w.Differs(s, "The routes of %s would return without %s. Create it first.", view.Name(current), lacking)
		}
	}
	if old != nil && old.DeletionTimestamp != nil { // It would take the routes with it.
		w.Ready.Await(func(s *stage.State) string {
			if stored := s.View.Get(key); stored != nil && stored.GetDeletionTimestamp() != nil {
				return "the finalizers of " + key.String()
			}
			return ""
		})
	}
	if old == nil || old.DeletionTimestamp != nil {
		if routesHere(s, current) && s.Owns(current) {
			startStandby(profileOf(s, entry, current), back, current)
		}
		return stage.Create(back).Saying("create %s again", key), true
	}
	restored := old.DeepCopy()
	workload.JoinRoutes(&restored.Spec, &back.Spec)
	if entry.Original != nil { // Where nothing has changed, the rules return to their old order.
		if mine, rest := split(s, entry.Original); equality.Semantic.DeepEqual(old.Spec, rest) && equality.Semantic.DeepEqual(back.Spec, mine) {
			restored.Spec = entry.Original.Spec
		}
	}
	if problem := unfit(s, restored, back); problem != "" {
		w.Differs(s, "%s would not treat the returning routes as Ingress %s does: it %s. Make the two agree.", key, movingTo(s, entry), problem)
	}
	return stage.Change(key.Namespace, key.Name, func(stored *networkingv1.Ingress) { stored.Spec = restored.Spec }).Saying("put the routes back into %s", key),
		!equality.Semantic.DeepEqual(old.Spec, restored.Spec)
}

// vouchedFor returns the routes for which a rollback grants itself an exception. The old namespace's tenants can
// write a journal, so the new namespace decides: by its marks, and by the routes that it gives the Services.
func vouchedFor(s *stage.State) func(routes []policy.Route) []policy.Route {
	j := s.Journal
	held := sync.OnceValue(func() map[policy.Place]bool {
		held := map[policy.Place]bool{}
		for _, ingress := range workload.Routing(s.View, j.To, j.Services()...) {
			for _, route := range policy.NewIngress(ingress).Routes {
				if j.Member(route.Backend) != nil && (s.Owns(ingress) || grant.CameFromOld(s, route.Backend)) {
					held[route.Place()] = true
				}
			}
		}
		return held
	})
	return func(routes []policy.Route) []policy.Route {
		return slices.DeleteFunc(slices.Clone(routes), func(route policy.Route) bool { return !held()[route.Place()] })
	}
}

func tryWithoutException(edit stage.Edit, grantCommand string) stage.Procedure {
	return func(ctx context.Context, r *stage.Runner) error {
		if err := r.Try(ctx, edit); err != nil {
			return fmt.Errorf("%w\nNothing in namespace %s shows that the routes came from this move, so it grants no exception. If they did, ask an approver to run: %s",
				err, r.Journal.To, grantCommand)
		}
		return nil
	}
}

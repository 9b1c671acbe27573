package gateway

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"example.com/handover/internal/move/grant"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
)

// returningRoute is an old route that gets rules back.
type returningRoute struct {
	// stored is the old route, if it still exists, and restored is what it is to be.
	stored, restored *view.Object
	// serving is the new route, if that has the traffic and the cluster shows that it came from this move.
	serving *view.Object
}

// returningRoutes gives the old namespace the rules that the new one has for the move's Services now. The journal's
// original serves only where the new namespace cannot tell.
func returningRoutes(s *stage.State, w *stage.Work) (all []returningRoute) {
	j, isVouchedFor := s.Journal, cameFromOld(s)
	newSideServes := sync.OnceValue(func() bool { return stage.All(s.EachServesItself(j.To)...)(s) == "" })
	for _, entry := range j.Routes {
		h := returningRoute{stored: find(s, entry.Kind, j.From, entry.Name)}
		var old *view.Object
		if h.stored != nil && h.stored.GetDeletionTimestamp() == nil {
			old = unweighted(s, h.stored)
		}
		if current := find(s, entry.Kind, j.To, entry.NewName); isVouchedFor(current) {
			h.serving = current
		}
		h.restored = restoredRoute(s, w, entry, old, h.serving != nil)
		if h.restored == nil || old != nil && reflect.DeepEqual(specOf(old), specOf(h.restored)) {
			continue
		}
		if h.serving != nil && newSideServes() {
			h.restored = weighted(s, h.restored, entry.NewName, 100)
		}
		all = append(all, h)
	}
	return all
}

// restoredRoute returns the old route, which may be nil, with the rules that return. It is nil if none do.
func restoredRoute(s *stage.State, w *stage.Work, entry journal.Route, old *view.Object, copyServes bool) (restored *view.Object) {
	current, original, pair := find(s, entry.Kind, s.Journal.To, entry.NewName), originalOf(s, entry), pairOf(s, entry)
	switch c := pair.Compare(s.Journal); {
	case copyServes && (original != nil || c.CopyChanged && (!oldSide(s).serve(old) || s.Owns(current) && c.HasBase)):
		pair.RequireReturnable(s, w, original != nil, oldSide(s).serve(old))
		restored = joined(s, w, old, returningRules(s, entry, current, original, c.CopyChanged), original)
		if c.CopyChanged && !maps.Equal(workload.Content(restored).GetLabels(), pair.Stored.GetLabels()) {
			pair.RefuseReturn(s, w, c)
		}
	case original == nil || oldSide(s).serve(old):
	case current != nil && !newSide(s).serve(current):
		w.Notef("%s stays as it is, since it now leads to other Services. No rule returns from it.", view.Name(current))
	default:
		mine, _ := oldSide(s).split(original)
		pair.RequireReturnable(s, w, true, false)
		restored = joined(s, w, old, withRules(original, mine), original)
	}
	return restored
}

// originalOf takes no kind, namespace or name from the saved route, since an imported journal may hold anything.
func originalOf(s *stage.State, entry journal.Route) *view.Object {
	kind, known := gatewayapi.Route(entry.Kind)
	if !known || specOf(entry.Original) == nil {
		return nil
	}
	original := restorable(entry.Original)
	original.SetGroupVersionKind(kind.In(entry.Original.GroupVersionKind().Version))
	original.SetNamespace(s.Journal.From)
	original.SetName(entry.Name)
	if !oldSide(s).serve(original) {
		return nil
	}
	return original
}

// cameFromOld decides whether a rollback may grant an exception and ReferenceGrants for a route. Only marks in the
// new namespace count: a journal could name anyone's route.
func cameFromOld(s *stage.State) func(route *view.Object) bool {
	allMarked := sync.OnceValue(func() bool {
		return !slices.ContainsFunc(s.Journal.Services(), func(name string) bool { return !grant.CameFromOld(s, name) })
	})
	return func(route *view.Object) bool { return newSide(s).serve(route) && (s.Owns(route) || allMarked()) }
}

// returningRules is the old route as it would be with the returning rules alone. What nobody has changed is spelt as it was.
func returningRules(s *stage.State, entry journal.Route, current, original *view.Object, changed bool) *view.Object {
	back := carried(current, newSide(s), s.Journal.From)
	back.SetName(entry.Name)
	if original == nil {
		return back
	}
	mine, _ := oldSide(s).split(original)
	now, _ := newSide(s).split(current)
	kept := withRules(original, mine)
	kept.SetAPIVersion(current.GetAPIVersion())
	if !sameFrame(original, current) || !reflect.DeepEqual(oldSide(s).carry(mine, s.Journal.To), plainly(now, s.Journal.To)) {
		kept.Object["spec"] = specOf(back)
	}
	if changed {
		workload.TakeMetadata(kept, workload.Content(kept), workload.Content(current))
	}
	return kept
}

// joined keeps what others have changed in a shared route.
func joined(s *stage.State, w *stage.Work, old, back, original *view.Object) *view.Object {
	if old == nil {
		return back
	}
	if !sameFrame(old, back) || !sameSettings(old, back) {
		w.Differs(s, "%s would not treat the returning rules as their new route does: its parents, hostnames or annotations differ. Make the two agree.", view.Name(old))
	}
	if mine, rest := oldSide(s).split(original); original != nil && reflect.DeepEqual(rest, rulesOf(old)) && reflect.DeepEqual(mine, rulesOf(back)) {
		return withRules(old, rulesOf(original)) // Where nothing has changed, the rules return to their old order.
	}
	missing := lacking(old, back)
	rules := slices.Concat(missing, rulesOf(old))
	if path := tie(missing, plainly(rulesOf(old), old.GetNamespace()), len(rules)); path != "" {
		w.Differs(s, "%s has another rule for %s than the one that returns, which goes before it. Make the two agree.", view.Name(old), path)
	}
	if len(rules) > mostRules {
		w.Obstruct("%s would have over %d rules with those that return. Give some of its rules a route of their own.", view.Name(old), mostRules)
	}
	return withRules(old, rules)
}

// GrantForReturn comes a stage before the rules, since a route that a gateway sees before its grant answers 500.
func GrantForReturn(s *stage.State) (w stage.Work) {
	for _, h := range returningRoutes(s, &stage.Work{}) {
		if h.serving == nil {
			continue
		}
		mine, _ := newSide(s).split(h.serving)
		used := referencesOf(mine...)
		allow(s, &w, h.restored, func(format string, args ...any) { w.Differs(s, format, args...) }, func(t target) bool {
			return slices.ContainsFunc(used, func(ref node) bool { return targetOf(ref, s.Journal.To) == t })
		})
	}
	return w
}

// RestoreRules gives the old namespace the rules that the new one has for the move's Services now.
func (hold HoldException) RestoreRules(s *stage.State) (w stage.Work) {
	all := returningRoutes(s, &w)
	if len(all) == 0 {
		return w
	}
	w.Ready.Await(s.EachServesItself(s.Journal.From)...)
	w.Ready.Settle = true // For the grants.
	if len(Claims(s, stage.Backward)) > 0 {
		w.Edit(hold(s, stage.Backward))
	}
	for _, h := range all {
		key := view.KeyOf(h.restored)
		switch {
		case h.stored == nil:
			w.Edit(stage.Create(h.restored).Saying("create %s again", key).Disowned())
		case h.stored.GetDeletionTimestamp() != nil:
			w.Obstruct("%s is being deleted. Run this again once it has gone.", key)
		default:
			w.Edit(write(h.restored).Saying("put the rules back into %s", key).Disowned())
		}
		w.Done.Await(inForce(key, h.serving, stage.Backward))
	}
	return w
}

// RemoveCopies takes the move's rules from the new namespace, once the old one serves them.
func RemoveCopies(s *stage.State) (w stage.Work) {
	j := s.Journal
	for _, entry := range j.Routes {
		current := find(s, entry.Kind, j.To, entry.NewName)
		if !newSide(s).serve(current) {
			continue
		}
		old := view.Key{Kind: current.GroupVersionKind(), Namespace: j.From, Name: entry.Name}
		if !s.Owns(current) {
			w.Notef("%s stays, since the move did not create it. It may keep the traffic of %s until you delete it.", view.Name(current), old)
			continue
		}
		if entry.Original != nil || j.Exported || oldSide(s).serve(find(s, entry.Kind, j.From, entry.Name)) { // Else its owner has deleted it.
			w.Ready.Await(inForce(old, current, stage.Backward))
		}
		w.Ready.Settle = w.Ready.Settle || entry.Original != nil || j.Exported
		w.Edit(removeRules(current, newSide(s)))
	}
	return w
}

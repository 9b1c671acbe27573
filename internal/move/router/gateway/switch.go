package gateway

import (
	"slices"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
)

// CopyRoutes gives the new namespace the rules that move, under an exception.
func (hold HoldException) CopyRoutes(s *stage.State) (w stage.Work) {
	all := placements(s)
	if len(all) == 0 {
		return w
	}
	if len(Claims(s, stage.Onward)) > 0 {
		w.Edit(hold(s, stage.Onward))
	}
	for _, p := range all {
		p.record(&w)
		switch {
		case p.stored == nil:
			createCopy(s, &w, p)
		case p.stored.GetDeletionTimestamp() != nil:
			w.Obstruct("%s is being deleted. Run this again once it has gone.", view.Name(p.stored))
		case s.Owns(p.stored) || hasBase(s, p.entry):
			followSource(s, &w, p)
		case !adopt(s, &w, p):
			w.Obstruct("%s already exists, and differs from %s in its parents, hostnames, rules or annotations. It is never overwritten: make the two agree, or delete it.",
				view.Name(p.stored), view.Name(p.old))
		}
		w.Done.Await(inForce(view.KeyOf(p.wanted), p.old, stage.Onward))
	}
	// A route is Accepted a moment before the proxy serves it.
	w.Switches, w.Done.Settle, w.Done.Gates = true, true, &stage.Gates{Plain: true}
	return w
}

// adopt takes a route that is already like the copy for it, and reports whether there is one.
func adopt(s *stage.State, w *stage.Work, p placement) bool {
	if !holdsAll(p.stored, p.wanted) || s.Owns(p.stored) || hasBase(s, p.entry) || !sameSettings(p.stored, p.wanted) {
		return false
	}
	pairOf(s, p.entry).Adopt(s, w)
	w.Edit(stage.Edit{}.Saying("adopt %s as it is", view.Name(p.stored)).Undoing("it stays"))
	return true
}

// compared returns the part of a route that some Services serve, as the new namespace would spell it, or nil.
func compared(s *stage.State, route *view.Object, serving backends) *view.Object {
	if !serving.serve(route) {
		return nil
	}
	return carried(route, serving, s.Journal.To)
}

func hasBase(s *stage.State, entry journal.Route) bool {
	_, known := s.Journal.Bases[entry.Kind+"/"+entry.Name]
	return known
}

// pairOf counts the rules that the move has taken from the old route as still in it.
func pairOf(s *stage.State, entry journal.Route) copies.Pair {
	j, kind := s.Journal, gatewayapi.Kind{Name: entry.Kind}.In("v1")
	p := copies.Pair{
		ID: entry.Kind + "/" + entry.Name, From: view.Key{Kind: kind, Namespace: j.From, Name: entry.Name}, To: view.Key{Kind: kind, Namespace: j.To, Name: entry.NewName},
		Wanted: compared(s, originalOf(s, entry), oldSide(s)), Stored: compared(s, find(s, entry.Kind, j.To, entry.NewName), newSide(s)),
	}
	if old := find(s, entry.Kind, j.From, entry.Name); oldSide(s).serve(old) {
		givenUp := p.Wanted
		if p.Wanted = compared(s, unweighted(s, old), oldSide(s)); givenUp != nil {
			p.Wanted = withRules(p.Wanted, slices.Concat(rulesOf(p.Wanted), lacking(p.Wanted, givenUp)))
		}
	}
	return p
}

func writeCopy(s *stage.State, w *stage.Work, p copies.Pair, edit stage.Edit) {
	p.Write(w, edit, func(stored *view.Object) *view.Object { return compared(s, stored, newSide(s)) })
}

func createCopy(s *stage.State, w *stage.Work, p placement) {
	pair := pairOf(s, p.entry)
	wanted := withRules(p.wanted, rulesOf(pair.Wanted))
	s.Claim(wanted)
	writeCopy(s, w, pair, stage.Create(wanted).Saying("create %s", pair.To).Undoing("take the rules from it, and delete it if it has no others"))
}

// followSource keeps the copy like the old route, and leaves alone the rules that others have added to it.
func followSource(s *stage.State, w *stage.Work, p placement) {
	pair := pairOf(s, p.entry)
	// After a rollback, the copy may hold only others' rules.
	if (pair.Stored != nil || !s.Owns(p.stored)) && !pair.Follows(s, w, p.entry.Original != nil) {
		return
	}
	_, rest := newSide(s).split(p.stored)
	rules := slices.Concat(rulesOf(pair.Wanted), rest)
	if len(rest) > 0 && (!sameFrame(p.stored, p.wanted) || !sameSettings(p.stored, p.wanted) || len(rules) > mostRules ||
		tie(rulesOf(pair.Wanted), plainly(rest, s.Journal.To), len(rules)) != "") {
		w.Obstruct("%s cannot follow %s, since it has others' rules too. Make the two agree.", pair.To, pair.From)
		return
	}
	updated := p.stored.DeepCopy()
	workload.Update(updated, withRules(pair.Wanted, rules))
	writeCopy(s, w, pair, write(updated).Saying("update %s, since %s has changed", pair.To, pair.From))
}

// FollowDeletions takes the rules from each copy whose original has lost them to someone else than the move.
func FollowDeletions(s *stage.State) (w stage.Work) {
	for _, entry := range s.Journal.Routes {
		pair, stored := pairOf(s, entry), find(s, entry.Kind, s.Journal.To, entry.NewName)
		switch {
		case pair.Wanted != nil || pair.Stored == nil || !pair.Follows(s, &w, false):
		case s.Owns(stored):
			writeCopy(s, &w, pair, removeRules(stored, newSide(s)))
		default:
			pair.Refuse(s, &w, "%s has lost its rules, and the move did not create %s. Remove them there too.", pair.From, pair.To)
		}
	}
	return w
}

// RemoveReturned takes from the old routes the rules that have come back since the end.
func RemoveReturned(s *stage.State) (w stage.Work) {
	for _, p := range placements(s) {
		pairOf(s, p.entry).RequireNothingNew(s, &w)
		w.Edit(removeRules(p.plain, oldSide(s)))
	}
	return w
}

// GiveUpRules takes the move's rules from the old routes. Each write holds only for the version that was compared.
func GiveUpRules(s *stage.State) (w stage.Work) {
	for _, p := range placements(s) {
		if !holdsAll(p.stored, p.wanted) {
			w.Obstruct("%s does not hold all the rules of %s as they are now.", view.Name(p.wanted), view.Name(p.old))
		}
		p.entry.Original = restorable(p.plain)
		s.RequireRecordable(&w, p.entry.Original)
		p.record(&w)
		w.Switches = true
		w.Edit(removeRules(p.plain, oldSide(s)).Undoing("put them back, leading to the new pods, under an exception on namespace %s", s.Journal.From))
	}
	if w.Switches || len(s.Journal.Routes) > 0 {
		w.Done = stage.Checks{Facts: []stage.Fact{Switched}, Settle: true, Gates: &stage.Gates{ProbesOf: stage.SwitchIngress}}
	}
	return w
}

// removeRules deletes a route, unless it has rules that the Services do not serve.
func removeRules(route *view.Object, moving backends) stage.Edit {
	_, rest := moving.split(route)
	if len(rest) == 0 {
		return stage.Delete(view.KeyOf(route)).Saying("take the rules from %s, and delete it", view.Name(route))
	}
	return write(withRules(route, rest)).Saying("take the rules from %s, which keeps its others", view.Name(route)).Disowned()
}

// restorable is what a route can be created again from. Its tools' marks stay.
func restorable(route *view.Object) *view.Object {
	kept := &view.Object{Object: node{"spec": specOf(route.DeepCopy())}}
	kept.SetGroupVersionKind(route.GroupVersionKind())
	kept.SetNamespace(route.GetNamespace())
	kept.SetName(route.GetName())
	kept.SetLabels(route.GetLabels())
	kept.SetAnnotations(route.GetAnnotations())
	kept.SetOwnerReferences(route.GetOwnerReferences())
	return kept
}

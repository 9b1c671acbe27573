package overlap

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/handover/internal/shared/parallel"
	"example.com/handover/policy"
)

// Finder looks for overlaps among the Ingresses and routes in an index.
type Finder struct {
	Index    *policy.Index
	Engine   *policy.Engine
	Settings policy.Settings
	// thinned has only the oldest holder of each route.
	thinned *policy.Index
}

// Find returns the overlaps that involve the given holders, each once. If neither side has
// had an exception, it is seen from the side that comes first.
func (f Finder) Find(ctx context.Context, holders []Holder, uses Uses, now time.Time) ([]Overlap, error) {
	sides := func(ctx context.Context, holder Holder) ([]Overlap, error) {
		return f.sides(ctx, holder, uses, now)
	}
	near, err := parallel.Map(ctx, holders, sides)
	if err != nil {
		return nil, err
	}
	far, err := parallel.Map(ctx, f.exceptedOthers(holders, near), sides)
	if err != nil {
		return nil, err
	}
	var found []Overlap
	places := map[identity]int{}
	for i, ofOne := range slices.Concat(near, far) {
		for _, side := range ofOne {
			id := f.identify(side)
			if place, seen := places[id]; !seen && i < len(near) {
				places[id] = len(found)
				found = append(found, side)
			} else if seen && side.Standing > found[place].Standing {
				found[place] = side
			}
		}
	}
	return found, nil
}

// sides judges a holder as if it were new.
func (f Finder) sides(ctx context.Context, holder Holder, uses Uses, now time.Time) ([]Overlap, error) {
	facts := f.facts(holder, uses)
	verdict, err := f.Engine.Judge(ctx, facts, now)
	if err != nil {
		return nil, err
	}
	coveredOnce, err := f.coveredOnce(ctx, facts, verdict)
	if err != nil {
		return nil, err
	}
	var sides []Overlap
	for _, finding := range verdict.Findings {
		if finding.Surrounds {
			continue // The route that lies inside is reported.
		}
		if len(finding.Others) == 0 {
			sides = append(sides, Overlap{Holder: holder, Finding: finding})
		}
		for _, other := range finding.Others {
			side := Overlap{Holder: holder, Other: ID{cmp.Or(finding.OtherKind, holder.Kind), other}, Finding: finding}
			if finding.Effect == policy.EffectExcepted {
				side.Standing = Covered
			} else if coveredOnce[finding.Problem] || uses.letIn(side) {
				side.Standing = Outlived
			}
			sides = append(sides, side)
		}
	}
	return sides, nil
}

// coveredOnce returns the problems that expired grants covered. A label that was left behind tells, even where there are no records.
func (f Finder) coveredOnce(ctx context.Context, facts policy.Facts, verdict policy.Verdict) (map[string]bool, error) {
	covered := map[string]bool{}
	for _, grant := range verdict.Exception.Each() {
		if grant.Status != policy.ExceptionExpired || grant.Expires.Unix() <= 0 { // the rules' clock has limits
			continue
		}
		last, err := f.Engine.Judge(ctx, facts, grant.Expires.Add(-time.Nanosecond))
		if err != nil {
			return nil, err
		}
		for _, finding := range last.With(policy.EffectExcepted) {
			covered[finding.Problem] = true
		}
	}
	return covered, nil
}

// exceptedOthers returns the holders not yet judged whose own exception may cover an overlap, as in a rollback.
func (f Finder) exceptedOthers(judged []Holder, sides [][]Overlap) []Holder {
	seen := make(map[ID]bool, len(judged))
	for _, holder := range judged {
		seen[holder.ID] = true
	}
	var others []Holder
	for _, ofOne := range sides {
		for _, side := range ofOne {
			if seen[side.Other] || !f.Index.Namespace(side.Other.Namespace).Labelled() {
				continue
			}
			seen[side.Other] = true
			if other, ok := f.Holder(side.Other); ok {
				others = append(others, other)
			}
		}
	}
	return others
}

// identity is the same from both sides of an overlap.
type identity struct {
	rule  policy.Rule
	place policy.Place
	pair  [2]ID
}

func (f Finder) identify(side Overlap) identity {
	id := identity{side.Finding.Rule, side.Finding.Route.Place(), [2]ID{side.Holder.ID, side.Other}}
	duplicate, kinds := id.rule == policy.RuleDuplicateIngress || id.rule == policy.RuleDuplicateRoute, []string{side.Holder.Kind, side.Other.Kind}
	switch {
	case duplicate && slices.Contains(kinds, "HTTPRoute") && slices.Contains(kinds, "GRPCRoute"):
		id.place = policy.Place{}
	case duplicate && (f.Settings.IngressScope == policy.ScopeHost || slices.Contains(kinds, "TLSRoute")):
		id.place.Path = ""
	}
	if id.pair[0].Namespace > id.pair[1].Namespace {
		slices.Reverse(id.pair[:])
	}
	return id
}

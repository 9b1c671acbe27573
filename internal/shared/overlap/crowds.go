package overlap

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/handover/policy"
)

// FindAll is Find for all of the index's holders, newest first. Where many Ingresses hold one route and no
// exception is involved, it reports each beside the oldest, and not beside all the others.
func (f Finder) FindAll(ctx context.Context, holders []Holder, uses Uses, now time.Time) ([]Overlap, error) {
	f.thinned = f.Index.WithoutIngresses()
	held := map[policy.Route]bool{}
	for _, holder := range slices.Backward(holders) {
		ingress := holder.ingress
		if ingress == nil {
			continue
		}
		if f.needsAllNeighbours(ingress, uses) {
			f.thinned.SetIngress(ingress)
			continue
		}
		var kept []policy.Route
		for _, route := range ingress.Routes {
			claim := route
			claim.Backend = ""
			if f.Settings.IngressScope == policy.ScopeHost {
				claim.Path, claim.Match = "", ""
			}
			if !held[claim] {
				held[claim], kept = true, append(kept, route)
			}
		}
		f.thinned.SetIngress(ingress.Only(kept))
	}
	return f.Find(ctx, holders, uses, now)
}

// needsAllNeighbours holds where it matters who the neighbours are: exceptions and consents name their peers,
// and a certificate solver rests on its own namespace's routes.
func (f Finder) needsAllNeighbours(ingress *policy.Ingress, uses Uses) bool {
	return ingress.Consents() || f.Index.Namespace(ingress.Namespace).Labelled() || uses[ID{KindIngress, ingress.Ref}] != nil ||
		slices.ContainsFunc(ingress.Routes, func(route policy.Route) bool { return strings.HasPrefix(route.Path, "/.well-known/") })
}

func (f Finder) facts(holder Holder, uses Uses) policy.Facts {
	index, namespace, ingress := f.Index, f.Index.Namespace(holder.Namespace), holder.ingress
	if ingress == nil {
		return index.RouteFacts(f.Settings, namespace, holder.route, nil)
	}
	if f.thinned != nil && !f.needsAllNeighbours(ingress, uses) {
		index = f.thinned
	}
	return index.IngressFacts(f.Settings, namespace, ingress, nil)
}

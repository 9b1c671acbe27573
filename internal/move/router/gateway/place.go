package gateway

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/policy"
)

func oldSide(s *stage.State) backends { return backends{s.Journal.From, s.Journal.Services()} }
func newSide(s *stage.State) backends { return backends{s.Journal.To, s.Journal.Services()} }

// served is a kind in the newest version that the cluster has.
func served(v *view.View, kind gatewayapi.Kind) schema.GroupVersionKind {
	return v.Served(kind.In("").GroupKind(), kind.Versions...)
}

// viewFor passes over a kind that the user may not list, unless the move has such a route. Preflight reports it.
func viewFor(s *stage.State, kind gatewayapi.Kind) *view.View {
	if slices.ContainsFunc(s.Journal.Routes, func(entry journal.Route) bool { return entry.Kind == kind.Name }) {
		return s.View
	}
	return s.View.IgnoringRefusals()
}

func routesIn(s *stage.State, namespace string) (routes []*view.Object) {
	for _, kind := range gatewayapi.Routes() {
		routes = append(routes, viewFor(s, kind).List(served(s.View, kind), namespace, nil)...)
	}
	return routes
}

func find(s *stage.State, kindName, namespace, name string) *view.Object {
	kind, known := gatewayapi.Route(kindName)
	if !known {
		return nil
	}
	route, _ := s.View.Listed(view.Key{Kind: served(s.View, kind), Namespace: namespace, Name: name})
	return route
}

// placement is an old route and what takes its rules.
type placement struct {
	entry journal.Route
	// old is as stored, and plain is without the move's weights and marks.
	old, plain *view.Object
	// wanted is the copy of the rules that move. stored is the route that has its name, or that is adopted in its place.
	wanted, stored *view.Object
}

// placements returns the routes that still have rules to give up.
func placements(s *stage.State) (all []placement) {
	if !takesNewRoutes(s) && len(s.Journal.Routes) == 0 {
		return nil
	}
	for _, old := range routesIn(s, s.Journal.From) {
		newName, moves := Moves(old, s.Journal.Services()...)
		entry := journal.Route{Kind: old.GetKind(), Name: old.GetName(), NewName: newName}
		// The name first chosen stays: it depends on who else shared the old route at the time.
		at := slices.IndexFunc(s.Journal.Routes, entry.Same)
		if at >= 0 {
			entry = s.Journal.Routes[at]
		}
		if moves && (at >= 0 || takesNewRoutes(s)) {
			all = append(all, placementOf(s, entry, old))
		}
	}
	return all
}

// takesNewRoutes is false once the move has ended or its commits have been written.
func takesNewRoutes(s *stage.State) bool {
	j := s.Journal
	return j.Phase == journal.Moving && (!j.Exported || !j.Begun(stage.Deploy)) && !AreStaying(s)
}

// AreStaying reports whether the user has chosen, in this run or an earlier one, to leave the routes behind.
func AreStaying(s *stage.State) bool {
	return slices.Contains(s.Accept, AcceptStaying) || s.Journal.Accepts(AcceptStaying)
}

func placementOf(s *stage.State, entry journal.Route, old *view.Object) placement {
	p := placement{entry: entry, old: old, plain: unweighted(s, old)}
	p.wanted = carried(p.plain, oldSide(s), s.Journal.To)
	workload.Annotate(p.wanted, policy.AnnotationMovedFrom, old.GetNamespace()+"/"+old.GetName())

	present := sharingHost(s, old, s.Journal.To)
	if p.stored = find(s, entry.Kind, s.Journal.To, entry.NewName); p.stored == nil || !s.Owns(p.stored) && !hasBase(s, entry) {
		if at := slices.IndexFunc(present, func(other *view.Object) bool { return !s.Owns(other) && holdsAll(other, p.wanted) }); at >= 0 {
			p.stored, p.entry.NewName = present[at], present[at].GetName()
		}
	}
	p.wanted.SetName(p.entry.NewName)
	return p
}

// carried returns a route for another namespace, with the rules that the Services serve.
func carried(route *view.Object, moving backends, to string) *view.Object {
	mine, _ := moving.split(route)
	copied := workload.Written(route, to)
	copied.Object["spec"] = frameOf(route, to)
	return withRules(copied, moving.carry(mine, to))
}

// nameOfCopy is <route>-<service> for a route that keeps some rules, which leaves room for those to follow.
func nameOfCopy(route *view.Object, moving backends) string {
	mine, rest := moving.split(route)
	for _, ref := range referencesOf(mine...) {
		if len(rest) > 0 && moving.has(ref, route.GetNamespace()) {
			return workload.Shorten(route.GetName()+"-"+tree.Text(ref, "name"), validation.DNS1123SubdomainMaxLength)
		}
	}
	return route.GetName()
}

func holdsAll(holder, wanted *view.Object) bool {
	return holder != nil && holder.GetDeletionTimestamp() == nil && sameFrame(holder, wanted) && len(lacking(holder, wanted)) == 0
}

func sameSettings(a, b *view.Object) bool {
	return maps.Equal(workload.Settings(a), workload.Settings(b))
}

func (p placement) record(w *stage.Work) {
	w.Record(func(j *journal.Journal) {
		if at := slices.IndexFunc(j.Routes, p.entry.Same); at >= 0 {
			j.Routes[at] = p.entry
		} else {
			j.Routes = append(j.Routes, p.entry)
		}
	})
}

// RecordRoutes also notes that the routes are to stay, so that a later run need not be told again.
func RecordRoutes(s *stage.State) (w stage.Work) {
	if slices.Contains(s.Accept, AcceptStaying) {
		w.Accepted = []string{AcceptStaying}
	}
	for _, p := range placements(s) {
		p.record(&w)
		adopt(s, &w, p) // From here on, a change to the old route must reach it.
	}
	return w
}

// write is the edit that gives a stored route the spec, labels and annotations of another.
func write(route *view.Object) stage.Edit {
	return stage.ChangeAt(view.KeyOf(route), func(stored *view.Object) {
		stored.Object["spec"] = route.DeepCopy().Object["spec"]
		stored.SetAnnotations(route.GetAnnotations())
		stored.SetLabels(route.GetLabels())
	})
}

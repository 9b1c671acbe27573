package router

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/policy"
)

// Overlap gives each route that the old namespace still has a counterpart in the new one.
func Overlap(s *stage.State) (w stage.Work) {
	placements := place(s, &w)
	if followDeletions(s, &w); len(placements) == 0 {
		return w
	}
	// A controller may prefer the new Ingress at once, as Traefik sometimes does.
	w.Switches, w.Ready.Gates = true, &stage.Gates{Plain: true}
	w.Edit(holdException(s, stage.Onward, routesOf(placements)))
	if s.Journal.Exported {
		w.Notef("The exception is not among the manifests, where its expiry would go stale. Grant it just before the commit %s is synced.", stage.Overlap)
	}
	refuseUnsafeOrders(s, &w, placements)
	placeNeeds(s, &w, placements)
	for _, p := range placements {
		refuseRivals(s, &w, p)
		switch _, known := s.Journal.Bases[comparedID(p.entry)]; {
		case p.entry.Adopted && !known:
			adoptIngress(s, &w, p)
		case p.stored == nil:
			createIngress(s, &w, p)
		case p.entry.Adopted || s.Owns(p.stored):
			followIngress(s, &w, p)
		default:
			w.Obstruct("%s already exists and does not hold all the routes of %s. It is never overwritten: add them, or rename one of the two.", view.Name(p.stored), view.Name(p.old))
		}
	}
	w.Done = stage.Checks{
		Facts: []stage.Fact{served(stage.Onward)}, Settle: true, Holds: []stage.Procedure{noteTTLs},
		Gates: &stage.Gates{Plain: true, Steered: []func(*stage.State) []gate.Gate{probesByAddress}},
	}
	return w
}

func routesOf(placements []placement) (routes []policy.Route) {
	for _, p := range placements {
		routes = append(routes, policy.NewIngress(p.wanted).Routes...)
	}
	return routes
}

// placeNeeds copies the certificates first, so that no controller serves its default one or orders another.
func placeNeeds(s *stage.State, w *stage.Work, placements []placement) {
	var uses []workload.Use
	for _, p := range placements {
		if !p.entry.Adopted {
			uses = append(uses, workload.IngressUses(p.wanted)...)
		}
	}
	copies.PlaceNeeded(s, w, uses)
}

// refuseRivals finds another Ingress in the new namespace that could take the same requests. No rule compares
// two Ingresses of one namespace.
func refuseRivals(s *stage.State, w *stage.Work, p placement) {
	for _, other := range workload.OnHosts(s.View, s.Journal.To, &p.wanted.Spec) {
		if other.Name == p.entry.NewName || s.Owns(other) || workload.ClassOf(other) != workload.ClassOf(p.wanted) || controller.IsCanary(other) {
			continue
		}
		for _, rule := range p.wanted.Spec.Rules {
			if slices.ContainsFunc(controller.PathsOf(rule), func(path networkingv1.HTTPIngressPath) bool {
				return !controller.IsAction(&path.Backend) && workload.PathIn(&other.Spec, rule.Host, path) != nil
			}) {
				w.Obstruct("%s holds some of the routes of %s on %s, and could take their requests. Remove those routes from it.", view.Name(other), view.Name(p.old), shownHost(rule.Host))
			}
		}
	}
}

func adoptIngress(s *stage.State, w *stage.Work, p placement) {
	if problem := unfit(s, p.stored, p.wanted); problem != "" {
		w.Obstruct("%s holds the routes of %s, but %s. It is never overwritten: make the two agree, or delete it.", view.Name(p.stored), view.Name(p.old), problem)
	} else if lacking := lackingNeed(s, p.stored, p.old); lacking != "" {
		w.Obstruct("%s holds the routes of %s, but uses %s, which does not exist. Create it first.", view.Name(p.stored), view.Name(p.old), lacking)
	}
	comparedPair(s, p.entry).Adopt(s, w)
	w.Edit(stage.Edit{}.Saying("adopt %s as it is", view.Name(p.stored)).Undoing("it stays"))
}

// lackingNeed names what an Ingress uses and its namespace lacks, unless the serving one does without such things too.
func lackingNeed(s *stage.State, taking, serving *networkingv1.Ingress) string {
	missing := func(ingress *networkingv1.Ingress) []workload.Use {
		return workload.Needed(s.View.IgnoringRefusals(), ingress.Namespace, workload.RouteUses(ingress, s.Journal.Services()...)).Missing
	}
	if lacking := missing(taking); len(lacking) > len(missing(serving)) {
		return lacking[0].In(taking.Namespace).String()
	}
	return ""
}

func createIngress(s *stage.State, w *stage.Work, p placement) {
	wanted, pair := p.wanted.DeepCopy(), comparedPair(s, p.entry)
	wanted.Spec = view.As[*networkingv1.Ingress](pair.Wanted).Spec
	s.Claim(wanted)
	how := startOverlap(p, wanted)
	hosts := make([]string, len(p.entry.Hosts))
	for i, host := range p.entry.Hosts {
		hosts[i] = shownHost(host)
	}
	write(s, w, pair, stage.Create(wanted).Saying("create %s for %s%s", view.Name(wanted), strings.Join(hosts, ", "), how).Undoing("take the routes from it, and delete it if it has no others"))
}

// followIngress keeps the copy like its source, and leaves alone the routes that others have added to it.
func followIngress(s *stage.State, w *stage.Work, p placement) {
	pair := comparedPair(s, p.entry)
	// After a rollback, the copy may hold only others' routes.
	if pair.Stored != nil && !pair.Follows(s, w, p.entry.Original != nil) {
		return
	}
	updated := p.stored.DeepCopy()
	_, rest := split(s, p.stored)
	updated.Spec = view.As[*networkingv1.Ingress](pair.Wanted).Spec
	workload.JoinRoutes(&updated.Spec, &rest)
	waiting := updated.Annotations[annotationStandby] != ""
	endStandby(updated)
	if workload.TakeMetadata(updated, cmp.Or(pair.Stored, &view.Object{}), pair.Wanted); waiting {
		startStandby(p.profile, updated, p.old)
	}
	sharedSettingsChange := workload.HasRoutes(&rest) && (!maps.Equal(settingsOf(p.stored), settingsOf(p.wanted)) || workload.ClassOf(p.stored) != workload.ClassOf(p.wanted))
	if sharedSettingsChange || p.entry.Adopted && lackingNeed(s, updated, p.old) != "" {
		pair.Refuse(s, w, "%s cannot follow %s: it has others' routes too, or would lack what it names. Make the two agree.", pair.To, pair.From)
		return
	}
	write(s, w, pair, stage.Change(updated.Namespace, updated.Name, func(stored *networkingv1.Ingress) {
		stored.Spec, stored.Labels, stored.Annotations = updated.Spec, updated.Labels, updated.Annotations
	}).Saying("update %s, since %s has changed", pair.To, pair.From))
}

// followDeletions takes the routes from each copy whose original has lost them to someone else than the move.
func followDeletions(s *stage.State, w *stage.Work) {
	for _, p := range pairsOf(s, stage.Backward) {
		if p.entry.Original != nil || routesHere(s, p.taking) {
			continue
		}
		switch pair := comparedPair(s, p.entry); {
		case !pair.Follows(s, w, false):
		case s.Owns(p.giving):
			write(s, w, pair, removeRoutes(s, p.giving, canaryAnnotations...))
		default:
			pair.Refuse(s, w, "%s has lost its routes, and the move did not create %s. Remove them there too.", pair.From, pair.To)
		}
	}
}

// EndOverlap takes the move's routes from the new namespace, once the old one serves them.
func EndOverlap(s *stage.State) (w stage.Work) {
	j := s.Journal
	if len(j.Ingresses) == 0 {
		return w
	}
	pairs := pairsOf(s, stage.Backward)
	if len(pairs) > 0 {
		// The controller, and DNS, must lead to the restored routes before the new ones go.
		switched := j.Exported || j.Begun(stage.SwitchIngress)
		w.Ready = stage.Checks{
			Facts: append(s.EachServesItself(j.From), served(stage.Backward)), Settle: switched, Holds: []stage.Procedure{awaitRepointing(stage.Backward, !switched)},
		}
	}
	w.Edit(EndStandbys(stage.Backward)(s).Edits...)
	for _, p := range pairs {
		if s.Owns(p.giving) {
			w.Edit(removeRoutes(s, p.giving, canaryAnnotations...))
		} else {
			w.Notef("%s stays, since the move did not create it. It may keep the traffic of %s until you run: kubectl delete ingress %s --namespace %s",
				view.Name(p.giving), p.takingKey, p.giving.Name, j.To)
		}
	}
	w.Done.Settle = true
	return w
}

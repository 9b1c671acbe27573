package copies

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// pairOf returns false if either side may not be read.
func pairOf(s *stage.State, v *view.View, old *workload.Set, ref workload.Ref) (p Pair, seen bool) {
	p = Pair{ID: ref.String(), From: ref.In(s.Journal.From), To: ref.In(s.Journal.To)}
	original, seenOld := v.Look(p.From)
	p.Stored, seen = v.Look(p.To)
	if p.original = cmp.Or(old.Get(ref), original); original != nil {
		p.Wanted = old.Copy(p.original, s.Journal.To)
	}
	p.stoppedByAnother = isStopped(p.original) && savedScale(s.Journal, ref) == 0 && slices.ContainsFunc(s.Journal.Others(v, s.Journal.From), func(other *journal.Journal) bool {
		return other.Phase != journal.RolledBack && savedScale(other, ref) > 0
	})
	return p, seen && seenOld
}

// pairs returns all that either side has for the move, or had, in some roles. A Service that forwards has nothing to compare.
func pairs(s *stage.State, v *view.View, roles ...workload.Role) (all []Pair) {
	j, old := s.Journal, oldSideIn(s, v)
	refs := slices.Concat(copied(j, roles...), replaced(j, roles...))
	for _, side := range []*workload.Set{old, workload.Find(v.IgnoringRefusals(), j.To, s.Selecting(stage.Backward), copied(j, workload.Workload)...)} {
		for _, object := range side.In(roles...) {
			if side.IsCopied(object) && !j.StaysWithClaims(object) {
				refs = append(refs, workload.RefOf(object))
			}
		}
	}
	for id := range j.Bases {
		if kind, name, _ := strings.Cut(id, "/"); !strings.Contains(name, "/") && (workload.Ref{Kind: kind}).Plays(roles...) {
			refs = append(refs, workload.Ref{Kind: kind, Name: name})
		}
	}
	forwards := func(object *view.Object) bool {
		return object != nil && object.GetKind() == workload.KindService && !j.IsExternal(object.GetName()) && workload.Forwards(view.As[*corev1.Service](object))
	}
	for _, ref := range slices.Compact(slices.SortedFunc(slices.Values(refs), workload.Ref.Compare)) {
		if p, seen := pairOf(s, v, old, ref); seen && !forwards(p.Stored) && !forwards(p.Wanted) && (!j.Exported || ref.Kind != workload.KindSecret) {
			all = append(all, p)
		}
	}
	return all
}

// Follow keeps the copies in some roles like their originals. What stops or deletes one is left to FollowEnds.
func Follow(roles ...workload.Role) stage.Planner {
	return func(s *stage.State) (w stage.Work) {
		serves, used := servingCopies(s), sync.OnceValue(func() consumers.Usage { return consumers.Needs(s.View, s.Journal, s.Journal.To) })
		for _, role := range roles {
			for _, p := range pairs(s, Readable(s), role) {
				follow(s, &w, p, serves(p.ref()), used)
			}
		}
		return w
	}
}

func follow(s *stage.State, w *stage.Work, p Pair, serves bool, used func() consumers.Usage) {
	j, ref := s.Journal, p.ref()
	entry, listed := journal.Entry(j.Copies, ref)
	_, known := j.Bases[p.ID]
	switch {
	case p.Wanted == nil && p.Stored == nil:
		w.Record(func(j *journal.Journal) { j.Forget(ref) })
	case p.Stored == nil && listed && !entry.Adopted:
		create(s, w, p)
	case !known && !listed && (!j.Done(stage.Deploy) && !j.Exported || j.Unverified || j.Exported && !j.Begun(stage.Deploy)):
		p.Adopt(s, w) // A pipeline has deployed the new side, with more or less than the old one has.
	case p.ends(j) || p.Stored != nil && p.Wanted != nil && workload.IsRenewal(p.Stored, p.Wanted):
	case !p.Follows(s, w, serves && (p.Stored != nil || len(used()[ref]) == 0)): // Pods cannot start without it.
		if p.Stored != nil && p.Wanted != nil && workload.RestartedSince(p.Wanted, p.Stored) && p.Compare(j).Difference == "" {
			p.Update(s, w)
		}
	case strangerAmong(s, ref, used) != nil:
		p.Refuse(s, w, "%s has changed, and its copy cannot follow: %s has come to use it. Make the two agree.", p.From, view.Name(strangerAmong(s, ref, used)))
	default:
		p.Update(s, w)
	}
}

// strangerAmong returns a workload that uses some configuration and is no part of a move out of the same namespace.
func strangerAmong(s *stage.State, ref workload.Ref, used func() consumers.Usage) *view.Object {
	if !ref.Plays(workload.Configuration) {
		return nil
	}
	for _, user := range used()[ref] {
		_, moves := journal.Entry(s.Journal.Copies, workload.RefOf(user))
		isMadeByAnother := len(user.GetOwnerReferences()) > 0 // Its maker is among the users too.
		if !moves && !isMadeByAnother && !strings.HasPrefix(user.GetAnnotations()[journal.AnnotationCreatedBy], s.Journal.From+"/") {
			return user
		}
	}
	return nil
}

// ends holds if the copy would have to be deleted or stopped to be like its original.
func (p Pair) ends(j *journal.Journal) bool {
	originalStopped, copyStopped := p.stops(j)
	return p.Stored != nil && (p.Wanted == nil || originalStopped && !copyStopped)
}

// FollowEnds deletes and stops the copies in some roles whose originals have been. It comes after the Services have
// been pointed at whatever replaces those, as in a blue-green switch.
func (routes Routes) FollowEnds(roles ...workload.Role) stage.Planner {
	return func(s *stage.State) (w stage.Work) {
		j, serves := s.Journal, servingCopies(s)
		old, used := sync.OnceValue(func() *workload.Set { return OldSide(s) }), sync.OnceValue(func() consumers.Usage { return consumers.Needs(s.View, j, j.To) })
		for _, p := range pairs(s, Readable(s), roles...) {
			if !p.ends(j) {
				continue
			}
			switch need := routes.needOf(s, p.Stored, old(), used); {
			case need != "" && serves(p.ref()) && !isSingleton(s, p.Stored) && !p.Compare(j).originalEdited: // The old side was about to be stopped anyway.
			case !p.Follows(s, &w, serves(p.ref())):
			case need != "":
				p.Refuse(s, &w, "%s has been deleted or stopped, and its copy cannot follow: %s. Make the two agree.", p.From, need)
			case p.Wanted != nil:
				p.Update(s, &w)
			case !s.Owns(p.Stored):
				p.Refuse(s, &w, "%s has been deleted, and the move did not create %s. %s", p.From, p.To, s.Advise("Delete that too.", p.Stored))
			default:
				edit := stage.Delete(p.To).Saying("delete %s, as %s has been", p.To, p.From)
				edit.Stored = func(j *journal.Journal, _ *view.Object) { j.Forget(workload.RefOf(p.Stored)) }
				w.Edit(edit)
			}
		}
		return w
	}
}

// needOf says who would suffer if a copy were deleted or stopped, or returns "".
func (routes Routes) needOf(s *stage.State, stored *view.Object, old *workload.Set, used func() consumers.Usage) string {
	j, ref := s.Journal, workload.RefOf(stored)
	switch member := j.Member(ref.Name); {
	case len(j.Members) > 0 && len(old.In(workload.Workload)) == 0: // As after helm uninstall.
		return "namespace " + j.From + " has no workload of the move left"
	case ref.Plays(workload.Address) && (member == nil || member.NewAddressInUse || len(j.Members)+len(j.Workers()) == 1):
		return "callers may hold its name"
	case ref.Plays(workload.Address) && len(routes(s, j.From, ref.Name)) > 0:
		return routes(s, j.From, ref.Name)[0].String() + " leads to it"
	case ref.Plays(workload.Configuration) && len(used()[ref]) > 0:
		return view.Name(used()[ref][0]) + " uses it"
	case !ref.Plays(workload.Workload):
		return ""
	}
	for _, service := range workload.ServicesOf(s.View, stored.GetNamespace(), stored) {
		if member := j.Member(service.Name); member != nil && member.Idle {
			continue
		}
		source := old.Get(workload.RefOf(service))
		if source == nil || !slices.ContainsFunc(workload.Behind(s.View, j.From, []*corev1.Service{view.As[*corev1.Service](source)}), isRunning) {
			return "nothing else would answer " + view.Name(service)
		}
	}
	return ""
}

func isRunning(object *view.Object) bool { return workload.ScaleOf(object) > 0 }

package carry

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// A userFinder names something that would suffer if a carried object were deleted, or returns "".
type userFinder func(*stage.State, *view.Object) string

// TakeBack deletes what the move carried, once its new side has been withdrawn.
func TakeBack(s *stage.State) stage.Work {
	w := remove(s, func(journal.Carried, *view.Object) bool { return true }, userInNew)
	if slices.ContainsFunc(w.Edits, func(edit stage.Edit) bool { return isGuard(edit.Key.Kind.Kind) }) {
		w.Ready.Await(withdrawnPodsHaveEnded)
	}
	return w
}

// Cleanup deletes what has no more use once the idle side's workloads have been deleted.
func Cleanup(s *stage.State, d stage.Direction) stage.Work {
	if d == stage.Backward {
		return remove(s, func(journal.Carried, *view.Object) bool { return true }, userInNew)
	}
	return remove(s, func(_ journal.Carried, object *view.Object) bool { return isBridging(object) }, userOfBridge)
}

// removeOutdated deletes the translations of what has been deleted, or no longer concerns the moving pods.
func removeOutdated(s *stage.State, wanted []translation) stage.Work {
	current := map[view.Key]bool{}
	for _, t := range wanted {
		current[view.KeyOf(t.object)] = true
	}
	return remove(s, func(entry journal.Carried, _ *view.Object) bool { return isAsked(s, entry.By) && !current[entry.Key()] }, bindingOf)
}

// remove takes the last first, so that a binding goes before its role.
func remove(s *stage.State, chosen func(journal.Carried, *view.Object) bool, user userFinder) (w stage.Work) {
	if len(s.Journal.Carried) == 0 {
		return w
	}
	s = s.Fork()
	for _, entry := range slices.Backward(s.Journal.Carried) {
		object := s.View.Get(entry.Key())
		if !isCarried(s, object) || !chosen(entry, object) {
			continue
		}
		if isChanged(s, object) {
			w.Notef("%s stays: it has been changed since the move created it.", view.Name(object))
		} else if name := user(s, object); name != "" {
			w.Notef("%s stays, for %s.", view.Name(object), name)
		} else {
			w.Edit(copies.Deletion(entry.Key()))
			s.View.Delete(entry.Key())
		}
	}
	return w
}

func isBridging(object *view.Object) bool { return object.GetAnnotations()[annotationBridging] != "" }

// isGuard holds for the kinds without which a pod is more open.
func isGuard(kind string) bool {
	return slices.Contains([]string{networkPolicyKind.Kind, authorizationKind.Kind, peerAuthenticationKind.Kind, requestAuthenticationKind.Kind}, kind)
}

// userInNew finds who needs a carried object after a rollback. A guard stays even with a stopped workload, which anyone may start.
func userInNew(s *stage.State, object *view.Object) string {
	all, moved := podsIn(s, s.Journal.To), movedWorkloads(s)
	switch kind := object.GetKind(); {
	case kind == roleKind.Kind:
		return bindingOf(s, object)
	case kind == roleBindingKind.Kind || kind == clusterBindingKind.Kind:
		return firstOf(all, func(p pods) bool { return p.running && workload.Binds(bindingIn(object), s.Journal.To, p.account()) })
	case kind == workload.KindService:
		return firstOf(all, func(p pods) bool {
			return p.running && (cameFromOld(s, p) || slices.Contains(moved, p.Ref) || calls(s, p, object.GetName()))
		})
	case isGuard(kind):
		return firstOf(all, func(p pods) bool {
			return slices.Contains(moved, p.Ref) && (p.running || !isBridging(object) && object.GetNamespace() == s.Journal.To)
		})
	case isForHosts(kind):
		return keptService(s)
	}
	// Another move out of the same namespace may have found it in place.
	return firstOf(all, func(p pods) bool { return p.running && (cameFromOld(s, p) || slices.Contains(moved, p.Ref)) })
}

// userOfBridge finds what has stayed in the old namespace and needs an object that joins it to the new.
func userOfBridge(s *stage.State, object *view.Object) string {
	switch object.GetKind() {
	case workload.KindService:
		if neighbour := s.Service(s.Journal.From, object.GetName()); neighbour != nil {
			return view.Name(neighbour)
		}
		return ""
	case clusterBindingKind.Kind:
		return accountWithoutOtherBinding(s, object)
	case networkPolicyKind.Kind:
		return joinedByPolicy(s, object)
	}
	selector := scopeOf(object).labelSelector()
	return firstOf(selected(podsIn(s, s.Journal.From), selector), func(pods) bool { return true })
}

func firstOf(all []pods, matches func(pods) bool) string {
	if at := slices.IndexFunc(all, matches); at >= 0 {
		return all[at].Ref.String()
	}
	return ""
}

func keptService(s *stage.State) string {
	for _, name := range s.Journal.Services() {
		if service := s.Service(s.Journal.To, name); service != nil {
			return view.Name(service)
		}
	}
	return ""
}

// withdrawnPodsHaveEnded keeps a pod guarded to its end.
func withdrawnPodsHaveEnded(s *stage.State) string {
	to, moved := s.Journal.To, movedWorkloads(s)
	for _, pod := range view.List[*corev1.Pod](s.View, to, nil) {
		if owner := workload.OwnerOf(pod); !workload.HasEnded(pod) && slices.Contains(moved, owner) && s.View.Get(owner.In(to)) == nil {
			return view.Name(pod) + " to end, before its policies are deleted"
		}
	}
	return ""
}

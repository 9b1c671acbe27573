package carry

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// removal is one pass over what was carried. It reads each side's pods once, if at all.
type removal struct {
	*stage.State
	deleted          sets.Set[view.Key]
	moved            sets.Set[workload.Ref]
	oldPods, newPods func() []pods
}

func (r *removal) deletes(object *view.Object) bool { return r.deleted.Has(view.KeyOf(object)) }

// A userFinder names something that would suffer if a carried object were deleted, or returns "".
type userFinder func(*removal, *view.Object) string

// TakeBack deletes what the move carried, once its new side has been withdrawn.
func TakeBack(s *stage.State) stage.Work {
	w := remove(s, func(journal.Carried, *view.Object) bool { return true }, (*removal).userInNew)
	if slices.ContainsFunc(w.Edits, func(edit stage.Edit) bool { return isGuard(edit.Key.Kind.Kind) }) {
		w.Ready.Await(withdrawnPodsHaveEnded)
	}
	return w
}

// Cleanup deletes what has no more use once the idle side's workloads have been deleted.
func Cleanup(s *stage.State, d stage.Direction) stage.Work {
	if d == stage.Backward {
		return remove(s, func(journal.Carried, *view.Object) bool { return true }, (*removal).userInNew)
	}
	w := remove(s, func(entry journal.Carried, object *view.Object) bool {
		return entry.By != Neighbours && isBridging(object)
	}, (*removal).userOfBridge)
	w.Add(removeDeadAliases(s))
	return w
}

// removeOutdated deletes the translations of what has been deleted, or no longer concerns the moving pods.
func removeOutdated(s *stage.State, wanted []translation) stage.Work {
	current := map[view.Key]bool{}
	for _, t := range wanted {
		current[view.KeyOf(t.object)] = true
	}
	return remove(s, func(entry journal.Carried, _ *view.Object) bool {
		return entry.By != with && asks(s, entry.By) && !current[entry.Key()]
	}, (*removal).bindingOf)
}

// remove takes the last first, so that a binding goes before its role.
func remove(s *stage.State, chosen func(journal.Carried, *view.Object) bool, user userFinder) (w stage.Work) {
	r := &removal{
		State: s.Fork(), deleted: sets.New[view.Key](), moved: movedWorkloads(s),
		oldPods: sync.OnceValue(func() []pods { return podsIn(s, s.Journal.From) }),
		newPods: sync.OnceValue(func() []pods { return podsIn(s, s.Journal.To) }),
	}
	for _, entry := range slices.Backward(s.Journal.Carried) {
		object := s.View.Get(entry.Key())
		if !isCarried(s, object) || !chosen(entry, object) {
			continue
		}
		if entry.By == with {
			r.removeState(&w, object)
		} else if isChanged(s, object) {
			w.Notef("%s stays: it has been changed since the move created it.", view.Name(object))
		} else if name := user(r, object); name != "" {
			w.Notef("%s stays, for %s.", view.Name(object), name)
		} else {
			w.Edit(copies.Deletion(entry.Key()))
			r.deleted.Insert(entry.Key())
		}
	}
	return w
}

// removeState keeps a copy that is the only one of its content, or whose deletion would do more than that.
func (r *removal) removeState(w *stage.Work, object *view.Object) {
	p := statePair(r.State, view.KeyOf(object))
	switch why, user := whyKept(r.State, object), r.userInNew(object); {
	case p.Wanted == nil:
		w.Notef("%s stays: there is no %s.", p.To, p.From)
	case p.Compare(r.Journal).CopyIsOwn():
		w.Notef("%s stays: it has been changed since the move created it.", p.To)
	case why != "":
		w.Notef("%s stays: %s.", p.To, why)
	case user != "":
		w.Notef("%s stays, for %s.", p.To, user)
	default:
		w.Edit(copies.Deletion(p.To))
		r.View.Delete(p.To) // It keeps its owner no longer.
	}
}

func isBridging(object *view.Object) bool { return object.GetAnnotations()[annotationBridging] != "" }

// onlyJoins holds for a guard that adds peers to another, and isolates nothing itself.
func onlyJoins(object *view.Object) bool {
	return isBridging(object) || object.GetAnnotations()[annotationCarried] == joinsTargets
}

// isGuard holds for the kinds without which a pod is more open.
func isGuard(kind string) bool {
	return slices.Contains([]string{networkPolicyKind.Kind, authorizationKind.Kind, peerAuthenticationKind.Kind, requestAuthenticationKind.Kind}, kind)
}

// userInNew finds who needs a carried object after a rollback. A guard stays even with a stopped workload, which anyone may start.
func (r *removal) userInNew(object *view.Object) string {
	all, s := r.newPods(), r.State
	switch kind := object.GetKind(); {
	case kind == roleKind.Kind:
		return r.bindingOf(object)
	case kind == roleBindingKind.Kind || kind == clusterBindingKind.Kind:
		binding := bindingIn(object)
		return firstOf(all, func(p pods) bool { return p.running && workload.Binds(binding, s.Journal.To, p.account()) })
	case kind == workload.KindService:
		return firstOf(all, func(p pods) bool { return p.running && (r.cameFromOld(p) || calls(s, p, object.GetName())) })
	case isGuard(kind):
		return firstOf(all, func(p pods) bool {
			return r.moved.Has(p.Ref) && (p.running || !onlyJoins(object) && object.GetNamespace() == s.Journal.To)
		})
	case isForHosts(kind):
		return keptService(s)
	}
	return firstOf(all, func(p pods) bool { return p.running && r.cameFromOld(p) })
}

// cameFromOld counts any move out of the same namespace, since another may have found a carried object in place.
func (r *removal) cameFromOld(p pods) bool {
	return r.moved.Has(p.Ref) || strings.HasPrefix(p.movedBy, r.Journal.From+"/")
}

// userOfBridge finds what has stayed in the old namespace and needs an object that joins it to the new.
func (r *removal) userOfBridge(object *view.Object) string {
	switch object.GetKind() {
	case clusterBindingKind.Kind:
		return r.accountWithoutOtherBinding(object)
	case networkPolicyKind.Kind:
		return r.joinedByPolicy(object)
	}
	return r.stayingPods(selectorOf(object))
}

// stayingPods names the first pods in the old namespace that a selector matches.
func (r *removal) stayingPods(selector *metav1.LabelSelector) string {
	return firstOf(r.oldPods(), func(p pods) bool { return p.isSelectedBy(selector) })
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
		if owner := workload.OwnerOf(pod); !workload.HasEnded(pod) && moved.Has(owner) && s.View.Get(owner.In(to)) == nil {
			return view.Name(pod) + " to end, before its policies are deleted"
		}
	}
	return ""
}

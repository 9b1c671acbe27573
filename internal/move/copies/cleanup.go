package copies

import (
	"slices"
	"strings"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Idle returns the objects that a finished move, or its rollback, has left without work. It leaves out the old
// namespace's configuration: nothing shows who else reads it.
func Idle(s *stage.State, d stage.Direction) []*view.Object {
	j := s.Journal
	if d == stage.Onward {
		return existing(s, j.From, replaced(j, workload.Workload, workload.Companion))
	}
	objects := existing(s, j.To, copied(j, workload.Workload, workload.Configuration, workload.Companion))
	return slices.DeleteFunc(objects, func(object *view.Object) bool { return !s.Owns(object) })
}

// DeleteIdle deletes them, once the cluster shows that they are idle indeed.
func DeleteIdle(s *stage.State, d stage.Direction) (w stage.Work) {
	namespace, _ := s.Ends(d)
	deleteUnused(s, &w, namespace, slices.DeleteFunc(Idle(s, d), func(object *view.Object) bool { return !isIdle(s, &w, d, object) }))
	return w
}

// NoteConfiguration says what a cleanup without a purge leaves in the old namespace.
func NoteConfiguration(s *stage.State, w *stage.Work) {
	var left []string
	for _, ref := range copied(s.Journal, workload.Configuration) {
		left = append(left, ref.String())
	}
	if len(left) > 0 {
		w.Notef("These stay in namespace %s, where something else may read them: %s", s.Journal.From, strings.Join(left, ", "))
	}
}

// UnusedConfiguration returns the old configuration that the new namespace has too, and that no pod or route uses.
// dormant are further uses, by what has no pod or route at the moment.
func UnusedConfiguration(s *stage.State, w *stage.Work, dormant []workload.Use) (unused []*view.Object) {
	j := s.Journal
	refs := copied(j, workload.Configuration)
	used := usageIn(s, j.From, replaced(j, workload.Workload))
	for _, object := range existing(s, j.From, replaced(j, workload.Workload)) { // Those that cleanup has had to leave.
		used.add(object, workload.KindOf(object).Needs(object))
	}
	// An account that goes needs no pull secret.
	goes := func(user *view.Object) bool {
		ref := workload.RefOf(user)
		return slices.Contains(refs, ref) && len(used[ref]) == 0 && !slices.ContainsFunc(dormant, func(use workload.Use) bool { return use.Ref == ref })
	}
	for _, object := range existing(s, j.From, refs) {
		ref := workload.RefOf(object)
		if users := slices.DeleteFunc(slices.Clone(used[ref]), goes); len(users) > 0 {
			w.Notef("%s stays: %s uses it.", view.Name(object), view.Name(users[0]))
		} else if at := slices.IndexFunc(dormant, func(use workload.Use) bool { return use.Ref == ref }); at >= 0 {
			w.Notef("%s stays: %s may need it.", view.Name(object), dormant[at].By)
		} else if stored := s.View.Get(ref.In(j.To)); stored == nil {
			w.Notef("%s stays: namespace %s has none.", view.Name(object), j.To)
		} else if hasMovedAhead(s, object, stored) {
			w.Notef("%s stays: it has changed since it was copied, and the one in namespace %s lacks that.", view.Name(object), j.To)
		} else {
			unused = append(unused, object)
		}
	}
	return unused
}

// hasMovedAhead holds for old configuration with data that its copy was never given.
func hasMovedAhead(s *stage.State, source, stored *view.Object) bool {
	ref, given := workload.RefOf(source), FingerprintOn(stored).Content
	wanted := workload.Needed(s.View, s.Journal.From, []workload.Use{{Ref: ref}}).Copy(source, s.Journal.To)
	return s.Owns(stored) && given != "" && given != fingerprintOf(wanted, source).Content && workload.KindOf(stored).Difference(stored, wanted) != ""
}

func isIdle(s *stage.State, w *stage.Work, d stage.Direction, object *view.Object) bool {
	ref := workload.RefOf(object)
	if ref.Plays(workload.Workload) && workload.ScaleOf(object) > 0 {
		if user := selectedByOther(s, object, nil); user != nil {
			w.Notef("%s stays: %s selects its pods.", view.Name(object), view.Name(user))
		} else if workload.KindOf(object).Pods.OnOrOff {
			w.Obstruct("%s runs again. %s", view.Name(object), s.Advise("Stop whatever deploys it, and then delete it.", object))
		} else {
			w.Obstruct("%s has come back with %s. %s", view.Name(object), text.Count(int(workload.ScaleOf(object)), "replica"),
				s.Advise("Stop whatever deploys it, and scale it to zero first.", object))
		}
		return false
	}
	if why := whyWorkerStays(s, d, object); why != "" {
		w.Notef("%s stays: %s.", view.Name(object), why)
		return false
	}
	for _, old := range s.Journal.Replaced {
		if d == stage.Onward && old.Ref == ref && old.UID != object.GetUID() {
			w.Notef("%s stays: it is not the one that the move left idle.", view.Name(object))
			return false
		}
	}
	return true
}

// whyWorkerStays looks at the counterpart, since no Service shows that the other side does a worker's work.
func whyWorkerStays(s *stage.State, d stage.Direction, object *view.Object) string {
	ref := workload.RefOf(object)
	if !slices.Contains(s.Journal.Workers(), ref) {
		return ""
	}
	_, other := s.Ends(d)
	switch counterpart := s.View.Get(ref.In(other)); {
	case counterpart == nil:
		return "namespace " + other + " has none"
	case workload.ScaleOf(counterpart) == 0 && savedScale(s.Journal, ref) > 0:
		return "the one in namespace " + other + " is stopped"
	}
	return ""
}

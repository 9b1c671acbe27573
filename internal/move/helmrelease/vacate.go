package helmrelease

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// annotationHandedBy names the move that gave an object outside the namespace to the target. A journal alone takes nothing back.
const annotationHandedBy = policy.Group + "/move-helm-handed"

// Vacate takes each whole release from the old side, before that stops serving. Its records are hidden, and not
// changed, so that a rollback has them whatever Helm does meanwhile.
func Vacate(s *stage.State) stage.Work { return each(s, vacate) }

func vacate(s *stage.State, w *stage.Work, release journal.Release) {
	j := s.Journal
	if !release.Whole || hasComeBack(s) {
		return
	}
	// The marks come first. Without them an upgrade would adopt the objects, and on failing roll back to no objects.
	var records stage.Work
	if !j.Exported {
		hide(s, &records, &release)
		note(w, release, func(stored *journal.Release) { stored.Objects, stored.Vacated = release.Objects, true })
	}
	for _, object := range marked(s, release, j.From) {
		if key := view.KeyOf(object); !isOutside(j, key) {
			w.Edit(giveTo(key, j.To+workload.HelmMoved))
			continue
		} else if j.Exported {
			w.Notef("Before release %s is uninstalled from %s, its chart must give its cluster-scoped objects the annotation %s: keep.", release.Name, j.From, workload.AnnotationHelmPolicy)
		}
		w.Edit(stage.ChangeAt(view.KeyOf(object), func(stored *view.Object) {
			workload.Annotate(stored, workload.AnnotationHelmNamespace, j.To)
			workload.Annotate(stored, annotationHandedBy, j.ID())
		}).Saying("give %s to release %s in namespace %s", view.Name(object), release.Name, j.To).Undoing("give it back").Disowned())
	}
	w.Add(records)
}

// hide begins with the vacant revision, whose name an upgrade that starts just then would take too.
func hide(s *stage.State, w *stage.Work, release *journal.Release) {
	j, h := s.Journal, oldHistory(s, *release, ownerHelm)
	h.requireAtRest(w)
	if deployed := h.deployed(); deployed != nil && !read(h[0]).isVacant() {
		objects, members := objectsOf(s, release.Name, h), membersOf(s)
		for _, object := range objects {
			if j.Phase == journal.Moving && !j.Unverified && !slices.Contains(release.Objects, object) && stays(s, members, object.Key()) {
				w.Differs(s, "%s has joined release %s since the move began, and would stay behind without one. Roll back, and move again.", object.Key(), release.Name)
			}
		}
		release.Objects = objects
		vacant := newRevision(s, deployed, release.Storage, revisionOf(h[0])+1)
		read(deployed).vacated(j.To, nil).storeIn(vacant)
		w.Edit(stage.Create(vacant).Saying("leave release %s in %s with no objects and no hooks", release.Name, j.From).Undoing("restore it"))
	} else if len(h) == 0 || !read(h[0]).isVacant() {
		return
	}
	for _, secret := range h {
		if !read(secret).isVacant() {
			w.Edit(handTo(secret, ownerHandover))
		}
	}
}

func handTo(secret *view.Object, owner string) stage.Edit {
	return inTurn(stage.ChangeAt(view.KeyOf(secret), func(stored *view.Object) {
		stored.SetLabels(labels.Merge(stored.GetLabels(), labels.Set{labelOwner: owner}))
	}))
}

// inTurn keeps an edit in its place, since writes of one kind are otherwise made side by side.
func inTurn(edit stage.Edit) stage.Edit {
	plain := edit
	edit.Live = func(ctx context.Context, r *stage.Runner) error { return r.Apply(ctx, plain) }
	return edit
}

// marked returns the objects whose owner stops an upgrade of a vacant release, of those that name a namespace: the
// ones outside, and the old Services and workloads.
func marked(s *stage.State, release journal.Release, namespace string) (objects []*view.Object) {
	j := s.Journal
	for _, shared := range release.Objects {
		key := shared.Key()
		if isOutside(j, key) || !j.Exported && refOf(key).Plays(workload.Address, workload.Workload) {
			if object := s.View.Get(key); isOwned(object, release.Name, namespace) {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func giveTo(key view.Key, namespace string) stage.Edit {
	return stage.ChangeAt(key, func(stored *view.Object) {
		workload.Annotate(stored, workload.AnnotationHelmNamespace, namespace)
		workload.Unannotate(stored, annotationHandedBy)
		giveBack(stored)
	}).Disowned()
}

// hasComeBack reports whether a later move has brought the members back to the old namespace.
func hasComeBack(s *stage.State) bool {
	j := s.Journal
	if j.Phase != journal.Moved {
		return false
	}
	later := copies.LaterMove(s, j.To, j.Parts()...)
	return later != nil && later.To == j.From
}

// IsVacant holds while Helm has not taken back what Vacate took. Whoever watches need not be able to read records.
func IsVacant(s *stage.State) string {
	s = s.Fork()
	s.View = s.View.IgnoringRefusals()
	s.Journal.Releases = slices.DeleteFunc(s.Journal.Releases, func(release journal.Release) bool {
		return !release.Vacated && len(marked(s, release, s.Journal.From)) == 0
	})
	return s.Pending(Vacate(s))
}

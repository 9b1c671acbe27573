package helmrelease

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// annotationKept tells the move's resource policy from one that the chart has.
const annotationKept = policy.Group + "/move-helm-kept"

func isKept(object *view.Object) bool {
	return strings.EqualFold(strings.TrimSpace(object.GetAnnotations()[workload.AnnotationHelmPolicy]), "keep")
}

// keep makes an object outlive its release.
func keep(object *view.Object) {
	if object.GetAnnotations()[workload.AnnotationHelmPolicy] == "" {
		workload.Annotate(object, workload.AnnotationHelmPolicy, "keep")
		workload.Annotate(object, annotationKept, "true")
	}
}

// giveBack undoes keep.
func giveBack(object *view.Object) {
	if object.GetAnnotations()[annotationKept] != "" {
		workload.Unannotate(object, workload.AnnotationHelmPolicy, annotationKept)
	}
}

// KeepService makes an old Service outlive a release that stays, before it forwards.
func KeepService(s *stage.State, w *stage.Work, service *corev1.Service) {
	j, key, name := s.Journal, view.KeyOf(service), service.Annotations[workload.AnnotationHelmRelease]
	release := j.ReleaseOf(service)
	if name == "" || workload.Forwards(service) || release != nil && j.Vacates(*release) {
		return
	}
	edit := stage.ChangeAt(key, keep).Undoing("remove it")
	records := editEntries(s, releaseOf(s, service), []view.Key{key}, keep)
	if len(records) == 0 {
		w.Edit(edit.Saying("have Helm keep the old Service, by an annotation on it; put that in the chart of release %s too", name))
		w.Notef("The record of release %s is not changed, so helm uninstall may try to delete %s. In the chart, give it the annotation %s: keep.", name, key, workload.AnnotationHelmPolicy)
		return
	}
	w.Edit(edit.Saying("have Helm keep the old Service, by an annotation on it and in the record of release %s", name))
	w.Edit(records...)
}

// ReturnService changes the record first, since the live Service shows whether there is anything left to do.
func ReturnService(s *stage.State, service *corev1.Service) []stage.Edit {
	if key := view.KeyOf(service); service.Annotations[annotationKept] != "" {
		return append(editEntries(s, releaseOf(s, service), []view.Key{key}, giveBack), stage.ChangeAt(key, giveBack).Saying("let Helm delete %s again", key))
	}
	return nil
}

// releaseOf has an answer too for a release that the journal lacks.
func releaseOf(s *stage.State, object metav1.Object) journal.Release {
	return *cmp.Or(s.Journal.ReleaseOf(object), &journal.Release{Name: object.GetAnnotations()[workload.AnnotationHelmRelease], Storage: s.Journal.From})
}

// editEntries changes some objects in the old records that Helm may still act on. It has no edit if there is no such
// record that the user may read.
func editEntries(s *stage.State, release journal.Release, keys []view.Key, change func(*view.Object)) (edits []stage.Edit) {
	if s.Journal.Exported || len(keys) == 0 {
		return nil
	}
	aside := *s
	aside.View = s.View.IgnoringRefusals()
	for _, secret := range oldHistory(&aside, release, ownerHelm).inForce() {
		// Several Services may be in one record, so each edit reads it anew.
		edits = append(edits, inTurn(stage.ChangeAt(view.KeyOf(secret), func(stored *view.Object) {
			r := read(stored.DeepCopy())
			entries := slices.Clone(r.entries)
			for i, e := range entries {
				if slices.Contains(keys, e.keyIn(s.View, s.Journal.From)) {
					entries[i] = e.with(change)
				}
			}
			if !slices.Equal(entries, r.entries) {
				r.Manifest = manifestOf(entries)
				r.storeIn(stored)
			}
		})))
	}
	return edits
}

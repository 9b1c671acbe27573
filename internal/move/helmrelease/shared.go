package helmrelease

import (
	"slices"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

// annotationHandedBy names the move that gave an object to the new release. A journal alone takes nothing back.
const annotationHandedBy = policy.Group + "/move-helm-handed"

// ownedIn returns the shared objects that say they belong to the move's release in a namespace.
func ownedIn(s *stage.State, namespace string) (release string, owned []*view.Object) {
	release = s.Journal.Selection.Release
	for _, shared := range s.Journal.Shared {
		object := s.View.Get(shared.Key())
		if object == nil {
			continue
		}
		if marks := object.GetAnnotations(); marks[workload.AnnotationHelmRelease] == release && marks[workload.AnnotationHelmNamespace] == namespace {
			owned = append(owned, object)
		}
	}
	return release, owned
}

// editShared changes the shared objects in the records of the move's release in a namespace.
func editShared(j *journal.Journal, namespace string, change func(*view.Object)) stage.Edit {
	var keys []view.Key
	for _, object := range j.Shared {
		keys = append(keys, object.Key())
	}
	return EditRecords(namespace, j.Selection.Release, keys, change, "the objects that the new release shares")
}

// HandOver gives a release's objects outside its namespace, such as ClusterRoles, to the same release in the new one.
// It changes the record first, since the objects show whether anything is left to do.
func HandOver(s *stage.State) (w stage.Work) {
	j := s.Journal
	release, owned := ownedIn(s, j.From)
	if len(owned) == 0 {
		return w
	}
	if j.Exported {
		w.Notef("Before release %s is uninstalled from %s, its chart must give its cluster-scoped objects the annotation %s: keep.", release, j.From, workload.AnnotationHelmPolicy)
	} else {
		w.Edit(editShared(j, j.From, Keep))
	}
	for _, object := range owned {
		w.Edit(stage.ChangeAt(view.KeyOf(object), func(stored *view.Object) {
			workload.Annotate(stored, workload.AnnotationHelmNamespace, j.To)
			workload.Annotate(stored, annotationHandedBy, s.Journal.ID())
		}).Saying("give %s to release %s in namespace %s", view.Name(object), release, j.To).Undoing("give it back").Disowned())
	}
	return w
}

// TakeBack undoes HandOver.
func TakeBack(s *stage.State) (w stage.Work) {
	j := s.Journal
	release, owned := ownedIn(s, j.To)
	handed := slices.DeleteFunc(owned, func(object *view.Object) bool { return object.GetAnnotations()[annotationHandedBy] != j.ID() })
	if len(handed) == 0 {
		return w
	}
	if Deployed(s.View.IgnoringRefusals(), j.To, release) != nil {
		w.Edit(editShared(j, j.To, Keep))
		w.Differs(s, "Release %s has been installed in namespace %s, so its cluster-scoped objects may name that namespace alone. "+
			"The old pods lack what those grant until the release is upgraded in %s again.", release, j.To, j.From)
	}
	w.Edit(editShared(j, j.From, GiveBack))
	for _, object := range handed {
		w.Edit(stage.ChangeAt(view.KeyOf(object), func(stored *view.Object) {
			workload.Annotate(stored, workload.AnnotationHelmNamespace, j.From)
			workload.Unannotate(stored, annotationHandedBy)
		}).Saying("give %s back to release %s in namespace %s", view.Name(object), release, j.From).Disowned())
	}
	return w
}

// Advice says, of a release that has moved, whether the old one may be uninstalled. It is "" once that is done.
// Of a release that has moved in part, it says only that it may not.
func Advice(s *stage.State) string {
	j, v, release := s.Journal, s.View.Aside(), s.Journal.Selection.Release
	if j.Phase == journal.RolledBack {
		return ""
	}
	installed := release != "" && Deployed(v, j.From, release) != nil
	if _, notHanded := ownedIn(s, j.From); installed && (j.Phase != journal.Moved || len(notHanded) > 0) {
		return "do not uninstall the old release yet: the move is not finished"
	}
	uninstall := []string{"helm", "uninstall", release, "--namespace", j.From}
	for _, data := range DataOf(s) {
		if warning := data.warning(); warning != "" {
			return warning
		}
		if data.Release == release && data.hasDeleteHooks { // They are for an application's end, and may delete its data.
			uninstall = append(uninstall, "--no-hooks")
		}
	}
	switch {
	case !installed:
		return ""
	case Deployed(v, j.To, release) == nil:
		return "do not uninstall the old release yet; first run, with your chart and values: " + text.Command("helm", "upgrade", "--install", release, "CHART", "--namespace", j.To)
	}
	return "the old release may be uninstalled, which ends the way back: " + text.Command(uninstall...)
}

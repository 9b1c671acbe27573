package helmrelease

import (
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// The two sides share a release's roles and bindings outside its namespace. An upgrade in the target points them at
// the new accounts alone, and an uninstall deletes them.

// acceptRights lets a rollback create one of them.
const acceptRights = "rights"

// saveRights keeps them in the journal, where no tenant can change them.
func saveRights(s *stage.State, w *stage.Work, release journal.Release) {
	if !release.Whole || len(release.Rights) > 0 {
		return
	}
	var rights []*view.Object
	for _, object := range marked(s, release, s.Journal.To) {
		if object.GroupVersionKind().Group == rbacv1.GroupName {
			rights = append(rights, workload.Written(object, object.GetNamespace()))
		}
	}
	note(w, release, func(stored *journal.Release) { stored.Rights = rights })
}

// widenRights gives the old pods theirs again, before they start.
func widenRights(s *stage.State, w *stage.Work, release journal.Release) {
	j := s.Journal
	for _, saved := range release.Rights {
		key, stored := view.KeyOf(saved), s.View.Get(view.KeyOf(saved))
		switch {
		case stored == nil:
			w.ObstructUnless(s, acceptRights, "%s has been deleted since the move. The rollback would create it again%s, on the word of the Move, which any mover may write.", key, grants(saved))
			again := saved.DeepCopy()
			workload.Annotate(again, workload.AnnotationHelmNamespace, j.To)
			workload.Annotate(again, annotationHandedBy, j.ID())
			w.Edit(stage.Create(again).Saying("create %s again", key).Disowned())
		case !isOwned(stored, release.Name, j.To):
		case saved.Object["aggregationRule"] == nil && !reflect.DeepEqual(saved.Object["rules"], stored.Object["rules"]),
			!reflect.DeepEqual(saved.Object["roleRef"], stored.Object["roleRef"]):
			w.Differs(s, "%s has changed since the move, and the old pods would have what it grants now. Make it as it was, or upgrade release %s in %s after the rollback.", key, release.Name, j.From)
		default:
			lacking := slices.DeleteFunc(subjectsOf(saved), func(subject rbacv1.Subject) bool {
				return subject.Namespace != j.From || slices.Contains(subjectsOf(stored), subject)
			})
			w.Edit(setSubjects(stored, append(subjectsOf(stored), lacking...)).Saying("restore %s%s", key, grants(saved)))
		}
	}
}

// grants lets whoever confirms a rollback see what a saved binding or role gives.
func grants(saved *view.Object) string {
	if role := tree.Text(saved.Object, "roleRef", "name"); role != "" {
		return fmt.Sprintf(", which gives %s to %s", role, strings.Join(namesOf(subjectsOf(saved)), ", "))
	}
	rules, _ := json.Marshal(saved.Object["rules"]) // They came from JSON.
	return ", with the rules " + string(rules)
}

func namesOf(subjects []rbacv1.Subject) (names []string) {
	for _, subject := range subjects {
		names = append(names, subject.Kind+" "+path.Join(subject.Namespace, subject.Name))
	}
	return names
}

// narrowRights takes out the new accounts that an upgrade put in, once their pods have been stopped.
func narrowRights(s *stage.State, w *stage.Work, release journal.Release) {
	for _, saved := range release.Rights {
		if stored := s.View.Get(view.KeyOf(saved)); isOwned(stored, release.Name, s.Journal.To) {
			w.Edit(setSubjects(stored, slices.DeleteFunc(subjectsOf(stored), func(subject rbacv1.Subject) bool {
				return subject.Namespace == s.Journal.To && !slices.Contains(subjectsOf(saved), subject)
			})).Saying("take %s from the accounts in %s", view.Name(stored), s.Journal.To))
		}
	}
}

// passRights does at cleanup what an upgrade would, for each account that has the role in the target already.
func passRights(s *stage.State, w *stage.Work, release journal.Release) {
	j := s.Journal
	for _, stored := range marked(s, release, j.To) {
		if len(subjectsOf(stored)) == 0 {
			continue
		}
		// An earlier move, into this namespace, may have put a binding beside it.
		earlier := view.KeyOf(stored)
		earlier.Name = workload.Shorten(earlier.Name+"-with-"+j.From, validation.DNS1123SubdomainMaxLength)
		if beside := s.View.Get(earlier); beside != nil && beside.GetAnnotations()[journal.AnnotationCreatedBy] != "" &&
			!slices.ContainsFunc(subjectsOf(beside), func(subject rbacv1.Subject) bool { return !isUnused(s, subject) }) {
			w.Edit(copies.Deletion(earlier))
		}
		var subjects []rbacv1.Subject
		for _, subject := range subjectsOf(stored) {
			if isUnused(s, subject) && slices.ContainsFunc(s.View.List(stored.GroupVersionKind(), stored.GetNamespace(), nil), func(other *view.Object) bool {
				return reflect.DeepEqual(other.Object["roleRef"], stored.Object["roleRef"]) && workload.Binds(view.As[*rbacv1.RoleBinding](other), j.To, subject.Name)
			}) {
				subject.Namespace = j.To
			}
			if !slices.Contains(subjects, subject) {
				subjects = append(subjects, subject)
			}
		}
		w.Edit(setSubjects(stored, subjects).Saying("give %s to the accounts in %s alone", view.Name(stored), j.To))
	}
}

// isUnused holds for an old account that no pod has any more.
func isUnused(s *stage.State, subject rbacv1.Subject) bool {
	return subject.Namespace == s.Journal.From && oldPods(s, func(pod *corev1.PodTemplateSpec) bool { return workload.AccountOf(&pod.Spec) == subject.Name }) == nil
}

// subjectsOf is empty for anything but a binding.
func subjectsOf(object *view.Object) []rbacv1.Subject {
	if object.GroupVersionKind().Group != rbacv1.GroupName {
		return nil
	}
	return view.As[*rbacv1.RoleBinding](object).Subjects
}

func setSubjects(binding *view.Object, subjects []rbacv1.Subject) stage.Edit {
	if slices.Equal(subjects, subjectsOf(binding)) {
		return stage.ChangeAt(view.KeyOf(binding), func(*view.Object) {})
	}
	return stage.ChangeAt(view.KeyOf(binding), func(stored *view.Object) {
		view.Through(stored, func(binding *rbacv1.RoleBinding) { binding.Subjects = subjects })
	}).Disowned()
}

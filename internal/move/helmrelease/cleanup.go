package helmrelease

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/guard"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Cleanup follows the deletion of the idle workloads. It does what helm uninstall would have done, within the limits of
// any cleanup.
func Cleanup(s *stage.State, d stage.Direction) stage.Work {
	return each(s, func(s *stage.State, w *stage.Work, release journal.Release) {
		switch {
		case d == stage.Backward && len(release.Listed) > 0:
			if there := newHistory(s, release); len(there) > 0 && read(there[0]).isVacant() && len(read(there[0]).entries) == 0 {
				forget(w, there, release.Name, s.Journal.To)
			}
		case d == stage.Onward && release.Vacated && !hasComeBack(s):
			w.Add(stage.Then(func(s *stage.State) (w stage.Work) { passRights(s, &w, release); return w }, func(s *stage.State) stage.Work { return removeOldSide(s, release) })(s))
		}
	})
}

func forget(w *stage.Work, h history, name, namespace string) {
	for _, secret := range slices.Backward(h) {
		w.Edit(stage.Delete(view.KeyOf(secret)).Saying("delete the records of release %s in %s", name, namespace))
	}
}

func removeOldSide(s *stage.State, release journal.Release) (w stage.Work) {
	s = s.Fork()
	j := s.Journal
	var leaving []*view.Object
	for _, shared := range release.Objects {
		key := shared.Key()
		if key.Namespace != j.From || key.Kind == claimKind || refOf(key).Plays(workload.Address) {
			continue
		}
		object := s.View.IgnoringRefusals().Get(key)
		if _, replaced := journal.Entry(j.Replaced, refOf(key)); object == nil || !isOwned(object, release.Name, j.From, j.To) {
			continue
		} else if refOf(key).Plays(workload.Workload) {
			return stage.Work{Notes: []string{fmt.Sprintf("The rest of release %s stays, for %s. Once that has gone, run this again.", release.Name, key)}}
		} else if replaced {
			continue
		}
		if why := whyItStays(s, release, object); why != "" {
			w.Notef("%s stays: %s.", key, why)
		} else {
			leaving = append(leaving, object)
		}
		if s.View.IgnoringRefusals().Get(counterpart(j, key)) == nil { // If it leaves, an upgrade has dropped it.
			j.Forget(refOf(key))
		}
	}
	if purge := copies.PurgeUnused(s, leaving); len(purge.Obstacles) == 0 {
		w.Add(purge)
	} else {
		w.Notef("The rest of release %s stays. %s", release.Name, purge.Obstacles[0])
	}
	if h := oldHistory(s, release, ownerHelm, ownerHandover); oldHistory(s, release, ownerHelm).deployed() == nil {
		forget(&w, h, release.Name, j.From)
	}
	return w
}

// whyItStays is "" for an old object that may go if nothing names it.
func whyItStays(s *stage.State, release journal.Release, object *view.Object) string {
	j, key := s.Journal, view.KeyOf(object)
	switch user := userOf(s, release, object); {
	case isKept(object):
		return "its chart has Helm keep it"
	case !may(s, "delete", key):
		return "this user may not delete it"
	case isRoute(key) || key.Kind.Kind == "Endpoints" || key.Kind.Kind == "EndpointSlice":
		return "it has not moved, and may lead to what stays"
	case slices.ContainsFunc(subjectsOf(object), func(subject rbacv1.Subject) bool {
		return subject.Kind != rbacv1.ServiceAccountKind || cmp.Or(subject.Namespace, j.From) != j.From
	}):
		return "it gives rights to " + text.Some(namesOf(subjectsOf(object)))
	case s.View.IgnoringRefusals().Get(counterpart(j, key)) == nil && !isDropped(s, release, counterpart(j, key)):
		return "namespace " + j.To + " gets its own from the next helm upgrade. Then run this again"
	case user != nil:
		return view.Name(user) + " needs it"
	}
	return survey.WhyUndeletable(s.View.IgnoringRefusals(), object)
}

// isDropped holds for an object that an upgrade in the target has not rendered.
func isDropped(s *stage.State, release journal.Release, key view.Key) bool {
	there := newHistory(s, release)
	deployed := there.deployed()
	return deployed != nil && history{deployed}.isUsed() &&
		!slices.ContainsFunc(there.listing(s.View, s.Journal.To), func(l listed) bool { return l.key == key })
}

// userOf finds what depends on an object and does not name it in a way that consumers knows: the pods that a guard
// applies to, and the others that a role serves.
func userOf(s *stage.State, release journal.Release, object *view.Object) client.Object {
	from, kind := s.Journal.From, object.GroupVersionKind().GroupKind()
	switch {
	case kind == schema.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}:
		for _, binding := range s.View.IgnoringRefusals().List(view.KindOf[*rbacv1.RoleBinding](), from, nil) {
			role := view.Shared[*rbacv1.RoleBinding](binding).RoleRef
			if role.Kind == kind.Kind && role.Name == object.GetName() && (!isOwned(binding, release.Name, from) || whyItStays(s, release, binding) != "") {
				return binding
			}
		}
	case kind.Group == rbacv1.GroupName:
		return oldPods(s, func(pod *corev1.PodTemplateSpec) bool {
			return workload.Binds(view.Shared[*rbacv1.RoleBinding](object), from, workload.AccountOf(&pod.Spec))
		})
	case guard.IsPolicy(kind) || slices.Contains([]string{"NetworkPolicy", "AuthorizationPolicy", "PeerAuthentication", "RequestAuthentication", "Sidecar", "LimitRange", "ResourceQuota"}, kind.Kind):
		var selector metav1.LabelSelector
		for _, field := range []string{"podSelector", "endpointSelector", "selector"} {
			if found := tree.Child(object.Object, "spec", field); found != nil {
				selector = tree.Decoded[metav1.LabelSelector](found)
			}
		}
		return oldPods(s, func(pod *corev1.PodTemplateSpec) bool { return workload.Matches(&selector, pod.Labels) })
	}
	return nil
}

// oldPods returns the first workload or running Pod in the old namespace that matches, or nil.
func oldPods(s *stage.State, matches func(*corev1.PodTemplateSpec) bool) client.Object {
	for _, object := range workload.InRole(s.View, s.Journal.From, workload.Workload) {
		if matches(workload.TemplateOf(object)) {
			return object
		}
	}
	for _, pod := range view.List[*corev1.Pod](s.View, s.Journal.From, nil) {
		if !workload.HasEnded(pod) && matches(&corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}) {
			return pod
		}
	}
	return nil
}

package helmrelease

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Lists returns what a release in the old namespace has installed there, of the kinds that a move copies.
func Lists(s *stage.State, name string) (sets.Set[workload.Ref], error) {
	from, release := s.Journal.From, journal.Release{Name: name, Storage: storageOf(s, name)}
	h := oldHistory(s, release, ownerHelm)
	switch {
	case len(h) > 0 && read(h[0]).err != nil:
		return nil, read(h[0]).err
	case len(h) > 0 && read(h[0]).isVacant():
		return nil, fmt.Errorf("release %s has left namespace %s; see: handover status --from %[2]s", name, from)
	case h.deployed() == nil:
		return nil, fmt.Errorf("namespace %s has no deployed Helm release %s that is stored in a Secret; see: helm list --namespace %s", from, name, release.Storage)
	}
	refs := sets.New[workload.Ref]()
	for _, l := range h.listing(s.View, from) {
		if l.key.Namespace == from {
			refs.Insert(refOf(l.key))
		}
	}
	return refs.Delete(workload.Ref{}), nil
}

// Choose gives a new move the releases that its members belong to, and returns what the user should know of them.
// A whole one brings all of its configuration, which may hold generated values.
func Choose(s *stage.State) (notes []string) {
	j, aside := s.Journal, *s
	aside.View = s.View.Aside() // Whoever cannot read a record moves the objects alone.
	members := membersOf(&aside)
	for _, name := range releasesAmong(j, members) {
		release := journal.Release{Name: name, Storage: storageOf(&aside, name), Whole: name == j.Selection.Release}
		h := oldHistory(&aside, release, ownerHelm)
		if h.deployed() == nil || j.Exported && !release.Whole {
			continue
		}
		if release.Objects = objectsOf(&aside, name, h); !release.Whole {
			why := whyItStaysInstalled(&aside, members, release)
			if release.Whole = why == ""; why != "" {
				notes = append(notes, fmt.Sprintf("Release %s stays installed in %s, since %s. Take what moves out of its chart before its next upgrade there.", name, j.From, why))
			}
		}
		for _, object := range release.Objects {
			if ref := refOf(object.Key()); release.Whole && object.Namespace == j.From && ref.Plays(workload.Configuration) {
				j.Named = append(j.Named, ref)
			}
		}
		j.Releases = append(j.Releases, release)
	}
	slices.SortFunc(j.Named, workload.Ref.Compare)
	j.Named = slices.Compact(j.Named)
	return notes
}

// whyItStaysInstalled is "" for a release that can move whole, though it was not asked for by name.
func whyItStaysInstalled(s *stage.State, members map[workload.Ref]metav1.Object, release journal.Release) string {
	for _, object := range release.Objects {
		if key := object.Key(); stays(s, members, key) {
			return key.String() + " does not move"
		} else if key.Namespace != s.Journal.From && !may(s, "patch", key) {
			return "you may not patch " + key.String()
		}
	}
	return ""
}

// may takes a server that cannot say for a yes. The write then finds out.
func may(s *stage.State, verb string, key view.Key) bool {
	right := stage.RightsOn(key, verb)[0]
	return view.Once(s.View, fmt.Sprint("may ", right), func() bool {
		allowed, err := right.Allowed(s.View)
		return allowed || err != nil
	})
}

// membersOf returns the old Services and workloads that move.
func membersOf(s *stage.State) map[workload.Ref]metav1.Object {
	members, services := map[workload.Ref]metav1.Object{}, s.Selecting(stage.Onward)
	for _, service := range services {
		members[workload.RefOf(service)] = service
	}
	for _, object := range workload.Behind(s.View, s.Journal.From, services, s.Journal.Named...) {
		members[workload.RefOf(object)] = object
	}
	return members
}

func releasesAmong(j *journal.Journal, members map[workload.Ref]metav1.Object) []string {
	names := sets.New(j.Selection.Release)
	for _, object := range members {
		names.Insert(object.GetAnnotations()[workload.AnnotationHelmRelease])
	}
	return sets.List(names.Delete(""))
}

// stays holds for a Service or workload that neither this move nor an earlier one takes to the same namespace.
func stays(s *stage.State, members map[workload.Ref]metav1.Object, key view.Key) bool {
	j, ref := s.Journal, refOf(key)
	return key.Namespace == j.From && ref.Plays(workload.Address, workload.Workload) && members[ref] == nil && s.View.Get(key) != nil &&
		!slices.ContainsFunc(j.Others(s.View, j.From), func(other *journal.Journal) bool {
			return other.Phase == journal.Moved && other.To == j.To && other.Takes(ref)
		})
}

// objectsOf takes no manifest's word for what lies outside the namespace: its tenants can write one.
func objectsOf(s *stage.State, name string, h history) (objects []journal.Shared) {
	for _, l := range h.listing(s.View, s.Journal.From) {
		if !isOutside(s.Journal, l.key) {
			objects = append(objects, journal.SharedAt(l.key))
		} else if stored, seen := s.View.Aside().Look(l.key); !seen || isOwned(stored, name, s.Journal.From, s.Journal.To) {
			objects = append(objects, journal.SharedAt(l.key))
		}
	}
	return objects
}

var namespaceKind = view.KindOf[*corev1.Namespace]()

// isOutside holds for an object that the two sides share. The old Namespace itself is none.
func isOutside(j *journal.Journal, key view.Key) bool {
	return key.Namespace != j.From && key != view.Key{Kind: namespaceKind, Name: j.From}
}

// counterpart names what an object of the old release is for the new.
func counterpart(j *journal.Journal, key view.Key) view.Key {
	if key.Namespace != j.From {
		if !isOutside(j, key) {
			key.Name = j.To
		}
		return key
	}
	key.Namespace = j.To
	// A route that is divided has a copy of another name, which the chart's own then replaces.
	for _, ingress := range j.Ingresses {
		if key.Kind.Kind == workload.KindIngress && ingress.Name == key.Name {
			return view.Key{Kind: key.Kind, Namespace: j.To, Name: ingress.NewName}
		}
	}
	for _, route := range j.Routes {
		if key.Kind.Kind == route.Kind && route.Name == key.Name {
			return view.Key{Kind: key.Kind, Namespace: j.To, Name: route.NewName}
		}
	}
	return key
}

// isOwned reports whether an object exists, and says that it belongs to a release in one of some namespaces.
func isOwned(object *view.Object, release string, namespaces ...string) bool {
	return object != nil && object.GetAnnotations()[workload.AnnotationHelmRelease] == release &&
		slices.Contains(namespaces, workload.HelmNamespace(object))
}

// FluxGroup is that of a HelmRelease, and of the labels on what it installs.
const FluxGroup = "helm.toolkit.fluxcd.io"

var helmReleases = survey.Custom[struct{ StorageNamespace string }](FluxGroup, "HelmRelease")

// installed returns the old workloads and Services whose release has a name, and is in one of some namespaces.
func installed(s *stage.State, name string, namespaces ...string) []*view.Object {
	v, from := s.View.Aside(), s.Journal.From
	all := slices.Concat(workload.InRole(v, from, workload.Workload), workload.InRole(v, from, workload.Address))
	return slices.DeleteFunc(all, func(object *view.Object) bool { return !isOwned(object, name, namespaces...) })
}

// storageOf returns where a release of the old namespace has its records. Flux keeps them beside its HelmRelease,
// unless that says otherwise.
func storageOf(s *stage.State, name string) string {
	for _, object := range installed(s, name, s.Journal.From) {
		home := object.GetLabels()[FluxGroup+"/namespace"]
		if home == "" {
			continue
		}
		if owner, _ := helmReleases.Named(s.View.Aside(), home, object.GetLabels()[FluxGroup+"/name"]); owner != nil {
			return cmp.Or(owner.Spec.StorageNamespace, home)
		}
		return home
	}
	return s.Journal.From
}

// ForFlux says what makes a HelmRelease upgrade the release in the target. Flux first uninstalls the vacant one.
func ForFlux(j *journal.Journal, release journal.Release) string {
	return fmt.Sprintf("its HelmRelease with releaseName: %s, targetNamespace: %s and storageNamespace: %[2]s", release.Name, j.To)
}

package helmrelease

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Receive ends a move: it gives the target a record of what is there, so that Helm's next run is an upgrade.
func Receive(s *stage.State) stage.Work { return each(s, receive) }

// IsReceived holds once the target may be upgraded, though the run that gave it the record may have ended too soon to say so.
func IsReceived(s *stage.State) bool {
	return s.Journal.Current() == stage.ScaleDown && slices.ContainsFunc(s.Journal.Releases, func(release journal.Release) bool { return len(release.Listed) > 0 }) &&
		copies.OldIsStopped(s) == ""
}

func receive(s *stage.State, w *stage.Work, release journal.Release) {
	j := s.Journal
	if j.Exported {
		return
	}
	old, there := oldHistory(s, release, ownerHelm, ownerHandover), newHistory(s, release)
	there.requireAtRest(w)
	source, joined := old.deployed(), there.isUsed()
	if source != nil && joined && read(there[0]).Chart != read(source).Chart {
		if release.Whole {
			w.Obstruct("Namespace %s has another release %s, of the chart %s. Choose another namespace.", j.To, release.Name, read(there[0]).Chart.Metadata.Name)
		}
		return
	}
	if source == nil { // It has been uninstalled, so an install must be able to adopt the copies.
		for _, object := range inTarget(s, release, j.From) {
			w.Edit(giveTo(view.KeyOf(object), j.To))
		}
		return
	}
	arrivals := arrivalsOf(s, release, old, there, joined)
	saveRights(s, w, release)
	note(w, release, func(stored *journal.Release) {
		stored.Joined, stored.Listed = stored.Joined || (joined || there.deployed() != nil) && len(stored.Listed) == 0, slices.Clone(stored.Listed)
		for _, a := range arrivals {
			if shared := journal.SharedAt(a.key); a.isNew && !slices.Contains(stored.Listed, shared) {
				stored.Listed = append(stored.Listed, shared)
			}
		}
	})
	// The record comes first: an object that is marked and not listed could be adopted, and then deleted.
	if joined {
		join(s, w, release, there, arrivals)
	} else {
		write(s, w, release, source, there, arrivals)
	}
	markArrivals(s, w, release, arrivals, managerOf(s, release, read(source)))
}

func markArrivals(s *stage.State, w *stage.Work, release journal.Release, arrivals []arrival, manager manager) {
	for _, a := range arrivals {
		w.Edit(stage.ChangeAt(a.key, func(stored *view.Object) { a.mark(stored, release.Name, s.Journal.To) }).Disowned())
	}
	for _, a := range arrivals {
		if a.isKept || !slices.Contains(managersOf(s.View.IgnoringRefusals().Get(a.key)), manager) {
			w.Edit(manageFields(s, a.listed, manager)...)
		}
	}
}

// arrival is an entry as it is for the target.
type arrival struct {
	listed
	// isNew is set unless Helm or another move has listed it there already.
	isNew bool
	// isKept is set if the next chart may not render it, which must not delete it. One that does takes the mark off.
	isKept bool
}

func (a arrival) mark(object *view.Object, release, namespace string) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
	workload.Annotate(object, workload.AnnotationHelmRelease, release)
	if workload.Annotate(object, workload.AnnotationHelmNamespace, namespace); a.isKept {
		keep(object)
	} else {
		giveBack(object)
	}
}

// arrivalsOf returns the old entries whose counterparts exist, and are the release's.
func arrivalsOf(s *stage.State, release journal.Release, old, there history, joined bool) (arrivals []arrival) {
	j, known := s.Journal, sets.New[view.Key]()
	for _, l := range there.listing(s.View, j.To) {
		known.Insert(l.key)
	}
	for _, l := range old.listing(s.View, j.From) {
		key, isShared := counterpart(j, l.key), isOutside(j, l.key)
		stored := s.View.IgnoringRefusals().Get(key) // The move has made nothing that its user cannot read.
		isNamespace := key.Kind == namespaceKind && !isShared
		switch {
		case stored == nil, (isShared || isNamespace) && !release.Whole, joined && known.Has(key) && isOwned(stored, release.Name, j.To):
			continue
		case isOwned(stored, release.Name, j.From, j.To):
		case stored.GetAnnotations()[workload.AnnotationHelmRelease] != "":
			continue
		case !isNamespace && (!s.Owns(stored) || !j.Takes(refOf(key))): // A Service that was an alias has no marks of Helm's.
			continue
		}
		a := arrival{listed: listed{key: key}, isNew: !known.Has(key), isKept: joined || !release.Whole || l.isTried || holdsMore(key, isShared)}
		a.entry = l.with(func(object *view.Object) {
			translate(j, object)
			if takeRewritten(j, object, stored); a.isKept {
				keep(object)
			}
		})
		arrivals = append(arrivals, a)
	}
	return arrivals
}

// holdsMore is true where deleting an object may lose more than the chart can make again.
func holdsMore(key view.Key, isShared bool) bool {
	return key.Kind == claimKind || key.Kind == namespaceKind || isShared && key.Kind.Group != rbacv1.GroupName
}

// write makes the target's record of the old one. It takes the place of one that only moves have written.
func write(s *stage.State, w *stage.Work, release journal.Release, source *view.Object, there history, arrivals []arrival) {
	j, r := s.Journal, read(source).described("Moved from namespace "+s.Journal.From)
	var entries []entry
	for _, a := range arrivals {
		entries = append(entries, a.entry)
	}
	r.Namespace, r.Manifest, r.Hooks = j.To, manifestOf(entries), slices.Clone(r.Hooks)
	for i, hook := range r.Hooks {
		for _, e := range parseManifest(tree.Text(hook, "manifest")) {
			r.Hooks[i] = maps.Clone(hook)
			r.Hooks[i]["manifest"] = strings.TrimPrefix(manifestOf([]entry{e.with(func(object *view.Object) { translate(j, object) })}), "---\n")
		}
	}
	if values, keys := r.valuesFor(j); len(keys) > 0 {
		r.fields = maps.Clone(r.fields)
		r.fields["config"], _ = json.Marshal(values) // They came from JSON.
		w.Notef("Release %s has namespace %s in its values, as %s. The new record has %s there: change your pipeline's values too.", release.Name, j.From, text.Some(keys), j.To)
	}
	revision := revisionOf(source)
	if all := historyOf(copies.Readable(s), j.To, release.Name, ownerHelm, ownerHandover); len(all) > 0 {
		if revision = revisionOf(all[0]); len(there) == 0 || there[0] != all[0] {
			revision++
		}
	}
	wanted := newRevision(s, source, j.To, revision)
	if r.storeIn(wanted); len(view.As[*corev1.Secret](wanted).Data[recordKey]) > corev1.MaxSecretSize {
		w.Obstruct("The record of release %s would be too large for a Secret in namespace %s.", release.Name, j.To)
	}
	says := "write the record of release %s in %s, with its chart and values"
	if !release.Whole {
		says += ", for the part that moves"
	}
	w.Edit(inTurn(stage.Edit{Key: view.KeyOf(wanted), Result: func(stored *view.Object) *view.Object {
		stored = cmp.Or(stored, wanted.DeepCopy())
		stored.SetLabels(wanted.GetLabels())
		s.Claim(stored)
		stored.Object["data"] = wanted.Object["data"]
		return stored
	}}).Saying(says, release.Name, j.To).Undoing("take it back"))
	for _, earlier := range there { // A helm rollback to one of these would delete everything.
		if earlier.GetName() != wanted.GetName() && read(earlier).isVacant() {
			w.Edit(stage.Delete(view.KeyOf(earlier)))
		}
	}
}

// join adds the arrivals to a release that someone has installed in the target.
func join(s *stage.State, w *stage.Work, release journal.Release, there history, arrivals []arrival) {
	for _, secret := range there.inForce() {
		w.Edit(inTurn(rewrite(secret, func(r record) record {
			entries := slices.Clone(r.entries)
			for _, a := range arrivals {
				if !slices.ContainsFunc(r.entries, func(e entry) bool { return e.keyIn(s.View, s.Journal.To) == a.key }) {
					entries = append(entries, a.entry)
				}
			}
			if len(entries) > len(r.entries) {
				r.Manifest = manifestOf(entries)
			}
			return r
		})).Saying("add what has moved to release %s in %s", release.Name, s.Journal.To).Undoing("take it out"))
	}
}

// inTarget returns the counterparts that the move has made, of those that name a namespace as their release's.
func inTarget(s *stage.State, release journal.Release, namespace string) (objects []*view.Object) {
	for _, shared := range release.Objects {
		if object := s.View.IgnoringRefusals().Get(counterpart(s.Journal, shared.Key())); isOwned(object, release.Name, namespace) && s.Owns(object) {
			objects = append(objects, object)
		}
	}
	return objects
}

package carry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/ownstate"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// with is the carrier of a controller's own state, which --with asks for.
const with = "with"

// wanted is one value of --with. Without a name it stands for all of a kind that has not finished and is no
// other application's.
type wanted struct {
	kind survey.Served
	name string
}

func parseWith(v *view.View, word string) (wanted, error) {
	spelled, name, hasName := strings.Cut(word, "/")
	kinds := slices.DeleteFunc(survey.Kinds(v.Aside()), func(kind survey.Served) bool { return !kind.IsCalled(spelled) })
	if core := slices.IndexFunc(kinds, func(kind survey.Served) bool { return kind.Group == "" }); core >= 0 {
		kinds = kinds[core:][:1]
	}
	switch {
	case hasName && len(validation.IsDNS1123Subdomain(name)) > 0 || spelled == "":
		return wanted{}, errors.New("write KIND or KIND/NAME")
	case len(kinds) == 0:
		survey.Kinds(v) // A group that could not be discovered may have it.
		return wanted{}, fmt.Errorf("the cluster has no kind %q that could hold state", spelled)
	case len(kinds) > 1:
		return wanted{}, fmt.Errorf("several kinds have that name: write %s or %s", kinds[0].Resource, kinds[1].Resource)
	case ownstate.WhyNotState(kinds[0]) != "":
		return wanted{}, fmt.Errorf("%s cannot be copied: %s", kinds[0].Resource, ownstate.WhyNotState(kinds[0]))
	}
	return wanted{kinds[0], name}, nil
}

// CheckWith refuses a value of --with that names nothing. What an earlier run approved may have been deleted since.
func CheckWith(s *stage.State) error {
	v := s.View.Aside() // The stage reports what it cannot read.
	for _, word := range s.With {
		asked, err := parseWith(v, word)
		if key := (view.Key{Kind: asked.kind.GroupVersionKind, Namespace: s.Journal.From, Name: asked.name}); err == nil && asked.name != "" {
			if object, seen := v.Look(key); seen && object == nil {
				err = fmt.Errorf("%s does not exist", key)
			}
		}
		if err != nil && !slices.Contains(s.Journal.LastMove().With, word) {
			return fmt.Errorf("--with %q: %w", word, err)
		}
	}
	return nil
}

// askedFor includes what the move was approved with, which a rollback is not told again.
func askedFor(s *stage.State) (all []wanted) {
	for _, word := range slices.Concat(s.With, s.Journal.LastMove().With) {
		if asked, err := parseWith(s.View, word); err == nil {
			all = append(all, asked)
		}
	}
	return all
}

// StateResources returns the resources that --with names.
func StateResources(s *stage.State) (all []schema.GroupResource) {
	for _, asked := range askedFor(s.Aside()) {
		all = append(all, asked.kind.Resource)
	}
	return all
}

// state copies what --with names, under the same names: the controller looks for those.
func (t *translator) state() {
	for _, source := range t.sources() {
		key, why := view.KeyOf(source), ownstate.WhyNeverCopied(source)
		if data := ownstate.DataOf(t.View.Aside(), source); data != "" {
			why = "it owns " + data + ", and its copy would start without that data"
		}
		key.Namespace = t.to
		_, isMember := journal.Entry(t.Journal.Copies, workload.RefOf(source))
		_, known := t.Journal.Bases[key.Path()]
		stored, copied := t.View.Get(key), t.copyOf(source)
		switch {
		case isMember || t.old.Get(workload.RefOf(source)) != nil || slices.ContainsFunc(t.translations, func(other translation) bool { return other.source == source }):
			continue
		case why != "":
			t.work.Obstruct("--with cannot copy %s: %s.", view.Name(source), why)
			continue
		case stored != nil && !known && !isCarried(t.State, stored) && !workload.SameBody(stored, copied):
			t.work.Differs(t.State, "%s already exists, differs from %s, and is never overwritten. Make the two agree.", key, view.Name(source))
		}
		t.translations = append(t.translations, translation{source: source, object: copied, carrier: with, does: "is a copy of " + view.Name(source)})
	}
}

// sources has owners before what they own.
func (t *translator) sources() (all []*view.Object) {
	workloads, seen := t.old.In(workload.Workload), sets.New[view.Key]()
	judge := sync.OnceValue(func() *ownstate.Judge { return ownstate.NewJudge(t.View, t.Journal, workloads) })
	add := func(key view.Key) {
		if source := t.View.Get(key); source != nil && t.isOriginal(source) && !seen.Has(key) {
			all, seen = append(all, source), seen.Insert(key)
		}
	}
	for _, asked := range askedFor(t.State) {
		if asked.name != "" {
			add(view.Key{Kind: asked.kind.GroupVersionKind, Namespace: t.from, Name: asked.name})
			continue
		}
		for _, object := range ownstate.Objects(t.View, asked.kind, t.from) {
			if len(workloads) > 0 && ownstate.WhyNeverCopied(object) == "" && !ownstate.HasFinished(object) && !judge().IsAnothers(object) {
				add(view.KeyOf(object))
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *view.Object) int { return len(a.GetOwnerReferences()) - len(b.GetOwnerReferences()) })
	return all
}

// statePair compares a copy with its original. An original that is being deleted counts as gone.
func statePair(s *stage.State, key view.Key) copies.Pair {
	p := pairOf(s, key, nil)
	if original := s.View.Get(p.From); original != nil && original.GetDeletionTimestamp() == nil {
		return p.Of(original)
	}
	return p
}

// statePairs returns the state that the move has copied or found in place.
func statePairs(s *stage.State) (all []copies.Pair) {
	for _, entry := range s.Journal.Carried {
		if entry.By == with {
			all = append(all, statePair(s, entry.Key()))
		}
	}
	return all
}

// wasDeleted holds for a copy that the move has made and that is gone.
func wasDeleted(s *stage.State, p copies.Pair) bool {
	base := s.Journal.Bases[p.ID]
	return p.Stored == nil && base.Copy != "" && base.Writing == ""
}

// placeState lets the copies follow for as long as the old pods may write. What the new pods write or delete stays so.
func placeState(s *stage.State, w *stage.Work, all []translation) {
	if len(all) == 0 && !slices.ContainsFunc(s.Journal.Carried, func(entry journal.Carried) bool { return entry.By == with }) {
		return
	}
	oldWrites, newWrites := copies.Writers(s)
	all = slices.DeleteFunc(all, func(t translation) bool { return newWrites && wasDeleted(s, statePair(s, view.KeyOf(t.object))) })
	for _, t := range all {
		if key := view.KeyOf(t.object); s.Journal.Exported && key.Kind.Kind == workload.KindSecret {
			w.Notef("First provide %s by your usual means. No Secret is exported.", key)
			w.Done.Await(func(s *stage.State) string {
				if stored, seen := s.View.Look(key); seen && stored == nil {
					return key.String() + " to exist"
				}
				return ""
			})
		} else {
			place(s, w, t, newWrites)
			keepOwners(s, w, t, all)
		}
	}
	if oldWrites && !s.IsDeleted(s.Journal.From) { // The copies may be all that is left of a deleted namespace.
		followDeletions(s, w, all)
	}
}

// followDeletions also takes the copy of a run that has ended meanwhile, which the new pods would begin again.
func followDeletions(s *stage.State, w *stage.Work, wanted []translation) {
	for _, p := range slices.Backward(statePairs(s)) {
		fate := "has been deleted"
		if ownstate.HasFinished(s.View.Get(p.From)) && !slices.ContainsFunc(wanted, func(t translation) bool { return view.KeyOf(t.source) == p.From }) {
			fate = "has finished"
		} else if p.Wanted != nil {
			continue
		}
		if !isCarried(s, p.Stored) {
			continue
		}
		if why := whyKept(s, p.Stored); why != "" || p.Compare(s.Journal).CopyIsOwn() {
			w.Notef("%s %s, and its copy stays: %s.", p.From, fate, cmp.Or(why, "it has been changed since"))
		} else {
			edit := stage.Delete(p.To).Saying("delete %s, since %s %s", p.To, p.From, fate)
			edit.Stored = func(j *journal.Journal, _ *view.Object) { delete(j.Bases, p.ID) }
			w.Edit(edit)
		}
	}
}

// keepOwners gives a copy the copies of its owners. Their UIDs are known only once they exist, so that takes a second pass.
func keepOwners(s *stage.State, w *stage.Work, t translation, all []translation) {
	for _, owner := range t.source.GetOwnerReferences() {
		at := slices.IndexFunc(all, func(other translation) bool { return other.source.GetUID() == owner.UID })
		if at < 0 || s.Journal.Exported {
			continue
		}
		copied := s.View.Get(view.KeyOf(all[at].object))
		if copied == nil || copied.GetUID() == "" {
			w.Left = 1
			continue
		}
		owner.UID, owner.BlockOwnerDeletion = copied.GetUID(), nil // That takes a right on the owner's finalizers.
		w.Edit(stage.ChangeAt(view.KeyOf(t.object), func(stored *view.Object) {
			if isCarried(s, stored) && !survey.IsOwnedBy(stored, copied) && (!ptr.Deref(owner.Controller, false) || metav1.GetControllerOfNoCopy(stored) == nil) {
				stored.SetOwnerReferences(append(stored.GetOwnerReferences(), owner))
			}
		}))
	}
}

// whyKept says why a copy or an original is not deleted, or returns "".
func whyKept(s *stage.State, object *view.Object) string {
	if object.GetUID() == "" { // Only a plan has made it.
		return ""
	}
	v := s.View.Aside()
	why := survey.WhyUndeletable(v, object)
	if gaps := v.Gaps(); why == "" && len(gaps) > 0 && !slices.Contains(s.Accept, copies.AcceptUnseen) {
		return fmt.Sprintf("it may have dependents, since this user %s. To delete it anyway, add --accept %s to a cleanup", copies.CouldNot(gaps), copies.AcceptUnseen)
	}
	return why
}

// LastState comes between the end of a singleton's old pods and the start of its new ones.
func LastState(s *stage.State) (w stage.Work) {
	if len(askedFor(s)) == 0 || s.Journal.Exported {
		return w
	}
	t := newTranslator(s, false)
	t.state()
	placeState(s, &t.work, t.translations)
	t.work.Add(copies.Follow(workload.Configuration)(s)) // A controller may write to what it mounts, too.
	return t.work
}

package carry

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// translation is an object that does for the new side what its source does for the old.
type translation struct {
	source, object *view.Object
	// bridging is set if it only joins the two sides.
	bridging bool
	// does completes "the object ..." in the plan.
	does    string
	carrier string
}

// translator collects the translations of one look at the cluster.
type translator struct {
	*stage.State
	from, to string
	old      *workload.Set
	movers   []pods
	// accounts are those that the movers run as, each once.
	accounts []string
	// everywhere is set to read other namespaces too.
	everywhere bool
	carrier    string

	translations []translation
	// founding guards all of a namespace that the move creates, and stays with it.
	founding []translation
	// forOwners belong in namespaces where the move writes nothing.
	forOwners []translation
	work      stage.Work
}

// translate returns nil if nothing was asked for.
func translate(s *stage.State, everywhere bool) *translator {
	if len(s.Carry)+len(s.Neighbours)+len(s.With)+len(s.Journal.LastMove().With) == 0 {
		return nil
	}
	t := newTranslator(s, everywhere)
	for _, object := range t.old.In(workload.Workload) {
		t.movers = append(t.movers, podsOf(object))
	}
	t.movers = append(t.movers, t.orphans()...)
	if len(t.movers) == 0 {
		return nil
	}
	for _, mover := range t.movers {
		t.accounts = append(t.accounts, mover.account())
	}
	t.accounts = slices.Compact(slices.Sorted(slices.Values(t.accounts)))
	for _, c := range carriers {
		if t.carrier = c.name; asks(s, c.name) {
			c.translate(t)
		}
	}
	t.state()
	return t
}

func newTranslator(s *stage.State, everywhere bool) *translator {
	return &translator{State: s, from: s.Journal.From, to: s.Journal.To, old: copies.OldSide(s), everywhere: everywhere}
}

// orphans are the copies that serve and whose originals have gone. They are still to be guarded. One that has been
// changed is left out, since its account and labels would choose what is carried.
func (t *translator) orphans() (all []pods) {
	serves, changed := sync.OnceValue(func() bool { return copies.NewHasWork(t.State) }), copies.ChangedCopies(t.State)
	for _, entry := range t.Journal.Replaced {
		if !entry.Plays(workload.Workload) || t.old.Get(entry.Ref) != nil {
			continue
		}
		if copied := t.View.Get(entry.In(t.to)); copied != nil && serves() && !changed(copied) {
			all = append(all, podsOf(copied))
		}
	}
	return all
}

// originals returns a namespace's objects of a kind, apart from those that this move has carried.
func (t *translator) originals(kind schema.GroupVersionKind, namespace string) []*view.Object {
	return t.withoutOwn(t.View.List(kind, namespace, nil))
}

// allOriginals is originals for every namespace that is being read.
func (t *translator) allOriginals(kind schema.GroupVersionKind) []*view.Object {
	if !t.everywhere {
		objects := slices.Concat(t.originals(kind, t.from), t.originals(kind, t.to))
		for _, namespace := range t.otherTargets() {
			objects = append(objects, t.withoutOwn(t.View.IgnoringRefusals().List(kind, namespace, nil))...)
		}
		return objects
	}
	var objects []*view.Object
	for _, object := range t.View.Aside().Everywhere(kind, "") { // Preflight reports what cannot be listed.
		objects = append(objects, view.Unstructured(object))
	}
	return t.withoutOwn(objects)
}

// otherTargets are those of a move file. What was carried there lets these pods in only from the old namespace.
// Without the file they are known by the move's marks there, since a mover need have no rights in them to write a Move.
func (t *translator) otherTargets() []string {
	all := sets.New(t.OtherTargets...)
	for _, entry := range t.Journal.Carried {
		if entry.Namespace != t.from && entry.Namespace != t.to && entry.Namespace != "" && isCarried(t.State, t.View.Aside().Get(entry.Key())) {
			all.Insert(entry.Namespace)
		}
	}
	return sets.List(all.Delete(t.from, t.to))
}

func (t *translator) withoutOwn(objects []*view.Object) []*view.Object {
	return slices.DeleteFunc(objects, func(object *view.Object) bool { return !t.isOriginal(object) })
}

func (t *translator) isOriginal(object *view.Object) bool {
	return !isCarried(t.State, object) && object.GetDeletionTimestamp() == nil
}

// copyOf keeps the source's name and Helm's marks, so that the same release adopts it in the new namespace.
func (t *translator) copyOf(source *view.Object) *view.Object { return workload.Written(source, t.to) }

// beside returns the metadata of an object that adds to another, and names the namespace that it brings in.
func beside(object metav1.Object, other string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: suffixed(object.GetName(), "with-"+other)}
}

func suffixed(name, suffix string) string {
	return workload.Shorten(name+"-"+suffix, validation.DNS1123SubdomainMaxLength)
}

// add returns the name under which the object will exist. Someone else's object is used if it does the same,
// and otherwise keeps its name.
func (t *translator) add(translated translation) string {
	object := translated.object
	translated.carrier = t.carrier
	if namespace := object.GetNamespace(); namespace != t.from && namespace != t.to && namespace != "" && !slices.Contains(t.otherTargets(), namespace) {
		t.forOwners = append(t.forOwners, translated)
		return object.GetName()
	}
	first, second := view.KeyOf(object), view.KeyOf(object)
	second.Name = suffixed(first.Name, copies.Digest(t.Journal.ID(), "")[:6])
	candidates := []view.Key{first, second}
	if isCarried(t.State, t.View.Get(second)) {
		candidates = candidates[1:]
	}
	for _, key := range candidates {
		_, known := t.Journal.Bases[key.Path()]
		if stored := t.View.Get(key); stored == nil || isCarried(t.State, stored) || known || workload.SameBody(stored, object) {
			object.SetName(key.Name)
			t.translations = append(t.translations, translated)
			return key.Name
		}
	}
	t.work.Obstruct("%s cannot be carried: %s and %s both exist, and are never overwritten. Remove one of them.", view.Name(translated.source), first, second)
	return first.Name
}

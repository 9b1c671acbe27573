package workload

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/view"
)

// Set is what moves together, all from one namespace.
type Set struct {
	Namespace string
	// Claims are the PersistentVolumeClaims that the pods mount.
	Claims []Use
	// Missing are named but do not exist.
	Missing []Use

	view    *view.View
	objects map[Ref]*view.Object
}

// Find returns the Services, the workloads that they select, what is named, and all that goes with those.
// A Service may be given as it was before it forwarded.
func Find(v *view.View, namespace string, selecting []*corev1.Service, named ...Ref) *Set {
	s := &Set{Namespace: namespace, view: v, objects: map[Ref]*view.Object{}}
	for _, service := range selecting {
		if stored := v.Get(Ref{KindService, service.Name}.In(namespace)); stored != nil {
			if view.Shared[*corev1.Service](stored) != service {
				stored = stored.DeepCopy()
				view.Through(stored, func(stored *corev1.Service) { stored.Spec = service.Spec })
			}
			s.objects[RefOf(stored)] = stored
		}
	}
	for _, workload := range Behind(v, namespace, selecting, named...) {
		s.objects[RefOf(workload)] = workload
		for _, companion := range CompanionsOf(v, namespace, RefOf(workload), PodLabels(workload)) {
			s.objects[RefOf(companion)] = companion
		}
	}
	uses := needsOf(s.Objects())
	for _, ref := range named {
		if ref.Plays(Configuration) {
			uses = append(uses, Use{Ref: ref, Optional: true})
		}
	}
	s.add(uses)
	return s
}

// Behind is Find for the workloads alone.
func Behind(v *view.View, namespace string, selecting []*corev1.Service, named ...Ref) []*view.Object {
	found := map[Ref]*view.Object{}
	for _, kind := range Kinds() {
		if kind.Role != Workload || kind.Pods.Batch || len(selecting) == 0 {
			continue
		}
		index := kind.index(v, namespace, PodLabels)
		for _, service := range selecting {
			for _, workload := range index.Having(service.Spec.Selector) {
				if !Forwards(service) {
					found[RefOf(workload)] = workload
				}
			}
		}
	}
	for _, ref := range named {
		if ref.Plays(Workload) && v.Get(ref.In(namespace)) != nil {
			found[ref] = v.Get(ref.In(namespace))
		}
	}
	return (&Set{objects: found}).In(Workload)
}

// labelOwner stands for the workload among its pods' labels, so that one index finds what selects or names it.
const labelOwner = " owner"

// CompanionsOf returns the autoscalers and disruption budgets that apply to some pods.
func CompanionsOf(v *view.View, namespace string, owner Ref, podLabels map[string]string) (found []*view.Object) {
	for _, kind := range Kinds() {
		if kind.Role == Companion {
			found = append(found, kind.applyingTo(v, namespace, owner, podLabels)...)
		}
	}
	return found
}

func (k *Kind) applyingTo(v *view.View, namespace string, owner Ref, podLabels map[string]string) []*view.Object {
	candidates := k.index(v, namespace, k.Selector).Selecting(labels.Merge(podLabels, labels.Set{labelOwner: owner.String()}))
	return slices.DeleteFunc(candidates, func(object *view.Object) bool { return !k.AppliesTo(object, owner, podLabels) })
}

func (k *Kind) index(v *view.View, namespace string, pairsOf func(*view.Object) map[string]string) view.Index {
	return view.Derived(k.readable(v), Ref{Kind: k.Kind}.In(namespace), "pods", func(all []*view.Object) view.Index { return view.NewIndex(all, pairsOf) })
}

func (k *Kind) readable(v *view.View) *view.View {
	if k.AddOn {
		return v.IgnoringRefusals()
	}
	return v
}

// Needed returns the configuration that some other objects use, such as an Ingress's certificates.
func Needed(v *view.View, namespace string, uses []Use) *Set {
	s := &Set{Namespace: namespace, view: v, objects: map[Ref]*view.Object{}}
	s.add(uses)
	return s
}

// InRole returns a namespace's objects of every kind that has the role.
func InRole(v *view.View, namespace string, role Role) (objects []*view.Object) {
	for _, kind := range Kinds() {
		if kind.Role == role {
			objects = append(objects, kind.readable(v).List(kind.GroupVersionKind, namespace, nil)...)
		}
	}
	return objects
}

func needsOf(objects []*view.Object) (uses []Use) {
	for _, object := range objects {
		uses = append(uses, KindOf(object).Needs(object)...)
	}
	return uses
}

// add reads what is used, and then what that uses in turn.
func (s *Set) add(uses []Use) {
	var added []*view.Object
	for _, use := range distinct(uses) {
		switch {
		case use.Kind == KindClaim:
			s.Claims = append(s.Claims, use)
		case s.objects[use.Ref] != nil || slices.Contains(publishedEverywhere, use.Ref):
		default:
			if object, seen := s.view.Look(use.In(s.Namespace)); object != nil {
				s.objects[use.Ref], added = object, append(added, object)
			} else if seen { // One that cannot be read is not taken for missing.
				s.Missing = append(s.Missing, use)
			}
		}
	}
	if len(added) > 0 {
		s.add(needsOf(added))
	}
	s.Missing = distinct(s.Missing)
}

// distinct keeps one use of each object, a required one if there is any.
func distinct(all []Use) []Use {
	rank := map[bool]int{true: 1}
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b Use) int {
		return cmp.Or(a.Compare(b.Ref), rank[a.Optional]-rank[b.Optional])
	})
	return slices.CompactFunc(sorted, func(a, b Use) bool { return a.Ref == b.Ref })
}

// Get returns nil for an object that is not in the set.
func (s *Set) Get(ref Ref) *view.Object { return s.objects[ref] }

// Objects returns the whole set, in the order of creation.
func (s *Set) Objects() []*view.Object { return s.In(Configuration, Address, Workload, Companion) }

// In returns the objects that have one of the roles, in the order of creation.
func (s *Set) In(roles ...Role) (objects []*view.Object) {
	refs := slices.SortedFunc(maps.Keys(s.objects), Ref.Compare)
	for _, kind := range Kinds() {
		for _, ref := range refs {
			if ref.Kind == kind.Kind && slices.Contains(roles, kind.Role) {
				objects = append(objects, s.objects[ref])
			}
		}
	}
	return objects
}

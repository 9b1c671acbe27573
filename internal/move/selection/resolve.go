// Package selection works out which Services and workloads a selection stands for.
package selection

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

type resolver struct {
	*stage.State
	notes     []string
	namespace string
	chosen    map[workload.Ref]bool
}

// Resolve fills in the journal's members, and returns what the user should know about how they were chosen. A Service
// brings the workloads that it selects, and a workload every Service that selects it.
func Resolve(s *stage.State) (notes []string, err error) {
	selection := s.Journal.Selection
	r := &resolver{State: s, namespace: s.Journal.From, chosen: map[workload.Ref]bool{}}
	switch {
	case len(selection.Names) > 0:
		err = r.chooseNamed(selection)
	case selection.Release != "":
		err = r.chooseRelease(selection.Release)
	default:
		selector, _ := labels.Parse(selection.Selector) // It has been validated. An empty one matches all.
		r.chooseMatching(func(_ workload.Ref, set labels.Set) bool { return selector.Matches(set) })
	}
	if err = cmp.Or(s.View.Err(), err); err != nil {
		return nil, err
	}
	if r.complete(); len(s.Journal.Members)+len(s.Journal.Workers()) == 0 {
		return nil, fmt.Errorf("namespace %s: %s", r.namespace, strings.Join(append([]string{"the selection has no Service or workload that could move"}, r.notes...), "\n"))
	}
	return append(r.notes, helmrelease.Choose(s)...), nil
}

func (r *resolver) chooseNamed(selection journal.Selection) error {
	refs, err := selection.Refs()
	for _, ref := range refs {
		if r.chosen[ref] = true; r.View.Get(ref.In(r.namespace)) == nil {
			return fmt.Errorf("%s does not exist", ref.In(r.namespace))
		}
	}
	return err
}

// chooseMatching passes over what has nothing to move: a name that forwards, what earlier moves left idle, and a
// Service that has no pods, since nothing could show that its copy works.
func (r *resolver) chooseMatching(matches func(workload.Ref, labels.Set) bool) {
	others := r.Journal.Others(r.View, r.namespace)
	for _, object := range workload.InRole(r.View, r.namespace, workload.Workload) {
		ref := workload.RefOf(object)
		isIdle := workload.ScaleOf(object) == 0 && slices.ContainsFunc(others, func(j *journal.Journal) bool { return j.Phase == journal.Moved && j.Takes(ref) })
		if matches(ref, object.GetLabels()) && !isIdle {
			r.chosen[ref] = true
		}
	}
	for _, service := range view.List[*corev1.Service](r.View, r.namespace, nil) {
		ref, behind := workload.RefOf(service), workload.Behind(r.View, r.namespace, []*corev1.Service{service})
		switch {
		case workload.Forwards(service) || r.Owns(service):
		case slices.ContainsFunc(behind, func(object *view.Object) bool { return workload.ScaleOf(object) > 0 }) || len(workload.SelectedPods(r.View, service)) > 0:
			if matches(ref, service.Labels) {
				r.chosen[ref] = true
			}
		default:
			if matches(ref, service.Labels) {
				r.notef("%s stays, with any workload behind it: it has no pods.", view.Name(service))
			}
			for _, object := range behind {
				delete(r.chosen, workload.RefOf(object))
			}
		}
	}
}

// complete adds what shares pods with the chosen, and writes the set. The checks report what the user may not read.
func (r *resolver) complete() {
	v, served := r.View.IgnoringRefusals(), map[workload.Ref]bool{}
	for queue := slices.Collect(maps.Keys(r.chosen)); len(queue) > 0; queue = queue[1:] {
		var linked []workload.Ref
		switch ref := queue[0]; {
		case ref.Plays(workload.Address):
			for _, object := range workload.Behind(v, r.namespace, []*corev1.Service{r.Service(r.namespace, ref.Name)}) {
				linked, served[workload.RefOf(object)] = append(linked, workload.RefOf(object)), true
			}
			linked = append(linked, statefulSetsBehind(v, r.Service(r.namespace, ref.Name))...)
		case ref.Plays(workload.Workload):
			for _, service := range slices.DeleteFunc(workload.ServicesOf(v, r.namespace, v.Get(ref.In(r.namespace))), r.stays) {
				linked = append(linked, workload.RefOf(service))
			}
		}
		for _, ref := range linked {
			if !r.chosen[ref] {
				queue, r.chosen[ref] = append(queue, ref), true
			}
		}
	}
	var members []journal.Member
	for _, ref := range slices.SortedFunc(maps.Keys(r.chosen), workload.Ref.Compare) {
		if ref.Plays(workload.Address) {
			members = append(members, journal.Member{Name: ref.Name})
		} else if !served[ref] {
			r.Journal.Named = append(r.Journal.Named, ref)
		}
	}
	r.Journal.SetMembers(members)
}

// statefulSetsBehind goes by the pods, which a Service may select by their names or roles.
func statefulSetsBehind(v *view.View, service *corev1.Service) (refs []workload.Ref) {
	for _, pod := range workload.SelectedPods(v, service) {
		if owner := workload.OwnerOf(pod); owner.Kind == workload.KindStatefulSet && v.Get(owner.In(service.Namespace)) != nil {
			refs = append(refs, owner)
		}
	}
	return refs
}

// stays holds for a Service that the user has chosen to leave without its pods, and for one that an earlier rollback
// of this move left to hold an address.
func (r *resolver) stays(service *corev1.Service) bool {
	return r.Owns(service) || r.AcceptsAbout("shared-pods", service)
}

func (r *resolver) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

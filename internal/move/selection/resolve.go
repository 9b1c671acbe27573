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
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/mark"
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

// chooseMatching passes over what earlier moves have left: idle workloads, and the Services that keep a name.
func (r *resolver) chooseMatching(matches func(workload.Ref, labels.Set) bool) {
	others := r.Journal.Others(r.View, r.namespace)
	hasMoved := func(ref workload.Ref) bool {
		return slices.ContainsFunc(others, func(j *journal.Journal) bool { return j.Phase == journal.Moved && j.Takes(ref) })
	}
	isLeft := func(object *view.Object) bool {
		return workload.ScaleOf(object) == 0 && hasMoved(workload.RefOf(object))
	}
	for _, object := range workload.InRole(r.View, r.namespace, workload.Workload) {
		if ref := workload.RefOf(object); matches(ref, object.GetLabels()) && !isLeft(object) {
			r.chosen[ref] = true
		}
	}
	for _, service := range view.List[*corev1.Service](r.View, r.namespace, nil) {
		ref, behind := workload.RefOf(service), workload.Behind(r.View, r.namespace, []*corev1.Service{service})
		switch {
		case !matches(ref, service.Labels), r.Owns(service):
		case workload.Forwards(service) && (r.keepsName(service) || hasMoved(ref)):
		case slices.ContainsFunc(behind, isLeft) && len(workload.BackingOf(r.View, service)) == 0:
			r.notef("%s stays: an earlier move has taken its pods.", view.Name(service))
		case workload.Forwards(service) && !workload.IsAlias(service) && r.AcceptsAbout("workload", service):
			r.notef("%s stays: it has no selector.", view.Name(service))
		default:
			r.chosen[ref] = true
		}
	}
}

// keepsName holds for a Service without a selector that is Kubernetes' own, or that leads where something has moved.
func (r *resolver) keepsName(service *corev1.Service) bool {
	_, marked := mark.MovingTo(bridge.Remembered(service))
	return marked || !workload.IsNeighbour(service) || workload.IsNeighbourAlias(service) || r.LeadsThrough(service, r.Journal.To)
}

// member notes what of a Service nothing serves, so that the move does not wait for it. Whoever may not see all the
// pods waits for every port.
func (r *resolver) member(service *corev1.Service) journal.Member {
	member, v := journal.Member{Name: service.Name}, r.View.Aside()
	switch pods := workload.BackingOf(v, service); {
	case workload.Forwards(service):
		if member.External = workload.IsAlias(service) && !r.keepsName(service); member.External {
			r.notef("%s is copied. It and its copy both lead to %s.", view.Name(service), service.Spec.ExternalName)
		}
	case v.Err() != nil:
	case len(pods) == 0:
		member.Idle = true
	default:
		for _, port := range service.Spec.Ports {
			if !pods.Serves(port) {
				member.Unserved = append(member.Unserved, port.Port)
			}
		}
	}
	return member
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
			members = append(members, r.member(r.Service(r.namespace, ref.Name)))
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

package stage

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// State is all that a planner may look at.
type State struct {
	View    *view.View
	Journal *journal.Journal
	*Options
	Now time.Time
	// LongestException is the most that the cluster's policy lets an exception last.
	LongestException time.Duration
	// IsPreview is set where the work is only shown and checked, and will be planned again before it is done.
	IsPreview bool
}

// Fork returns a state in which work can be simulated without changing this one.
func (s *State) Fork() *State {
	fork := *s
	fork.View, fork.Journal = s.View.Fork(), s.Journal.Clone()
	return &fork
}

// Direction is a way for traffic to be sent.
type Direction bool

// Onward is the way of a move, and Backward that of its rollback.
const Onward, Backward Direction = false, true

// Ends returns the namespace that gives up the traffic, and the one that takes it.
func (s *State) Ends(d Direction) (from, to string) {
	if d == Backward {
		return s.Journal.To, s.Journal.From
	}
	return s.Journal.From, s.Journal.To
}

// Own returns where the journal keeps the spec with which the Service that forwards selected its own pods.
func (d Direction) Own(member *journal.Member) **corev1.ServiceSpec {
	if d == Backward {
		return &member.New
	}
	return &member.Old
}

// RecordMember changes one member's part of the journal.
func (w *Work) RecordMember(name string, change func(*journal.Member)) {
	w.Record(func(j *journal.Journal) {
		if member := j.Member(name); member != nil {
			change(member)
		}
	})
}

// Service returns nil for one that does not exist.
func (s *State) Service(namespace, name string) *corev1.Service {
	return view.Get[*corev1.Service](s.View, namespace, name)
}

// ServiceKey names a Service.
func ServiceKey(namespace, name string) view.Key {
	return view.KeyFor[*corev1.Service](namespace, name)
}

// FullName is a Service's name in the cluster's DNS.
func (s *State) FullName(namespace, service string) string {
	return policy.ServiceHost(service, namespace, s.Journal.ClusterDomain)
}

// Selecting returns the members' Services in the namespace that gives up traffic, as they are or, if they
// forward, as they were.
func (s *State) Selecting(d Direction) (services []*corev1.Service) {
	for i := range s.Journal.Members {
		if service := s.selecting(d, &s.Journal.Members[i]); service != nil {
			services = append(services, service)
		}
	}
	return services
}

func (s *State) selecting(d Direction, member *journal.Member) *corev1.Service {
	from, _ := s.Ends(d)
	service, own := s.Service(from, member.Name), *d.Own(member)
	if service == nil || !workload.Forwards(service) || own == nil {
		return service
	}
	spec := service.Spec // A bridge keeps all but its selector, and may have been changed since.
	if spec.Selector = own.Selector; workload.IsAlias(service) {
		spec = *own
	}
	return &corev1.Service{ObjectMeta: service.ObjectMeta, Spec: spec, Status: service.Status}
}

// OldForwards reports whether any old Service has stopped selecting its own pods.
func (s *State) OldForwards() bool {
	return slices.ContainsFunc(s.Journal.Forwarding(), func(member journal.Member) bool {
		service := s.Service(s.Journal.From, member.Name)
		return service != nil && workload.Forwards(service)
	})
}

// Owns reports whether this move created the object.
func (s *State) Owns(object metav1.Object) bool {
	return object.GetAnnotations()[journal.AnnotationCreatedBy] == s.Journal.ID()
}

// Claim marks an object as created by this move. One of a Helm release stays the old side's until the move ends, so
// that no install in the target can adopt it, and delete it on failing.
func (s *State) Claim(object metav1.Object) {
	j := s.Journal
	if workload.Annotate(object, journal.AnnotationCreatedBy, j.ID()); j.Phase == journal.Moving && !j.Exported && j.ReleaseOf(object) != nil {
		workload.Annotate(object, workload.AnnotationHelmNamespace, j.From)
	}
}

// Aside is Fork with gaps and options of its own.
func (s *State) Aside() *State {
	fork := s.Fork()
	fork.View, fork.Options = fork.View.Aside(), new(*s.Options)
	return fork
}

// IsHeadless holds for a Service whose callers get the pods' own addresses.
func IsHeadless(service *corev1.Service) bool { return service.Spec.ClusterIP == corev1.ClusterIPNone }

// OfMembers has a planner see only the Services that are swapped, or only the others.
func OfMembers(swapped bool, plan Planner) Planner {
	return func(s *State) Work {
		some := *s
		some.Journal = s.Journal.Clone()
		some.Journal.SetMembers(slices.DeleteFunc(some.Journal.Members, func(member journal.Member) bool { return member.Swapped != swapped }))
		return plan(&some)
	}
}

// IsDeleted holds for a namespace that is known to be gone, or going.
func (s *State) IsDeleted(namespace string) bool {
	stored, seen := s.View.Aside().Look(view.KeyFor[*corev1.Namespace]("", namespace))
	return seen && (stored == nil || stored.GetDeletionTimestamp() != nil)
}

// AcceptsAbout reports whether this run's --accept passes a check's finding about an object.
func (s *State) AcceptsAbout(id string, subject client.Object) bool {
	return Finding{ID: id, Subject: view.KeyOf(subject).Path()}.IsNamedIn(s.Accept)
}

package preflight

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// findSuccessors returns, for each moving workload, those that run in its place afterwards: itself if the move writes
// its template to the target, and otherwise what someone else has deployed there.
func (m *move) findSuccessors() map[workload.Ref][]podSet {
	all := map[workload.Ref][]podSet{}
	for _, member := range m.eachMember() {
		for _, w := range member.Workloads {
			switch there := m.namesake(w); {
			case there != nil && !m.follows(there):
				all[w.Ref] = []podSet{podsOfWorkload(there)}
			case there == nil && len(member.replacements()) > 0:
				all[w.Ref] = member.replacements()
			default:
				all[w.Ref] = []podSet{w}
			}
		}
	}
	return all
}

// namesake is nil too if it may not be read, which stops the move.
func (m *move) namesake(w podSet) *view.Object {
	there, _ := m.view.Aside().Listed(w.In(m.To))
	return there
}

// follows reports whether the move keeps a workload of the target like its original.
func (m *move) follows(there *view.Object) bool {
	base, known := m.Journal.Bases[workload.RefOf(there).String()]
	return m.Scope != Returning && (known && !base.Apart || !known && m.owns(there))
}

func (m *move) owns(there metav1.Object) bool {
	return there.GetAnnotations()[journal.AnnotationCreatedBy] == m.Journal.ID()
}

// replacements are the workloads of other names that a Service which is already in the target selects.
func (m *move) replacements() (found []podSet) {
	quiet := m.aside()
	if there := quiet.serviceIn(m.To, m.name); there != nil && !m.owns(there) {
		for _, object := range workload.Behind(quiet.view, m.To, []*corev1.Service{there}) {
			if m.whole.Get(workload.RefOf(object)) == nil && !m.owns(object) {
				found = append(found, podsOfWorkload(object))
			}
		}
	}
	return found
}

// isCopied reports whether the move writes a workload's template to the target.
func (m *move) isCopied(w podSet) bool { return m.successors[w.Ref][0].Object == w.Object }

// findStrangers returns the workloads in the target that are no part of the move, and the Pods that none accounts for.
func findStrangers(m *move) (strangers []podSet) {
	known := sets.New[workload.Ref]()
	for ref, successors := range m.successors {
		known.Insert(ref)
		for _, next := range successors {
			known.Insert(next.Ref)
		}
	}
	for _, entry := range m.Journal.Copies {
		known.Insert(entry.Ref)
	}
	for _, object := range workload.InRole(m.view, m.To, workload.Workload) {
		if !known.Has(workload.RefOf(object)) {
			strangers, known = append(strangers, podsOfWorkload(object)), known.Insert(workload.RefOf(object))
		}
	}
	for _, pod := range m.podsIn(m.To) {
		if !known.Has(workload.OwnerOf(pod)) && pod.DeletionTimestamp == nil {
			strangers = append(strangers, podsOfPod(pod))
		}
	}
	return strangers
}

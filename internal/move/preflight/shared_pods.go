package preflight

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

func checkSharedPods(m *move) {
	strangersSelected(m)
	strangersSelecting(m)
	if m.Scope > Resuming { // Pods that another Service has come to need are left running.
		return
	}
	for _, other := range m.othersSelecting(m.From) {
		m.report(Finding{
			Severity: Blocker, Subject: subject(other),
			Found:  named(other) + " selects the same pods.",
			Breaks: "It is not forwarded, and loses these endpoints when the old pods are scaled down.",
			Fix:    "Let it move too: a Service that selects the same pods does, unless this finding is accepted.",
		})
	}
}

// othersSelecting returns a namespace's Services that are no part of the move, and select pods like those that move.
func (m *move) othersSelecting(namespace string) (others []*corev1.Service) {
	for _, w := range m.Workloads {
		others = append(others, workload.ServicesOf(m.view, namespace, w.Object)...)
	}
	return slices.DeleteFunc(others, func(other *corev1.Service) bool { return m.moves(other.Name) })
}

// strangersSelected finds pods in the target that the copy of the Service would send traffic to.
// Those of a workload are adopted or refused with it, and someone else's Service keeps its own selector.
func strangersSelected(m *move) {
	if there := m.serviceIn(m.To, m.name); there != nil && !m.owns(there) {
		return
	}
	var strangers []string
	for _, pod := range workload.SelectedPods(m.view, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: m.To}, Spec: m.Service.Spec}) {
		if !workload.OwnerOf(pod).Plays(workload.Workload) && pod.DeletionTimestamp == nil {
			strangers = append(strangers, pod.Name)
		}
	}
	if len(strangers) == 0 {
		return
	}
	m.report(Finding{
		Severity: Blocker, Subject: "Service/" + m.To + "/" + m.name,
		Found:  fmt.Sprintf("The copy of the Service would also select these pods in %s: %s.", m.To, text.Some(strangers)),
		Breaks: "They get a share of its traffic.",
		Fix:    "Narrow the Service's selector, or change their labels.",
	})
}

// strangersSelecting finds Services in the target that serve other pods and would take in the copies.
func strangersSelecting(m *move) {
	for _, other := range m.othersSelecting(m.To) {
		if slices.ContainsFunc(workload.SelectedPods(m.view, other), func(pod *corev1.Pod) bool { return !workload.Selects(m.Service, pod.Labels) }) {
			m.report(Finding{
				Severity: Blocker, Subject: subject(other),
				Found:  named(other) + " serves other pods, and would select the new ones too.",
				Breaks: "They get a share of its traffic as soon as they are ready.",
				Fix:    "Have its owner narrow its selector, or change the pods' labels.",
			})
		}
	}
}

package preflight

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/shared/text"
)

// checkInjection compares the containers of the newest running Pod with those of a Pod admitted in the target.
func checkInjection(m *move) {
	for _, result := range shared(m, m.dryRuns) {
		running := m.podsOf(result.of)
		if result.pod == nil || len(running) == 0 {
			continue
		}
		newest := slices.MaxFunc(running, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		before, after := containerNames(&newest.Spec), containerNames(&result.pod.Spec)
		f := Finding{Subject: subject(result.of.Object), Fix: "Give both namespaces the same injection labels and annotations."}
		switch lost, gained := without(before, after), without(after, before); {
		case len(lost) > 0:
			f.Severity, f.Breaks = Blocker, "They run without what that container does, such as mutual TLS or fetching secrets."
			f.Found = fmt.Sprintf("In %s, the pods of %s would lose container %s.", m.To, named(result.of.Object), text.Some(lost))
		case len(gained) > 0:
			f.Severity, f.Breaks = Warning, "They have never run with it, and a proxy changes whom they can reach."
			f.Found = fmt.Sprintf("In %s, the pods of %s would gain container %s.", m.To, named(result.of.Object), text.Some(gained))
		default:
			continue
		}
		m.report(f)
	}
}

func containerNames(pod *corev1.PodSpec) []string {
	var names []string
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		names = append(names, container.Name)
	}
	return names
}

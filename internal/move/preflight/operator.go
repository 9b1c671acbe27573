package preflight

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/workload"
)

func checkOperator(m *move) {
	for _, object := range m.changed() {
		if owner := metav1.GetControllerOf(object); owner != nil {

			m.report(Finding{
				Severity: Blocker, Subject: subject(object),
				Found:  fmt.Sprintf("%s is controlled by %s %s.", named(object), owner.Kind, owner.Name),
				Breaks: "Its operator undoes the move's edits, and does not look after the copy.",
				Fix:    fmt.Sprintf("Create the %s in %s and pause the old one, then accept this finding.", owner.Kind, m.To),
			})
		}
	}
	for _, w := range m.Workloads {
		if field := workload.SteeredBy(w.Object); field != "" {
			m.report(Finding{
				Severity: Blocker, Subject: subject(w.Object),
				Found:  fmt.Sprintf("%s has %s, so Argo Rollouts writes to its Services, routes or Deployment.", named(w.Object), field),
				Breaks: "Its controller undoes the move's edits.",
				Fix:    "For the time of the move, give it its own pod template and a canary strategy that names no Service.",
			})
		}
	}
}

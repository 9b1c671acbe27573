package preflight

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/workload"
)

var workloadCheck = check{
	id: "workload", about: "the workload and what it uses", canBlock: true, run: checkWorkload,
	reads: []string{everyKind},
}

// checkWorkload finds what stands behind the Service and cannot be copied.
func checkWorkload(_ context.Context, m *move) []Finding {
	var findings []Finding
	if m.name != "" && len(m.Workloads) == 0 && len(m.Others) == 0 && len(m.Unseen) == 0 {
		findings = append(findings, nothingToMove(m))
	}
	for _, other := range m.Others {
		f := Finding{
			Severity: Blocker, Subject: other.Kind + "/" + m.from + "/" + other.Name,
			Found:  fmt.Sprintf("The Service selects %s %s/%s, which cannot be copied.", other.Kind, m.from, other.Name),
			Breaks: "Its pods stay behind, and get no more of the Service's traffic.",
			Fix:    fmt.Sprintf("Deploy it in %s yourself and accept this finding, or take it out of the Service's selector.", m.To),
		}
		if other.Kind == "StatefulSet" {
			f.Found = fmt.Sprintf("StatefulSet %s/%s has a claim for each pod, so it cannot be copied.", m.from, other.Name)
			f.Breaks = "Its per-pod names and its data do not follow, and its pods get no more of the Service's traffic."
			f.Fix = fmt.Sprintf("Deploy it in %s and fill it, by its own replication or from a backup, then accept this finding. The old claims stay.", m.To)
		}
		findings = append(findings, f)
	}
	for _, use := range m.Missing {
		if !use.Optional {
			findings = append(findings, Finding{
				Severity: Blocker, Subject: use.Kind + "/" + m.from + "/" + use.Name,
				Found:  fmt.Sprintf("%s %s/%s needs %s %s, which does not exist.", use.By.Kind, m.from, use.By.Name, use.Kind, use.Name),
				Breaks: "The copy cannot start without it.",
				Fix:    "Create it, or remove the reference.",
			})
		}
	}
	return findings
}

func nothingToMove(m *move) Finding {
	f := Finding{
		Severity: Blocker,
		Found:    fmt.Sprintf("%s selects no workload.", named("Service", m.Service)),
		Breaks:   "There is nothing to copy, so nothing would answer in " + m.To + ".",
		Fix:      "Compare the Service's selector with the labels of the workload's pod template.",
	}
	f.Final = workload.Forwards(m.Service)
	switch {
	case m.Service.Spec.Type == corev1.ServiceTypeExternalName:
		f.Found = fmt.Sprintf("%s is already an alias of %s.", named("Service", m.Service), m.Service.Spec.ExternalName)
		f.Fix = "Move the Service that it points to."
	case len(m.Service.Spec.Selector) == 0:
		f.Found = fmt.Sprintf("%s has no selector.", named("Service", m.Service))
		f.Fix = "Move whatever keeps its EndpointSlices."
	}
	return f
}

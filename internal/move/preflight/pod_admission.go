package preflight

import "fmt"

func checkPodAdmission(m *move) {
	tried := shared(m, m.dryRuns)
	if tried.noNamespace {
		m.report(Finding{
			Severity: Warning,
			Found:    fmt.Sprintf("Namespace %s does not exist yet, so no Pod could be tried there.", m.To),
			Breaks:   "A cluster-wide policy that refuses or alters the pods shows only at the deploy step, before traffic moves.",
			Fix:      "To know now, create the namespace and plan again.",
			Commands: m.inTarget(),
		})
		return
	}
	for _, result := range tried.results {
		if result.refusal != nil {
			m.report(Finding{
				Severity: Blocker, Subject: subject(result.of.Object),
				Found:  fmt.Sprintf("%s refuses a Pod of %s: %v", m.To, named(result.of.Object), result.refusal),
				Breaks: "The copy would be created and never get a Pod.",
				Fix:    "Change the pod template, or the quota or policy that the refusal names.",
			})
		}
	}
}

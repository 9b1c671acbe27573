package preflight

import "fmt"

func checkPodAdmission(m *move) {
	for _, result := range shared(m, m.dryRuns) {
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

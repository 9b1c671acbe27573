package preflight

import (
	"example.com/handover/internal/move/workload"
)

// checkRollouts finds a template that is not what serves. Once a move has begun, it waits for a rollout that is under way.
func checkRollouts(m *move) {
	for _, w := range m.Workloads {
		if there := m.namesake(w); !m.isCopied(w) || workload.ScaleOf(w.Object) == 0 || there != nil && workload.SameTemplate(there, m.Copy(w.Object, m.To)) {
			continue
		}
		f := Finding{
			Severity: Blocker, Subject: subject(w.Object),
			Breaks: "The copy starts from the newest template, so all traffic would go to pods that were never released.",
		}
		switch progress := workload.KindOf(w.Object).Pods.Progress(w.Object); {
		case progress.Paused:
			f.Found, f.Fix = "The rollout of "+named(w.Object)+" is paused, or held back.", "Let it finish, or put back the template that serves and resume it."
		case progress.Failed:
			f.Found, f.Fix = "The rollout of "+named(w.Object)+" has failed, or was aborted.", "Put back the template that serves."
		case progress.Outdated && m.Scope == Everything:
			f.Found, f.Fix = "The rollout of "+named(w.Object)+" is unfinished.", "Wait for it, or put back the template that serves."
		default:
			continue
		}
		m.report(f)
	}
}

package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
)

type scaledObjectSpec struct {
	ScaleTargetRef struct{ Kind, Name string }
}

var scaledObjects = survey.Custom[scaledObjectSpec]("keda.sh", "ScaledObject")

const (
	kedaPaused         = "autoscaling.keda.sh/paused"
	kedaPausedReplicas = "autoscaling.keda.sh/paused-replicas"
)

// checkKEDA exists because KEDA, unlike an HPA, wakes a Deployment that was scaled to zero.
func checkKEDA(m *move) {
	for _, scaler := range scaledObjects.In(m.view, m.From) {
		target := scaler.Spec.ScaleTargetRef
		kind := cmp.Or(target.Kind, workload.KindDeployment)
		if m.Get(workload.Ref{Kind: kind, Name: target.Name}) == nil {
			continue
		}
		f := Finding{Subject: subject(scaler), Found: fmt.Sprintf("%s scales %s %s.", named(scaler), kind, target.Name)}
		// A count to hold wins over a plain pause, and KEDA restores it.
		if _, holdsCount := scaler.Annotations[kedaPausedReplicas]; holdsCount || !isPaused(scaler) {
			f.Severity, f.Breaks, f.Fix = Blocker, "KEDA scales the old pods back up after the move.", "Pause it at its present scale:"
			f.Commands = []string{kubectl("annotate", "--overwrite", scaledObjects.Resource(), scaler.Name, "--namespace", m.From, kedaPaused+"=true", kedaPausedReplicas+"-")}
		} else if slices.ContainsFunc(scaledObjects.In(m.view, m.To), func(other *survey.Resource[scaledObjectSpec]) bool {
			return other.Spec.ScaleTargetRef.Name == target.Name && !isPaused(other)
		}) {
			continue
		} else {
			f.Severity, f.Breaks = Warning, "It is paused and stays behind, so nothing scales the copy."
			f.Fix = "After the step deploy, create it in " + m.To + " without the pause:"
			f.Commands = m.inTarget(m.copyCommand(scaledObjects.Resource(), &scaler.ObjectMeta, scaler.Name, kedaPaused))
		}
		m.report(f)
	}
}

func isPaused(scaler *survey.Resource[scaledObjectSpec]) bool {
	paused, _ := strconv.ParseBool(scaler.Annotations[kedaPaused])
	return paused
}

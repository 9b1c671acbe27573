package preflight

import (
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

type dryRun struct {
	of podSet
	// pod is as admission left it, with its defaults and sidecars. It is nil if there is a refusal.
	pod     *corev1.Pod
	refusal error
}

// dryRunPods asks the target about one Pod of each workload that is not there yet. If the move creates the target, the
// old namespace stands in for it, since the two will be guarded alike.
func dryRunPods(m *move) []dryRun {
	results := make([]dryRun, len(m.Workloads))
	var trying errgroup.Group
	trying.SetLimit(concurrentRequests)
	for i, w := range m.Workloads {
		if there, _ := m.view.Aside().Listed(w.In(m.To)); there != nil && (!m.Journal.StopsFirst(w.Ref) || workload.ScaleOf(there) > 0) || m.Journal.StaysWithClaims(w.Object) {
			continue // Its own pods are the trial, before anything stops, and count against any quota.
		}
		trying.Go(func() error {
			results[i] = tryPod(m, w)
			return nil
		})
	}
	_ = trying.Wait()
	return slices.DeleteFunc(results, func(r dryRun) bool { return r.pod == nil && r.refusal == nil })
}

func tryPod(m *move, w podSet) dryRun {
	pod := trialPod(m, w)
	admitted, refusal := m.try(pod)
	if !admitted {
		pod = nil
	}
	return dryRun{w, pod, refusal}
}

// try creates an object as a dry run. It returns neither result if there is no verdict.
func (m *move) try(object client.Object) (admitted bool, refusal error) {
	ctx, c := m.view.Client()
	switch err := c.Create(ctx, object, client.DryRunAll); {
	case err == nil:
		return true, nil
	case object.GetNamespace() == m.From && (!stage.IsAdmissionRefusal(err) || strings.Contains(err.Error(), "exceeded quota")):
		// The old objects fill that quota, and the step deploy is the next trial.
	case stage.IsAdmissionRefusal(err):
		return false, err
	default:
		m.view.Miss(view.NewGap("create a "+workload.RefOf(object).Kind+" in "+m.To+" as a dry run", err))
	}
	return false, nil
}

func trialPod(m *move, w podSet) *corev1.Pod {
	pod := workload.TrialPod(m.Copy(w.Object, m.To))
	if len(m.founding) > 0 {
		pod.Namespace = m.From
	} else if account := pod.Spec.ServiceAccountName; account != "" {
		// Admission wants the account to exist, and it has not been copied yet.
		if there, _ := survey.Named[*corev1.ServiceAccount](m.view, m.To, account); there == nil {
			pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "", ""
		}
	}
	return pod
}

package preflight

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
		if there, _ := m.view.Aside().Listed(w.In(m.To)); there != nil || workload.KeepsData(w.Object) {
			continue // Its own pods are the trial, and already count against any quota.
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
	ctx, c := m.view.Client()
	err := c.Create(ctx, pod, client.DryRunAll)
	switch {
	case err == nil:
		return dryRun{of: w, pod: pod}
	case pod.Namespace == m.From && (!isAdmissionRefusal(err) || strings.Contains(err.Error(), "exceeded quota")):
		return dryRun{} // The old pods fill that quota, and the step deploy is the next trial.
	case isAdmissionRefusal(err):
		return dryRun{of: w, refusal: err}
	}
	m.view.Miss(view.NewGap("create a Pod in "+m.To+" as a dry run", err))
	return dryRun{}
}

func trialPod(m *move, w podSet) *corev1.Pod {
	template := workload.TemplateOf(m.Copy(w.Object, m.To))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: w.Name + "-", Namespace: m.To, Labels: template.Labels, Annotations: template.Annotations},
		Spec:       template.Spec,
	}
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

// isAdmissionRefusal tells a verdict on the object from a lack of permission or a server's fault.
// Authorization and admission share the code 403, and only the words differ.
func isAdmissionRefusal(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || strings.Contains(err.Error(), `cannot create resource "`) {
		return false
	}
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || strings.Contains(err.Error(), "denied the request")
}

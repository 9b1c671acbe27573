package preflight

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

func checkQuota(m *move) {
	needed := m.quotaNeeded()
	if len(needed) == 0 {
		return
	}
	for _, quota := range view.List[*corev1.ResourceQuota](m.view, m.To, nil) {
		var short []string
		for name, free := range quota.Spec.Hard.DeepCopy() {
			free.Sub(quota.Status.Used[name])
			if need, counted := needed[name]; counted && need.Cmp(free) > 0 {
				short = append(short, fmt.Sprintf("%s (needs %s, has %s left)", name, &need, &free))
			}
		}
		if len(short) == 0 {
			continue
		}
		f := Finding{
			Severity: Blocker, Subject: subject(quota),
			Found:  fmt.Sprintf("%s is short of %s.", named(quota), text.Some(distinct(short))),
			Breaks: "Some of the new pods or claims cannot be created, so the copy never becomes ready.",
			Fix:    "Raise the quota.",
		}
		if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
			f.Severity, f.Fix = Warning, "Raise the quota if its scopes cover these pods."
		}
		m.report(f)
	}
}

// quotaNeeded adds up every replica and claim, since a dry run asks for room for only one.
func (m *move) quotaNeeded() corev1.ResourceList {
	needed := corev1.ResourceList{}
	add := func(usage corev1.ResourceList, times int32) {
		for name, quantity := range usage {
			quantity.Mul(int64(times))
			quantity.Add(needed[name])
			needed[name] = quantity
		}
	}
	for _, result := range shared(m, m.dryRuns) {
		if result.pod != nil {
			add(quotaUsage(result.pod), max(workload.ScaleOf(result.of.Object), workload.KindOf(result.of.Object).Pods.Progress(result.of.Object).Wanted))
		}
	}
	for _, data := range m.following() {
		if data.there == nil {
			add(claimUsage(storage.CopyClaim(data.claim, data.volume, m.To)), 1)
		}
	}
	return needed
}

// quotaUsage is what one Pod counts for, under each name that a quota may use.
func quotaUsage(pod *corev1.Pod) corev1.ResourceList {
	usage := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1"), "count/pods": resource.MustParse("1")}
	for name, quantity := range podresource.PodRequests(pod, podresource.PodResourcesOptions{}) {
		usage[name], usage["requests."+name] = quantity.DeepCopy(), quantity.DeepCopy()
	}
	for name, quantity := range podresource.PodLimits(pod, podresource.PodResourcesOptions{}) {
		usage["limits."+name] = quantity.DeepCopy()
	}
	return usage
}

// claimUsage is quotaUsage for a claim.
func claimUsage(claim *corev1.PersistentVolumeClaim) corev1.ResourceList {
	usage := corev1.ResourceList{"count/persistentvolumeclaims": resource.MustParse("1")}
	for _, prefix := range []corev1.ResourceName{"", corev1.ResourceName(classOf(claim)) + ".storageclass.storage.k8s.io/"} {
		usage[prefix+corev1.ResourcePersistentVolumeClaims] = resource.MustParse("1")
		usage[prefix+corev1.ResourceRequestsStorage] = claim.Spec.Resources.Requests.Storage().DeepCopy()
	}
	return usage
}

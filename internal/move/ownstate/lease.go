package ownstate

import (
	"regexp"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// generated is the alphabet of the names that Kubernetes makes up.
const generated = `[b-df-hj-np-tv-z2-9]`

var (
	leases = coordinationv1.Resource("leases")
	// electing matches the settings that switch an election on.
	electing = regexp.MustCompile(`(?i)(leader.?elect(ion)?(.?enabled?)?|election.?id)$`)
	// podSuffixes follow a workload's name in those of its pods.
	podSuffixes = map[string]string{
		workload.KindDeployment: generated + `+-` + generated + `{5}`, "Rollout": generated + `+-` + generated + `{5}`,
		workload.KindStatefulSet: `\d+`, "DaemonSet": generated + `{5}`,
	}
)

// Leads says how the pods elect a leader in their own namespace, or returns "". An election there does not keep
// another namespace's pods from leading too. Leases that cannot be listed are a gap if the pods may write one.
func (c Controller) Leads(v *view.View) string {
	mayHold := slices.ContainsFunc(slices.Concat(c.local, c.global), isForLeases)
	if !mayHold {
		v = v.Aside()
	}
	for _, lease := range view.List[*coordinationv1.Lease](v, c.GetNamespace(), nil) {
		if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != "" && c.isHolder(v.Aside(), holder) {
			return "it holds Lease " + lease.Name
		}
	}
	// A Lease is empty between two leaders, and may name its holder in any way.
	if slices.ContainsFunc(c.local, isForLeases) && slices.ContainsFunc(c.settings(), switchesElectionOn) {
		return "it elects a leader in its namespace"
	}
	return ""
}

// switchesElectionOn does not hold for a variable that is filled from elsewhere, and is most often unset.
func switchesElectionOn(s Setting) bool {
	return electing.MatchString(s.Name) && s.Value != "false" && (s.Value != "" || s.List != "env")
}

func isForLeases(rule rbacv1.PolicyRule) bool {
	rule.ResourceNames = nil
	return allows([]rbacv1.PolicyRule{rule}, writing, leases, "")
}

// isHolder takes a pod's name with anything before or after it. A holder that has just ended is known by the form of its name.
func (c Controller) isHolder(v *view.View, holder string) bool {
	if !strings.Contains(holder, c.GetName()[:min(len(c.GetName()), 40)]) { // Kubernetes shortens a long name.
		return false
	}
	for _, pod := range view.List[*corev1.Pod](v, c.GetNamespace(), nil) {
		if strings.Contains(holder, pod.Name) && regexp.MustCompile(`(^|[^a-z0-9-])`+regexp.QuoteMeta(pod.Name)+`($|[^a-z0-9])`).MatchString(holder) {
			return workload.OwnerOf(pod) == workload.RefOf(c.Object)
		}
	}
	suffix, known := podSuffixes[c.GetKind()]
	return known && regexp.MustCompile(`^`+regexp.QuoteMeta(c.GetName())+`-`+suffix+`($|[_.])`).MatchString(holder)
}

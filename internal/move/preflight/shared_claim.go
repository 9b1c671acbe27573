package preflight

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/workload"
)

// checkSharedClaims finds who else mounts a claim whose volume has yet to follow. Kubernetes lets a volume pass to
// another claim under a running pod.
func checkSharedClaims(m *move) {
	for _, data := range m.following() {
		for _, other := range m.stayingUsers(data.claim.Name) {
			m.report(stayingUser(m, other, data.claim))
		}
		for _, stranger := range shared(m, m.strangers) {
			if stranger.mounts(data.claim.Name) {
				m.report(Finding{
					Severity: Blocker, Subject: subject(stranger.Object),
					Found:  fmt.Sprintf("%s mounts a claim named %s, and is no part of the move.", named(stranger.Object), data.claim.Name),
					Breaks: "It would get the data, and write beside the new pods.",
					Fix:    "Have its owner name another claim. If it is meant to share this one, accept this finding.",
				})
			}
		}
	}
}

func stayingUser(m *move, other podSet, claim *corev1.PersistentVolumeClaim) Finding {
	f := Finding{
		Severity: Blocker, Final: true, Subject: subject(other.Object),
		Found:  fmt.Sprintf("%s stays, and mounts %s.", named(other.Object), named(claim)),
		Breaks: "It would write to the volume beside the new pods, and could not start again.",
		Fix:    "Wait until it has ended, or delete it.",
	}
	if other.Kind == workload.KindPod {
		return f
	}
	f.Fix = fmt.Sprintf("Move it too: name %s/%s beside the others, or give it the labels that choose them.", strings.ToLower(other.Kind), other.Name)
	if workload.ScaleOf(other.Object) == 0 && len(workload.PodsOf(m.view, other.Object)) == 0 {
		f.Final, f.Breaks = false, "It is stopped, and could not start again."
	}
	return f
}

// stayingUsers returns the workloads that mount a claim and do not stop for it, and the Pods that none of them stands for.
func (m *move) stayingUsers(claim string) (users []podSet) {
	// A moving workload may have been deleted, and the move then waits for its pods.
	isKnown := func(ref workload.Ref) bool {
		return m.Journal.StopsFirst(ref) || slices.ContainsFunc(users, func(user podSet) bool { return user.Ref == ref })
	}
	for _, object := range workload.InRole(m.view, m.From, workload.Workload) {
		if w := podsOfWorkload(object); !isKnown(w.Ref) && w.mounts(claim) {
			users = append(users, w)
		}
	}
	for _, pod := range m.podsIn(m.From) {
		if !isKnown(workload.OwnerOf(pod)) && podsOfPod(pod).mounts(claim) {
			users = append(users, podsOfPod(pod))
		}
	}
	return users
}

func (w podSet) mounts(claim string) bool {
	_, ofMember := storage.OrdinalOf(w.Object, claim)
	return ofMember || storage.Mounts(&w.Template.Spec, claim)
}

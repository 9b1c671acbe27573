package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/internal/shared/text"
)

// followed is a volume that has yet to follow, with its claim and any namesake of that in the target.
type followed struct {
	volume       *corev1.PersistentVolume
	claim, there *corev1.PersistentVolumeClaim
	users        []workload.Ref
}

// following returns the move's volumes that the old claims still hold.
func (m *move) following() (all []followed) {
	for _, entry := range m.Journal.Volumes {
		volume, _ := get[*corev1.PersistentVolume](m, "", entry.Name)
		if claim := storage.Claim(m.view, m.From, entry.Claim); storage.Holds(claim, volume) {
			all = append(all, followed{volume, claim, storage.Claim(m.view, m.To, entry.Claim), entry.Users})
		}
	}
	return all
}

// checkClaims finds what keeps a volume from passing to a claim in the target.
func checkClaims(m *move) {
	for _, data := range m.following() {
		refuse := func(found, breaks, fix string, commands ...string) {
			m.report(Finding{Severity: Blocker, Final: true, Subject: subject(data.claim), Found: found, Breaks: breaks, Fix: fix, Commands: commands})
		}
		if doomed := data.terminating(); doomed != "" {
			refuse(doomed+" is being deleted.", "It goes as soon as nothing uses it, and the data may go with it.",
				"Set the volume to Retain now. Then let the deletion end, bind the data to a new claim, and plan again.", retain(data.volume.Name))
		}
		for _, owner := range data.claim.OwnerReferences {
			if ref := (workload.Ref{Kind: owner.Kind, Name: owner.Name}); !data.belongsTo(m, ref) {
				refuse(fmt.Sprintf("%s belongs to %s %s.", named(data.claim), owner.Kind, owner.Name),
					"Its owner knows nothing of the move, and may delete the claim or make another.",
					"Move the data by its operator's own means. If nothing manages the claim any more, take that owner off it.")
			}
		}
		if holder := data.volume.Annotations[mark.AnnotationHeldBy]; holder != "" && holder != m.Journal.ID() {
			refuse(fmt.Sprintf("The move %s still holds %s.", holder, named(data.volume)),
				"Its rollback would take the volume away, and its cleanup would stop protecting it.",
				"Finish that move or its rollback, and then clean it up.", m.cleanupOf(holder)...)
		}
		wanted := storage.CopyClaim(data.claim, data.volume, m.To)
		if data.there == nil {
			tryClaim(m, data.claim, wanted)
		} else if differences := claimDifferences(wanted, data.there); len(differences) > 0 {
			refuse(fmt.Sprintf("%s would get the volume, and differs from the old claim in its %s.", named(data.there), text.Some(differences)),
				"Kubernetes binds it all the same, and the pods may then fail to mount it, or share it wrongly.",
				"Delete it, so that the move makes it anew. It does not hold the volume.", kubectl("delete", "persistentvolumeclaim", data.there.Name, "--namespace", m.To))
		}
	}
}

// cleanupOf returns the command that ends another move, if its Move can be read.
func (m *move) cleanupOf(id string) (commands []string) {
	from, _, _ := strings.Cut(id, "/")
	for _, other := range m.Journal.Others(m.view.Aside(), from) {
		if other.ID() == id {
			commands = append(commands, other.Command("cleanup"))
		}
	}
	return commands
}

// terminating names the claim or its volume, if either is.
func (f followed) terminating() string {
	switch {
	case f.claim.DeletionTimestamp != nil:
		return named(f.claim)
	case f.volume.DeletionTimestamp != nil:
		return named(f.volume)
	}
	return ""
}

// belongsTo holds for the owners that a StatefulSet's retention policy gives its claims. The move takes those off.
func (f followed) belongsTo(m *move, owner workload.Ref) bool {
	return slices.ContainsFunc(f.users, func(user workload.Ref) bool {
		set := m.Get(user)
		if set == nil {
			return false
		}
		ordinal, ofMember := storage.OrdinalOf(set, f.claim.Name)
		return ofMember && (owner == user || owner == workload.Ref{Kind: workload.KindPod, Name: fmt.Sprintf("%s-%d", user.Name, ordinal)})
	})
}

func tryClaim(m *move, old, claim *corev1.PersistentVolumeClaim) {
	if len(m.founding) > 0 {
		claim.Namespace, claim.Name, claim.GenerateName = m.From, "", "trial-"
	}
	if _, refusal := m.try(claim); refusal != nil {
		m.report(Finding{
			Severity: Blocker, Subject: subject(old),
			Found:  fmt.Sprintf("%s refuses a copy of %s: %v", m.To, named(old), refusal),
			Breaks: "The volume would have no claim to pass to.",
			Fix:    "Change the quota, limit or policy that the refusal names.",
		})
	}
}

func claimDifferences(a, b *corev1.PersistentVolumeClaim) (fields []string) {
	modes := func(claim *corev1.PersistentVolumeClaim) []corev1.PersistentVolumeAccessMode {
		return slices.Sorted(slices.Values(claim.Spec.AccessModes))
	}
	for field, same := range map[string]bool{
		"volumeName":   a.Spec.VolumeName == b.Spec.VolumeName,
		"class":        classOf(a) == classOf(b),
		"size":         a.Spec.Resources.Requests.Storage().Equal(*b.Spec.Resources.Requests.Storage()),
		"access modes": slices.Equal(modes(a), modes(b)),
		"volume mode":  ptr.Equal(a.Spec.VolumeMode, b.Spec.VolumeMode),
	} {
		if !same {
			fields = append(fields, field)
		}
	}
	return distinct(fields)
}

func classOf(claim *corev1.PersistentVolumeClaim) string {
	return cmp.Or(claim.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(claim.Spec.StorageClassName, ""))
}

func retain(volume string) string {
	return kubectl("patch", "persistentvolume", volume, "--patch", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
}

package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/internal/shared/standing"
	"example.com/handover/policy"
)

// Volume is a PersistentVolume that follows its claim in a move.
type Volume struct {
	Name  string `json:"name"`
	Claim string `json:"claim"`
	// ReclaimPolicy is the one that it had before the move.
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"reclaimPolicy"`
}

// readVolumes finds the held volumes that wait for someone. The Namespaces and Moves must have been read.
func (v *Inventory) readVolumes(ctx context.Context, c client.Reader) error {
	err := kube.Each(ctx, c, &corev1.PersistentVolumeList{}, func(volume *corev1.PersistentVolume) error {
		hold := mark.HoldOf(volume)
		if hold.By == "" {
			return nil
		}
		finding, err := v.judgeVolume(ctx, c, volume, hold)
		if finding.Type != "" {
			finding.Severity, finding.Object = Warning, "PersistentVolume/"+volume.Name
			finding.Others = []string{"Namespace/" + hold.From.Namespace, "Namespace/" + hold.To.Namespace}
			v.noted = append(v.noted, finding)
		}
		return err
	})
	// An auditor whose role has no volumes still gets a clean audit of a cluster in which none has moved.
	if apierrors.IsForbidden(err) && len(v.withVolumes) == 0 {
		v.noted = append(v.noted, Finding{Type: standing.TypeNotAudited, Severity: Notice, Object: "PersistentVolume", Message: err.Error()})
		return nil
	}
	return v.tolerate("PersistentVolume", err)
}

// holder returns the last attempt of the move that holds a volume, or nil if its record is gone.
func (v *Inventory) holder(volume string, hold mark.Hold) (last *journal.Journal) {
	for _, j := range v.withVolumes {
		lists := slices.ContainsFunc(j.Volumes, func(listed journal.Volume) bool { return listed.Name == volume })
		if j.ID() == hold.By && lists && (last == nil || j.Attempt > last.Attempt) {
			last = j
		}
	}
	return last
}

// judgeVolume returns a type and a message, or nothing for a volume that is bound and on its way.
func (v *Inventory) judgeVolume(ctx context.Context, c client.Reader, volume *corev1.PersistentVolume, hold mark.Hold) (Finding, error) {
	ref := cmp.Or(volume.Spec.ClaimRef, &corev1.ObjectReference{Namespace: hold.From.Namespace, Name: hold.From.Name})
	side, other := policy.Ref{Namespace: ref.Namespace, Name: ref.Name}, hold.To
	if side == hold.To {
		other = hold.From
	}
	if !mark.IsValid(hold.From) || !mark.IsValid(hold.To) || side != hold.From && side != hold.To {
		return Finding{Type: typeRetained, Message: "its marks do not fit its claimRef. " + byHand(unmark(volume, corev1.PersistentVolumeReclaimRetain))}, nil
	}
	bound := volume.Status.Phase == corev1.VolumeBound
	if !bound && !v.living[side.Namespace] && v.living[other.Namespace] {
		side, other = other, side
	}
	claim := &corev1.PersistentVolumeClaim{}
	if err := c.Get(ctx, client.ObjectKey(side), claim); client.IgnoreNotFound(err) != nil {
		return Finding{}, err
	}

	j := v.holder(volume.Name, hold)
	if claim.UID == "" || claim.UID != ref.UID {
		return Finding{Type: typeReleased, Message: fmt.Sprintf("move %s holds it, and its claim is gone. %s", hold.By, v.wayToBind(j, volume, side, claim))}, nil
	}
	left := fmt.Sprintf("it is left on Retain (originally %s) by move %s", hold.Policy, hold.By)
	switch {
	case claim.DeletionTimestamp != nil || !v.living[side.Namespace]:
		return Finding{Type: typeReleased, Message: fmt.Sprintf("move %s holds it, and its claim %s is being deleted. Audit again once that is gone.", hold.By, side)}, nil
	case !bound:
		return Finding{Type: typeReleased, Message: fmt.Sprintf("move %s holds it, and it is not yet Bound to its claim %s. Audit again.", hold.By, side)}, nil
	case j == nil:
		left += ", whose Move is gone. "
	case j.Unfinished() && v.living[j.From]:
		return Finding{}, nil
	case v.living[other.Namespace]:
		return Finding{Type: typeRetained, Message: left + ", which has ended. Run: " + j.Command("cleanup")}, nil
	default:
		left += ", and namespace " + other.Namespace + " is gone. "
	}
	return Finding{Type: typeRetained, Message: left + byHand(unmark(volume, corev1.PersistentVolumeReclaimPolicy(hold.Policy)))}, nil
}

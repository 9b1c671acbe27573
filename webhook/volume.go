package webhook

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/admission/record"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

func (r *replica) decideVolume(ctx context.Context, request admission.Request) (decision, error) {
	after, before, err := objects[corev1.PersistentVolume](request)
	if err != nil || before == nil {
		return decision{}, err
	}
	marked := before
	if !r.guarded(before, mark.AnnotationHeldBy) {
		if marked = after; after == nil || !r.guarded(after, mark.AnnotationHeldBy) {
			return decision{}, nil
		}
	}
	hold := mark.HoldOf(marked)
	step := policy.VolumeStep{
		Name: before.Name, HeldBy: hold.By, From: hold.From, To: hold.To, Phase: string(before.Status.Phase), Before: volumeState(before),
	}
	if after != nil {
		if err := r.readVolumeStep(ctx, &step, after, before); err != nil {
			return decision{}, noVerdictYet(fmt.Errorf("reading the state of the move: %w", err))
		}
	}
	verdict, err := r.engine.Judge(ctx, policy.VolumeFacts(step), r.now())
	return decision{Verdict: verdict, object: before}, err
}

func volumeState(volume *corev1.PersistentVolume) policy.VolumeState {
	state := policy.VolumeState{Held: mark.HoldOf(volume).By != "", Policy: string(volume.Spec.PersistentVolumeReclaimPolicy)}
	if claim := volume.Spec.ClaimRef; claim != nil {
		state.Claim, state.UID = policy.Ref{Namespace: claim.Namespace, Name: claim.Name}, string(claim.UID)
	}
	return state
}

func (r *replica) readVolumeStep(ctx context.Context, step *policy.VolumeStep, after, before *corev1.PersistentVolume) (err error) {
	step.After = new(volumeState(after))
	if hold := mark.HoldOf(after); step.After.Held && hold != mark.HoldOf(before) {
		listed, err := record.ListsVolume(ctx, r.custom, after.Name, hold)
		if err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		step.Unlisted = !listed
	}
	if step.After.Claim != step.Before.Claim {
		if step.MountedBy, err = r.readMounters(ctx, step.Before.Claim); err != nil {
			return err
		}
	}
	step.Claim, err = r.readClaim(ctx, step.After.Claim)
	return err
}

// readClaim returns nil if there is no such claim.
//
//nolint:nilnil // an absent claim is a fact for the rules, not an error
func (r *replica) readClaim(ctx context.Context, ref policy.Ref) (*policy.VolumeClaim, error) {
	if !mark.IsValid(ref) {
		return nil, nil
	}
	claim, err := r.api.CoreV1().PersistentVolumeClaims(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	namespace, err := r.api.CoreV1().Namespaces().Get(ctx, ref.Namespace, metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	terminating := claim.DeletionTimestamp != nil || namespace.DeletionTimestamp != nil
	return &policy.VolumeClaim{UID: string(claim.UID), Volume: claim.Spec.VolumeName, Terminating: terminating}, nil
}

// readMounters counts a pod that is being deleted, since its containers may still write.
func (r *replica) readMounters(ctx context.Context, claim policy.Ref) (pods []policy.Ref, err error) {
	if !mark.IsValid(claim) {
		return nil, nil
	}
	err = kube.Each(ctx, r.custom, &corev1.PodList{}, func(pod *corev1.Pod) error {
		ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		if !ended && slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim.Name ||
				volume.Ephemeral != nil && pod.Name+"-"+volume.Name == claim.Name
		}) {
			pods = append(pods, policy.Ref{Namespace: pod.Namespace, Name: pod.Name})
		}
		return nil
	}, client.InNamespace(claim.Namespace))
	return pods, err
}

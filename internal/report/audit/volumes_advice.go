package audit

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

// wayToBind says how a volume comes to have a claim again. By hand it gives one step at a time, each fitted to what exists.
// claim is what has the name side, and is blank if nothing has.
func (v *Inventory) wayToBind(j *journal.Journal, volume *corev1.PersistentVolume, side policy.Ref, claim *corev1.PersistentVolumeClaim) string {
	const again = "An administrator runs this, and audits again: "
	switch {
	case j != nil && v.living[j.From] && v.living[j.To] && j.Phase == journal.Moving:
		return "Run " + j.Command("move") + ", or to go back: " + j.Command("rollback")
	case j != nil && v.living[j.From] && j.Phase != journal.RolledBack:
		return "Run: " + j.Command("rollback")
	case !v.living[side.Namespace]:
		return again + text.Command("kubectl", "create", "namespace", side.Namespace)
	case claim.UID == "":
		return again + text.Command("echo", compact(claimFor(volume, side))) + " | kubectl create -f -"
	case claim.Spec.VolumeName != volume.Name || claim.DeletionTimestamp != nil:
		return fmt.Sprintf("Another claim has the name %s. Save what that holds, delete it, and audit again.", side)
	}
	ref := tree.Node{"namespace": side.Namespace, "name": side.Name, "uid": claim.UID, "resourceVersion": nil}
	return again + patchVolume(volume, tree.Node{}, tree.Node{"claimRef": ref})
}

func byHand(command string) string { return "An administrator runs: " + command }

func claimFor(volume *corev1.PersistentVolume, name policy.Ref) tree.Node {
	return tree.Node{
		"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": tree.Node{"namespace": name.Namespace, "name": name.Name},
		"spec": corev1.PersistentVolumeClaimSpec{
			VolumeName: volume.Name, StorageClassName: &volume.Spec.StorageClassName, VolumeMode: volume.Spec.VolumeMode,
			AccessModes: volume.Spec.AccessModes, Resources: corev1.VolumeResourceRequirements{Requests: volume.Spec.Capacity},
		},
	}
}

// unmark leaves Retain in place of a policy that is none.
func unmark(volume *corev1.PersistentVolume, reclaim corev1.PersistentVolumeReclaimPolicy) string {
	if reclaim != corev1.PersistentVolumeReclaimDelete && reclaim != corev1.PersistentVolumeReclaimRecycle {
		reclaim = corev1.PersistentVolumeReclaimRetain
	}
	marks := tree.Node{mark.AnnotationHeldBy: nil, mark.AnnotationReclaimPolicy: nil, policy.AnnotationMovedFrom: nil, policy.AnnotationMovingTo: nil}
	return patchVolume(volume, tree.Node{"annotations": marks}, tree.Node{"persistentVolumeReclaimPolicy": reclaim})
}

// patchVolume holds only for the version that was audited: Delete on a volume that has since been released would destroy it.
func patchVolume(volume *corev1.PersistentVolume, metadata, spec tree.Node) string {
	metadata["resourceVersion"] = volume.ResourceVersion
	return text.Command("kubectl", "patch", "pv", volume.Name, "--patch", compact(tree.Node{"metadata": metadata, "spec": spec}))
}

func compact(node tree.Node) string {
	encoded, _ := json.Marshal(node) // It holds nothing that JSON cannot.
	return string(encoded)
}

package preflight

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
)

func checkVolumes(m *move) {
	ofStores := storesOnOwnVolumes(m)
	for _, use := range m.Claims {
		f := Finding{
			Severity: Blocker, Subject: use.Kind + "/" + m.From + "/" + use.Name,
			Found:  fmt.Sprintf("%s %s/%s mounts PersistentVolumeClaim %s.", use.By.Kind, m.From, use.By.Name, use.Name),
			Breaks: "A claim belongs to its namespace: the data does not follow, and the copy cannot start.",
			Fix: fmt.Sprintf("Create a claim of that name in %s, on a copy of the data or on the same shared storage, and plan again. "+
				"Leave the old claim, and give the new volume the reclaim policy Retain.", m.To),
		}
		ofStore := slices.Contains(ofStores, use.Name)
		if ofStore {
			f.Fix = fmt.Sprintf("Restore the data onto a new claim of that name in %s, and plan again. Never share the storage: two instances would corrupt it. Leave the old claim.", m.To)
		}
		old, _ := survey.Named[*corev1.PersistentVolumeClaim](m.view, m.From, use.Name)
		there, _ := survey.Named[*corev1.PersistentVolumeClaim](m.view, m.To, use.Name)
		if there != nil {
			f.Found += fmt.Sprintf(" One of that name exists in %s.", m.To)
			f.Breaks = "Both copies run at once, each with its own claim. Handover copies no data, so what is written to one is missing from the other unless they share their storage."
			f.Fix = "Make sure that both claims hold the same data, then accept this finding."
		}
		if same := protectVolumes(m, &f, old, there); same && ofStore {
			f.Final, f.Breaks = true, "Their volumes are the same storage. Both copies of the store would run on it at once, and corrupt it."
			f.Fix = fmt.Sprintf("Once both volumes are retained, put a claim on a copy of the data in place of the one in %s.", m.To)
		} else if same && len(f.Commands) > 0 {
			f.Final, f.Breaks = true, "Their volumes are the same storage, and are not both retained. Deleting one claim would wipe the data of both."
		}
		if f.Commands = append(f.Commands, adoptionByHelm(old, there)...); len(f.Commands) > 0 {
			f.Fix += " First run:"
		}
		m.report(f)
	}
}

// storesOnOwnVolumes reports the stores whose pods name their storage themselves, as by hostPath or nfs. It also
// returns the claims of the other stores.
func storesOnOwnVolumes(m *move) (claims []string) {
	for _, w := range m.Workloads {
		for _, volume := range storage.StoreVolumes(w.Object) {
			if claim := volume.PersistentVolumeClaim; claim != nil {
				claims = append(claims, claim.ClaimName)
				continue
			}
			m.report(Finding{
				Severity: Blocker, Subject: subject(w.Object),
				Found:  fmt.Sprintf("%s keeps its data on the volume %s, which is no claim.", named(w.Object), volume.Name),
				Breaks: "A copy runs on the same folder at once and corrupts it, or starts empty on another node.",
				Fix:    fmt.Sprintf("Deploy it in %s yourself, on a copy of the data, and then accept this finding.", m.To),
			})
		}
	}
	return claims
}

// protectVolumes has both volumes retained, and reports whether they are known to be the same storage. The deletion
// of either claim would then wipe it.
func protectVolumes(m *move, f *Finding, claims ...*corev1.PersistentVolumeClaim) bool {
	var sources []corev1.PersistentVolumeSource
	for _, claim := range claims {
		if claim == nil || claim.Spec.VolumeName == "" {
			continue
		}
		volume, seen := get[*corev1.PersistentVolume](m.aside(), "", claim.Spec.VolumeName) // A tenant may read no volume.
		if volume != nil {
			sources = append(sources, volume.Spec.PersistentVolumeSource)
		}
		if !seen || volume != nil && volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
			f.Commands = append(f.Commands, kubectl("patch", "persistentvolume", claim.Spec.VolumeName, "--patch", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`))
		}
	}
	return len(sources) == 2 && isSameStorage(sources[0], sources[1])
}

func isSameStorage(a, b corev1.PersistentVolumeSource) bool {
	switch {
	case a.CSI != nil && b.CSI != nil:
		return a.CSI.Driver == b.CSI.Driver && a.CSI.VolumeHandle == b.CSI.VolumeHandle
	case a.NFS != nil && b.NFS != nil:
		return a.NFS.Server == b.NFS.Server && areNested(a.NFS.Path, b.NFS.Path)
	case a.HostPath != nil && b.HostPath != nil:
		return areNested(a.HostPath.Path, b.HostPath.Path)
	}
	return equality.Semantic.DeepEqual(a, b)
}

func areNested(a, b string) bool {
	a, b = strings.TrimSuffix(path.Clean(a), "/")+"/", strings.TrimSuffix(path.Clean(b), "/")+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

// adoptionByHelm marks the new claim as the release's. Helm refuses to install over one that is not.
func adoptionByHelm(old, there *corev1.PersistentVolumeClaim) []string {
	if old == nil || there == nil || old.Annotations[workload.AnnotationHelmRelease] == "" || there.Annotations[workload.AnnotationHelmRelease] != "" {
		return nil
	}
	return []string{kubectl(patchArgs("persistentvolumeclaims", keyOf(there), fmt.Sprintf(`{"metadata":{"labels":{"app.kubernetes.io/managed-by":"Helm"},"annotations":{%q:%q,%q:%q}}}`,
		workload.AnnotationHelmRelease, old.Annotations[workload.AnnotationHelmRelease], workload.AnnotationHelmNamespace, there.Namespace))...)}
}

package preflight

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/handover/internal/move/storage"
	"example.com/handover/internal/move/workload"
)

// checkVolumes finds the data that does not follow.
func checkVolumes(m *move) {
	ofStores := storesOnOwnVolumes(m)
	for _, w := range m.Workloads {
		splitClaims(m, w)
	}
	for _, use := range m.Claims {
		if m.Journal.VolumeOf(use.Name) != nil {
			continue
		}
		old, there := storage.Claim(m.view, m.From, use.Name), storage.Claim(m.view, m.To, use.Name)
		why, fix := m.whyStays(old, there)
		f := Finding{
			Severity: Blocker, Subject: plainKey(use.Kind, m.From, use.Name).Path(),
			Found:  fmt.Sprintf("%s %s/%s mounts PersistentVolumeClaim %s. %s", use.By.Kind, m.From, use.By.Name, use.Name, why),
			Breaks: "No volume follows, so the copy cannot start.", Fix: fix,
		}
		if there == nil {
			m.report(f)
			continue
		}
		ofStore := slices.Contains(ofStores, use.Name)
		f.Breaks = "No volume follows, and Handover copies no data. What is written to one claim is missing from the other, unless they share their storage."
		f.Fix += " Or make sure that both claims hold the same data, and accept this finding."
		if same := protectVolumes(m, &f, old, there); same && ofStore {
			f.Final, f.Breaks = true, "Their volumes are the same storage. Both copies of the store would run on it at once, and corrupt it."
			f.Fix = fix
		} else if same && len(f.Commands) > 0 {
			f.Final, f.Breaks = true, "Their volumes are the same storage, and are not both retained. Deleting one claim would wipe the data of both."
		}
		if f.Commands = append(f.Commands, adoptionByHelm(old, there)...); len(f.Commands) > 0 {
			f.Fix += " First run:"
		}
		m.report(f)
	}
}

// whyStays says why a claim's volume does not follow, and how to let it.
func (m *move) whyStays(old, there *corev1.PersistentVolumeClaim) (why, fix string) {
	switch {
	case there != nil:
		fix = "delete the claim in " + m.To + " once any volume that it has is set to Retain, and plan again."
		if m.Scope != Everything {
			fix = "roll back, " + fix
		}
		return "One of that name exists in " + m.To + ".", "To let the old volume follow, " + fix
	case m.Scope != Everything:
		return "It came after the move was approved.", "Take it out of the workload, or roll back and move again."
	case old == nil || old.Status.Phase != corev1.ClaimBound:
		return "It is not Bound.", "Plan again once it is, or once the workload does without it."
	}
	return "The move does not copy that workload.", "Remove what stands in its place in " + m.To + ", and plan again."
}

// splitClaims finds a StatefulSet that is copied, and some of whose data would stay behind. Once the move has begun, its
// steps judge each member's claim that is new.
func splitClaims(m *move, w podSet) {
	if !workload.KeepsData(w.Object) || !m.Journal.StopsFirst(w.Ref) || m.Scope != Everything {
		return
	}
	for _, name := range storage.ClaimsOf(m.view, w.Object) {
		if m.Journal.VolumeOf(name) != nil {
			continue
		}
		why, fix := m.whyStays(storage.Claim(m.view, m.From, name), storage.Claim(m.view, m.To, name))
		m.report(Finding{
			Severity: Blocker, Final: true, Subject: subject(w.Object),
			Found:  fmt.Sprintf("The volumes of %s must all follow, and that of claim %s does not. %s", named(w.Object), name, why),
			Breaks: "A member would start without its data.", Fix: fix,
		})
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
			f.Commands = append(f.Commands, retain(claim.Spec.VolumeName))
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

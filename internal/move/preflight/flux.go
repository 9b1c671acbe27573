package preflight

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
)

type fluxSpec struct{ Suspend bool }

// fluxOwners label what they apply with <group>/name and <group>/namespace.
var fluxOwners = []struct {
	group string
	kind  survey.Kind[*survey.Resource[fluxSpec]]
}{
	{"kustomize.toolkit.fluxcd.io", survey.Custom[fluxSpec]("kustomize.toolkit.fluxcd.io", "Kustomization")},
	{"helm.toolkit.fluxcd.io", survey.Custom[fluxSpec]("helm.toolkit.fluxcd.io", "HelmRelease")},
}

func checkFlux(m *move) {
	for _, object := range m.synced() {
		for _, flux := range fluxOwners {
			ref := &metav1.ObjectMeta{Namespace: object.GetLabels()[flux.group+"/namespace"], Name: object.GetLabels()[flux.group+"/name"]}
			if ref.Name == "" || flux.kind.Kind == "Kustomization" && isDisabled(object, flux.group+"/reconcile") {
				continue
			}
			f := Finding{
				Severity: Blocker, Subject: subject(flux.kind.Kind, ref),
				Found:  named(flux.kind.Kind, ref) + " reconciles the objects.",
				Breaks: syncBreaks,
				Fix:    "Suspend it until Git holds the moved objects." + orExport,
				// A parent Kustomization takes back what any other field manager sets.
				Commands: []string{kubectl(append(patchArgs(flux.kind.Resource(), ref, `{"spec":{"suspend":true}}`), "--field-manager", "flux-client-side-apply")...)},
			}
			switch owner, seen := flux.kind.Named(m.view, ref.Namespace, ref.Name); {
			case owner == nil:
				f.Found = fmt.Sprintf("The objects are labelled for %s, which cannot be seen from here, so no pause can be verified.", named(flux.kind.Kind, ref))
				f.Fix = "Suspend it where it runs, if it still does, and accept this finding." + orExport
				if seen {
					f.Commands = nil // It is not in this cluster.
				}
			case owner.Spec.Suspend:
				if flux.kind.Kind == "HelmRelease" && m.Scope == Everything && object.GetAnnotations()[workload.AnnotationHelmRelease] != "" {
					m.report(upgradeOnResume(m, ref))
				}
				continue
			}
			m.report(f)
		}
	}
}

func isDisabled(object metav1.Object, key string) bool {
	return object.GetAnnotations()[key] == "disabled" || object.GetLabels()[key] == "disabled"
}

// upgradeOnResume exists because the move edits the release's record, of which Flux keeps a digest.
func upgradeOnResume(m *move, release metav1.Object) Finding {
	return Finding{
		Severity: Warning, Subject: subject("HelmRelease", release),
		Found:  named("HelmRelease", release) + " is suspended, and will upgrade the old release when it is resumed.",
		Breaks: "The move edits the release's record, so Flux no longer knows it. The upgrade puts back the old Ingress and pods, even if Git has not changed.",
		Fix: fmt.Sprintf("Before you resume it, commit the move: point it at %s, or remove it. "+
			"Either uninstalls the old release, so first save any claim that the release holds or owns. After a rollback the upgrade is harmless.", m.To),
	}
}

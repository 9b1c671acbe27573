package preflight

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/workload"
)

type fluxSpec struct{ Suspend bool }

// fluxOwners label what they apply with <group>/name and <group>/namespace.
var fluxOwners = []survey.Kind[survey.Resource[fluxSpec]]{
	survey.Custom[fluxSpec]("kustomize.toolkit.fluxcd.io", "Kustomization"),
	survey.Custom[fluxSpec]("helm.toolkit.fluxcd.io", "HelmRelease"),
}

func checkFlux(m *move) {
	for _, object := range m.synced() {
		for _, flux := range fluxOwners {
			ref := plainKey(flux.Kind, object.GetLabels()[flux.Group+"/namespace"], object.GetLabels()[flux.Group+"/name"])
			if ref.Name == "" || flux.Kind == "Kustomization" && isDisabled(object, flux.Group+"/reconcile") {
				continue
			}
			f := Finding{
				Severity: Blocker, Subject: ref.Path(),
				Found:  ref.String() + " reconciles the objects.",
				Breaks: syncBreaks,
				Fix:    "Suspend it until Git holds the moved objects." + orExport,
				// A parent Kustomization takes back what any other field manager sets.
				Commands: []string{kubectl(append(patchArgs(flux.Resource(), ref, `{"spec":{"suspend":true}}`), "--field-manager", "flux-client-side-apply")...)},
			}
			switch owner, seen := flux.Named(m.view, ref.Namespace, ref.Name); {
			case owner == nil:
				f.Found = fmt.Sprintf("The objects are labelled for %s, which cannot be seen from here, so no pause can be verified.", ref)
				f.Fix = "Suspend it where it runs, if it still does, and accept this finding." + orExport
				if seen {
					f.Commands = nil // It is not in this cluster.
				}
			case owner.Spec.Suspend:
				if flux.Kind == "HelmRelease" && m.Scope == Everything && object.GetAnnotations()[workload.AnnotationHelmRelease] != "" {
					m.report(upgradeOnResume(m, owner))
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
func upgradeOnResume(m *move, release client.Object) Finding {
	return Finding{
		Severity: Warning, Subject: subject(release),
		Found:  named(release) + " is suspended, and will upgrade the old release when it is resumed.",
		Breaks: "The move edits the release's record, so Flux no longer knows it. The upgrade puts back the old Ingress and pods, even if Git has not changed.",
		Fix: fmt.Sprintf("Before you resume it, commit the move: point it at %s, or remove it. "+
			"Either uninstalls the old release, so first save any claim that the release holds or owns. After a rollback the upgrade is harmless.", m.To),
	}
}

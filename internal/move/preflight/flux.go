package preflight

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/helmrelease"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/survey"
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
				if flux.Kind == "HelmRelease" && m.Scope == Everything && m.Journal.ReleaseOf(object) != nil {
					m.report(upgradeOnResume(m, owner, m.Journal.ReleaseOf(object)))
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

// upgradeOnResume exists because Flux keeps a digest of the release's record, and takes over any object that it meets.
func upgradeOnResume(m *move, owner client.Object, release *journal.Release) Finding {
	f := Finding{
		Severity: Warning, Subject: subject(owner),
		Found:  named(owner) + " is suspended, and will upgrade the old release when it is resumed.",
		Breaks: "The move changes the release's record, so Flux no longer knows it. The upgrade puts back the old Ingress and pods, even if Git has not changed.",
		Fix:    "Before you resume it, take what has moved out of its chart or values. After a rollback the upgrade is harmless.",
	}
	if release.Whole {
		f.Fix = "Before you resume it, commit " + helmrelease.ForFlux(m.Journal, *release) + ". After a rollback the upgrade is harmless."
	}
	return f
}

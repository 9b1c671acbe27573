package journal

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Release is a Helm release that has a part in the move, with records that its user could read.
type Release struct {
	Name string `json:"name"`
	// Storage is the namespace of its records. Flux may keep them outside the release's own.
	Storage string `json:"storage"`
	// Whole is set if none of its Services and workloads stay.
	Whole bool `json:"whole,omitempty"`
	// Objects are what its manifest lists in the old namespace, and what it owns outside.
	Objects []Shared `json:"objects,omitempty"`
	// Vacated is set once the old records have begun to be hidden from Helm.
	Vacated bool `json:"vacated,omitempty"`
	// Listed are the objects that the move has added to the target's record. Joined is set if it had one before.
	Listed []Shared `json:"listed,omitempty"`
	Joined bool     `json:"joined,omitempty"`
	// Rights are its roles and bindings outside the old namespace, as they were when the target got them.
	Rights []*view.Object `json:"rights,omitempty"`
}

func (r Release) isInvalid() bool {
	return r.Storage == "" || slices.ContainsFunc(r.Rights, func(right *view.Object) bool {
		return right == nil || right.GroupVersionKind().Group != rbacv1.GroupName
	})
}

// ReleaseNamed returns nil for a release that the move lacks. Changing it changes the journal.
func (j *Journal) ReleaseNamed(name string) *Release {
	if at := slices.IndexFunc(j.Releases, func(release Release) bool { return release.Name == name }); at >= 0 {
		return &j.Releases[at]
	}
	return nil
}

// ReleaseOf returns the release that an object says it belongs to, on either side, or nil.
func (j *Journal) ReleaseOf(object metav1.Object) *Release {
	if namespace := workload.HelmNamespace(object); namespace != j.From && namespace != j.To {
		return nil
	}
	return j.ReleaseNamed(object.GetAnnotations()[workload.AnnotationHelmRelease])
}

// Vacates reports whether the move takes, or has taken, a release's records from the old side.
func (j *Journal) Vacates(release Release) bool {
	return release.Whole && !j.Exported && (j.Phase == Moving || release.Vacated)
}

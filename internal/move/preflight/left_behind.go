package preflight

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

func checkLeftBehind(m *move) {
	var releases []string
	for _, object := range m.servicesAndWorkloads() {
		releases = append(releases, releaseOf(object))
	}
	for _, release := range without(distinct(releases), []string{""}) {
		restOfRelease(m, release)
	}
}

func restOfRelease(m *move, release string) {
	// The check reference reports the kinds that cannot be listed.
	rest := slices.DeleteFunc(m.aside().rest(m.moving()), func(object *view.Object) bool {
		return releaseOf(object) != release || metav1.GetControllerOfNoCopy(object) != nil
	})
	var left []string
	for _, object := range m.lackingInTarget(rest) {
		left = append(left, object.GetKind()+"/"+object.GetName())
	}
	if len(left) == 0 {
		return
	}
	m.report(Finding{
		Severity: Warning,
		Found:    fmt.Sprintf("Release %s also holds %s.", release, text.Some(distinct(left))),
		Breaks:   fmt.Sprintf("These stay in %s, and go when the old release is uninstalled.", m.From),
		Fix:      fmt.Sprintf("Deploy the release to %s before uninstalling it here. After the move, status warns if an uninstall would lose data.", m.To),
	})
}

func releaseOf(object metav1.Object) string {
	return cmp.Or(object.GetAnnotations()[workload.AnnotationHelmRelease], object.GetLabels()["app.kubernetes.io/instance"])
}

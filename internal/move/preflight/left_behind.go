package preflight

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

func checkLeftBehind(m *move) {
	releases := m.releases()
	if releases.Len() == 0 {
		return
	}
	carriable := slices.DeleteFunc(slices.Clone(m.earlier), func(f Finding) bool { return f.Carry == "" })
	// The check reference reports the kinds that cannot be listed.
	rest := slices.DeleteFunc(m.unexplained(m.aside().rest(m.moving()), carriable), func(object *view.Object) bool {
		return !releases.Has(releaseOf(object)) || metav1.GetControllerOfNoCopy(object) != nil
	})
	left := map[string][]string{}
	for _, object := range m.lackingInTarget(rest) {
		left[releaseOf(object)] = append(left[releaseOf(object)], workload.RefOf(object).String())
	}
	for _, release := range slices.Sorted(maps.Keys(left)) {
		f := Finding{
			Severity: Warning,
			Found:    fmt.Sprintf("Release %s also holds %s.", release, text.Some(distinct(left[release]))),
			Breaks:   fmt.Sprintf("These stay in %s, and go when the old release is uninstalled.", m.From),
			Fix:      fmt.Sprintf("Deploy the release to %s before uninstalling it here. After the move, status warns if an uninstall would lose data.", m.To),
		}
		if known := m.Journal.ReleaseNamed(release); known != nil && m.Journal.Vacates(*known) {
			f.Breaks = fmt.Sprintf("These stay in %s until cleanup. Namespace %s gets its own from the release's next upgrade there.", m.From, m.To)
			f.Fix = "Upgrade it there after the move. If the new pods need one at once, copy it with --with KIND/NAME."
		}
		m.report(f)
	}
}

// releases names those that have a part in the move.
func (m *move) releases() sets.Set[string] {
	releases := sets.New[string]()
	for _, object := range m.servicesAndWorkloads() {
		releases.Insert(releaseOf(object))
	}
	return releases.Delete("")
}

func releaseOf(object metav1.Object) string {
	return cmp.Or(object.GetAnnotations()[workload.AnnotationHelmRelease], object.GetLabels()["app.kubernetes.io/instance"])
}

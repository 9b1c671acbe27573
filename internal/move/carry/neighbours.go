package carry

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// neighbours keeps the bare name of each Service that stays. No plan can tell which of them a program calls.
// A later move of that Service replaces its alias in one write.
func (t *translator) neighbours() {
	for _, source := range t.originals(view.KindOf[*corev1.Service](), t.from) {
		neighbour := view.Shared[*corev1.Service](source)
		there := t.View.Get(stage.ServiceKey(t.to, neighbour.Name))
		if t.Journal.Member(neighbour.Name) != nil || !workload.IsNeighbour(neighbour) || there != nil && !isCarried(t.State, there) {
			continue
		}
		alias := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: t.to, Name: neighbour.Name},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: t.FullName(t.from, neighbour.Name)},
		}
		t.add(translation{source: source, object: view.Unstructured(alias), bridging: true, does: "is an alias of " + view.Name(source)})
	}
}

// calls reports whether pods in the new namespace name a Service there.
func calls(s *stage.State, p pods, service string) bool {
	matcher := consumers.Matcher{Name: service, Namespace: s.Journal.To, ClusterDomain: s.Journal.ClusterDomain}
	return slices.ContainsFunc(consumers.PodFields(p.Annotations, &p.Spec), func(field consumers.Field) bool { return len(matcher.Find(field, s.Journal.To)) > 0 })
}

package carry

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// Neighbours is the word of --carry that makes aliases.
const Neighbours = "neighbours"

// asks is Asks for a run, in which --neighbour needs no --carry.
func asks(s *stage.State, name string) bool {
	return Asks(s.Carry, name) || name == Neighbours && len(s.Neighbours) > 0
}

// neighbours keeps the bare name of each Service that stays, or of those that the user names. No plan can tell which
// of them a program calls. A later move of that Service replaces its alias in one write.
func (t *translator) neighbours() {
	// A Service may have gone since an earlier run named it.
	unknown := sets.New(t.Neighbours...).Delete(t.Journal.LastMove().Neighbours...)
	for _, source := range t.originals(view.KindOf[*corev1.Service](), t.from) {
		neighbour := view.Shared[*corev1.Service](source)
		unknown.Delete(neighbour.Name)
		isNamed := slices.Contains(t.Neighbours, neighbour.Name)
		isWanted := isNamed || len(t.Neighbours) == 0 && workload.IsNeighbour(neighbour)
		key := stage.ServiceKey(t.to, neighbour.Name)
		if there := t.View.Get(key); t.Journal.Member(neighbour.Name) != nil || !isCarried(t.State, there) && (there != nil || !isWanted) {
			continue
		}
		if t.LeadsThrough(neighbour, t.to) {
			if isNamed {
				t.work.Obstruct("--neighbour %s: %s leads to %s, which would lead back to it. Create that Service again first.", neighbour.Name, view.Name(source), key)
			}
			continue
		}
		alias := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: t.to, Name: neighbour.Name},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: t.FullName(t.from, neighbour.Name)},
		}
		t.add(translation{source: source, object: view.Unstructured(alias), bridging: true, does: "is an alias of " + view.Name(source)})
	}
	for _, name := range sets.List(unknown) {
		hasArrived := len(validation.IsDNS1123Label(name)) == 0 && t.Service(t.to, name) != nil
		if !hasArrived {
			t.work.Obstruct("--neighbour %q: namespace %s has no Service of that name.", name, t.from)
		}
	}
}

// removeDeadAliases takes only those whose Service has gone. A caller of any other may have the name built in.
func removeDeadAliases(s *stage.State) (w stage.Work) {
	var staying []string
	for _, entry := range s.Journal.Carried {
		if entry.By != Neighbours || !isCarried(s, s.View.Get(entry.Key())) {
			continue
		}
		alias := s.Service(entry.Namespace, entry.Name)
		next, isInCluster := workload.NextHop(alias, s.Journal.ClusterDomain)
		if !isInCluster || !workload.IsAlias(alias) {
			continue
		}
		if target, seen := s.View.Aside().Look(stage.ServiceKey(next.Namespace, next.Name)); target == nil && seen {
			w.Edit(stage.Delete(entry.Key()).Saying("delete the alias %s, which leads nowhere", entry.Key()))
		} else {
			staying = append(staying, entry.Name)
		}
	}
	if len(staying) > 0 {
		w.Notef("These aliases stay in namespace %s, for as long as their Services exist: %s.", s.Journal.To, text.Some(staying))
	}
	return w
}

// calls reports whether pods in the new namespace name a Service there.
func calls(s *stage.State, p pods, service string) bool {
	matcher := consumers.Matcher{Name: service, Namespace: s.Journal.To, ClusterDomain: s.Journal.ClusterDomain}
	return slices.ContainsFunc(consumers.PodFields(p.Annotations, &p.Spec), func(field consumers.Field) bool { return len(matcher.Find(field, s.Journal.To)) > 0 })
}

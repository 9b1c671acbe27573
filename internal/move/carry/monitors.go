package carry

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

var monitoring = schema.GroupVersion{Group: "monitoring.coreos.com", Version: "v1"}

// MonitorSpec is what a ServiceMonitor or a PodMonitor selects.
type MonitorSpec struct {
	Selector          metav1.LabelSelector
	NamespaceSelector struct {
		Any        bool
		MatchNames []string
	}
}

// scraped holds the labels of what one kind of monitor selects.
type scraped struct {
	kind string
	// old and copied are those of the moving objects, and strangers those of the others in the new namespace.
	old, copied, strangers []map[string]string
}

// monitors has the new side scraped as the old is.
func (t *translator) monitors() {
	t.monitorsOf(t.scrapedServices())
	t.monitorsOf(t.scrapedPods())
}

func (t *translator) monitorsOf(targets scraped) {
	all, unscraped := t.allOriginals(monitoring.WithKind(targets.kind)), slices.Clone(targets.copied)
	for _, monitor := range all {
		if spec := tree.Decoded[MonitorSpec](monitor.Object["spec"]); spec.Watches(monitor.GetNamespace(), t.to) {
			unscraped = slices.DeleteFunc(unscraped, spec.selects)
		}
	}
	for _, source := range all {
		switch spec := tree.Decoded[MonitorSpec](source.Object["spec"]); {
		case !spec.Watches(source.GetNamespace(), t.from):
		case !slices.ContainsFunc(targets.old, spec.selects) || !slices.ContainsFunc(unscraped, spec.selects):
		case slices.ContainsFunc(targets.strangers, spec.selects):
			t.work.Notef("%s is not carried: in namespace %s it would also scrape what is not part of this move.", view.Name(source), t.to)
		default:
			t.monitor(source)
		}
	}
}

func (t *translator) monitor(source *view.Object) {
	copied := t.copyOf(source)
	tree.Set(copied.Object, nil, "spec", "namespaceSelector")
	if source.GetNamespace() == t.from {
		copies.PlaceNeeded(t.State, &t.work, keysUsed(source))
		for _, use := range workload.Needed(t.View, t.from, keysUsed(source)).Missing {
			if _, paired := journal.Entry(t.Journal.Copies, use.Ref); !paired && t.View.Get(use.In(t.to)) != nil {
				t.work.Obstruct("%s cannot be carried: it names %s, which only %s has, and would send it to the pods.", view.Name(source), use.Ref, t.to)
			}
		}
	} else { // It stays where its credentials are, and where Prometheus looks for it.
		copied.SetNamespace(source.GetNamespace())
		copied.SetName(beside(source, t.to).Name)
		copied.SetAnnotations(nil)
		tree.SetList(copied.Object, []string{t.to}, "spec", "namespaceSelector", "matchNames")
	}
	t.add(translation{source: source, object: copied, does: fmt.Sprintf("scrapes in %s what %s does in %s", t.to, view.Name(source), t.from)})
}

func (t *translator) scrapedServices() scraped {
	targets := scraped{kind: "ServiceMonitor"}
	for _, service := range t.old.In(workload.Address) {
		targets.old, targets.copied = append(targets.old, service.GetLabels()), append(targets.copied, t.copyOf(service).GetLabels())
	}
	for _, service := range view.List[*corev1.Service](t.View, t.to, nil) {
		if t.Journal.Member(service.Name) == nil && !workload.IsAlias(service) {
			targets.strangers = append(targets.strangers, service.Labels)
		}
	}
	return targets
}

func (t *translator) scrapedPods() scraped {
	targets := scraped{kind: "PodMonitor"}
	for _, mover := range t.movers {
		targets.old = append(targets.old, mover.Labels)
	}
	targets.copied = targets.old
	moved := movedWorkloads(t.State)
	for _, other := range podsIn(t.State, t.to) {
		if t.old.Get(other.Ref) == nil && !moved.Has(other.Ref) {
			targets.strangers = append(targets.strangers, other.Labels)
		}
	}
	return targets
}

// Watches reports whether a monitor that lives in home looks in a namespace.
func (m MonitorSpec) Watches(home, namespace string) bool {
	scope := m.NamespaceSelector
	return scope.Any || slices.Contains(scope.MatchNames, namespace) || len(scope.MatchNames) == 0 && home == namespace
}

func (m MonitorSpec) selects(labels map[string]string) bool {
	return workload.Matches(&m.Selector, labels)
}

// keysUsed finds a monitor's credentials and certificates. Each is a name and a key, and is a Secret's unless its field is configMap.
func keysUsed(monitor *view.Object) (uses []workload.Use) {
	tree.Each("spec", monitor.Object["spec"], func(field string, object tree.Node) {
		if name := tree.Text(object, "name"); name != "" && tree.Text(object, "key") != "" {
			kind := map[bool]string{true: workload.KindConfigMap, false: workload.KindSecret}[field == "configMap"]
			uses = append(uses, workload.Use{Ref: workload.Ref{Kind: kind, Name: name}, By: workload.RefOf(monitor)})
		}
	})
	return uses
}

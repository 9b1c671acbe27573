package carry

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// pods are those of one workload, or one Pod that no workload of a known kind accounts for.
type pods struct {
	workload.Ref
	*corev1.PodTemplateSpec
	// selector holds the labels that tell them from others, and that no release changes.
	selector map[string]string
	running  bool
	// movedBy is the move that created the workload, if any did.
	movedBy string
}

func podsOf(object *view.Object) pods {
	template := workload.TemplateOf(object)
	selector := tree.Labels(object.Object, "spec", "selector", "matchLabels")
	if len(selector) == 0 {
		selector = template.Labels
	}
	return pods{workload.RefOf(object), template, selector, workload.ScaleOf(object) > 0, object.GetAnnotations()[journal.AnnotationCreatedBy]}
}

func (p pods) account() string { return workload.AccountOf(&p.Spec) }

// podsIn leaves out the Pods that linger after the move has deleted their workload.
func podsIn(s *stage.State, namespace string) (all []pods) {
	accounted := movedWorkloads(s)
	for _, object := range workload.InRole(s.View, namespace, workload.Workload) {
		all, accounted = append(all, podsOf(object)), accounted.Insert(workload.RefOf(object))
	}
	for _, pod := range view.List[*corev1.Pod](s.View, namespace, nil) {
		if !workload.HasEnded(pod) && !accounted.Has(workload.OwnerOf(pod)) {
			all = append(all, pods{Ref: workload.RefOf(pod), PodTemplateSpec: &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, running: true})
		}
	}
	return all
}

// movedWorkloads names the move's workloads, on either side.
func movedWorkloads(s *stage.State) sets.Set[workload.Ref] {
	refs := sets.New[workload.Ref]()
	for _, entry := range s.Journal.Copies {
		refs.Insert(entry.Ref)
	}
	for _, entry := range s.Journal.Replaced {
		refs.Insert(entry.Ref)
	}
	maps.DeleteFunc(refs, func(ref workload.Ref, _ sets.Empty) bool { return !ref.Plays(workload.Workload) })
	return refs
}

// isSelectedBy takes nil to match all pods.
func (p pods) isSelectedBy(selector *metav1.LabelSelector) bool {
	return selector == nil || workload.Matches(selector, p.Labels)
}

func namesOf(all []pods) string {
	names := make([]string, len(all))
	for i, p := range all {
		names[i] = p.Ref.String()
	}
	return strings.Join(names, ", ")
}

// group is some of the moving pods, with a selector that matches no others.
type group struct {
	pods     []pods
	selector metav1.LabelSelector
}

// eachNarrowed returns, for each moving workload that a selector matches, one that matches that workload alone.
// The new namespace has other tenants, to whom no translation may apply.
func (t *translator) eachNarrowed(selector *metav1.LabelSelector) (groups []group) {
	for _, mover := range t.movers {
		if !mover.isSelectedBy(selector) {
			continue
		}
		narrow := cmp.Or(selector.DeepCopy(), &metav1.LabelSelector{})
		if len(mover.selector) == 0 {
			t.work.Obstruct("The pods of %s have no label, so no carried policy could tell them from others in namespace %s. Give them one.", mover.Ref, t.to)
		}
		narrow.MatchLabels = labels.Merge(narrow.MatchLabels, mover.selector)
		if at := slices.IndexFunc(groups, func(g group) bool { return maps.Equal(g.selector.MatchLabels, narrow.MatchLabels) }); at >= 0 {
			groups[at].pods = append(groups[at].pods, mover)
		} else {
			groups = append(groups, group{[]pods{mover}, *narrow})
		}
	}
	return groups
}

// narrowed is eachNarrowed, with one group for workloads that differ in the value of one label alone.
func (t *translator) narrowed(selector *metav1.LabelSelector) []group {
	groups := t.eachNarrowed(selector)
	if len(groups) < 2 {
		return groups
	}
	for _, key := range slices.Sorted(maps.Keys(groups[0].selector.MatchLabels)) {
		if joined, ok := joinBy(groups, key); ok {
			return []group{joined}
		}
	}
	return groups
}

func joinBy(groups []group, key string) (joined group, ok bool) {
	joined.selector = *groups[0].selector.DeepCopy()
	delete(joined.selector.MatchLabels, key)
	oneOf := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn}
	for _, g := range groups {
		others := maps.Clone(g.selector.MatchLabels)
		value, has := others[key]
		if delete(others, key); !has || !maps.Equal(others, joined.selector.MatchLabels) {
			return joined, false
		}
		joined.pods, oneOf.Values = append(joined.pods, g.pods...), append(oneOf.Values, value)
	}
	joined.selector.MatchExpressions = append(joined.selector.MatchExpressions, oneOf)
	return joined, true
}

// nameAmong tells apart the copies of one source.
func (g group) nameAmong(all []group, name string) string {
	if len(all) == 1 {
		return name
	}
	return suffixed(name, strings.ToLower(g.pods[0].Kind)+"-"+g.pods[0].Name)
}

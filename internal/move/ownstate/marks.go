package ownstate

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// marks are the signs by which a controller's Secrets and ConfigMaps are known.
type marks struct {
	// names are those that it goes by, and groups the custom API groups that its rules spell out.
	names, groups sets.Set[string]
	// selectors are given to it in settings, and named are the objects in a setting such as $(POD_NAMESPACE)/NAME.
	selectors []labels.Selector
	named     sets.Set[string]
}

var (
	// identifying are the labels whose value is an application's name.
	identifying = []string{"app", "k8s-app", "app.kubernetes.io/name", "app.kubernetes.io/part-of", labelInstance}
	selecting   = regexp.MustCompile(`(?i)(labels?|selectors?)$`)
)

func namesOf(workloads ...*view.Object) sets.Set[string] {
	names := sets.New[string]()
	for _, object := range workloads {
		names.Insert(object.GetName(), object.GetAnnotations()[workload.AnnotationHelmRelease])
		for _, key := range identifying {
			names.Insert(object.GetLabels()[key], workload.PodLabels(object)[key])
		}
	}
	return names.Delete("")
}

func marksOf(c Controller) marks {
	m := marks{names: namesOf(c.Object), groups: sets.New[string](), named: sets.New[string]()}
	for _, rule := range slices.Concat(c.local, c.global) {
		m.groups.Insert(slices.DeleteFunc(slices.Clone(rule.APIGroups), scheme.Scheme.IsGroupRegistered)...)
	}
	for _, container := range c.pod().Containers {
		// So Grafana's sidecar is told to look in every namespace, which it does from any.
		isGlobal := slices.Contains(container.Env, corev1.EnvVar{Name: "NAMESPACE", Value: "ALL"})
		for _, s := range Settings(&container) {
			if _, name, isPath := strings.Cut(s.Value, ")/"); isPath {
				m.named.Insert(name)
			} else if selector, err := labels.Parse(s.Value); err == nil && !isGlobal && selecting.MatchString(s.Name) && !selector.Matches(labels.Set{}) {
				m.selectors = append(m.selectors, selector)
			}
		}
	}
	return m
}

func (m marks) selects(object *view.Object) bool {
	return slices.ContainsFunc(m.selectors, func(selector labels.Selector) bool { return selector.Matches(labels.Set(object.GetLabels())) })
}

// hasOwnLabel holds for a label in the controller's own domain, such as argocd.argoproj.io/secret-type. Those by which
// it tracks what it has deployed do not count.
func (m marks) hasOwnLabel(object *view.Object) bool {
	for key := range workload.CleanMeta(object, "").Labels {
		domain, _, hasDomain := strings.Cut(key, "/")
		if first, parent, _ := strings.Cut(domain, "."); hasDomain && (m.groups.HasAny(domain, parent) || first != "app" && m.names.Has(first)) {
			return true
		}
	}
	return false
}

// isAlike holds for an object that is labelled as the controller's application, or that it may have made under its own name.
func (m marks) isAlike(object *view.Object, mayMake bool) bool {
	marked := object.GetLabels()
	for _, key := range append(slices.Clip(identifying), "app.kubernetes.io/managed-by") {
		if m.names.Has(marked[key]) {
			return true
		}
	}
	return m.names.Has(object.GetAnnotations()[workload.AnnotationHelmRelease]) || mayMake && slices.ContainsFunc(m.names.UnsortedList(), func(name string) bool {
		return strings.HasPrefix(object.GetName()+"-", name+"-")
	})
}

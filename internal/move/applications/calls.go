package applications

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Calls returns the other Services of its namespace that a set's pods are told of. The value is true for one that they
// know by its bare name.
func Calls(v *view.View, set *workload.Set, clusterDomain string) map[string]bool {
	matchers := view.Once(v, "matchers of "+set.Namespace+"."+clusterDomain, func() consumers.Matchers {
		services := slices.DeleteFunc(view.List[*corev1.Service](v, set.Namespace, nil), func(service *corev1.Service) bool { return !workload.IsNeighbour(service) })
		return consumers.Query{Services: services, ClusterDomain: clusterDomain}.Matchers(v)
	})
	called := map[string]bool{}
	var fields []consumers.Field
	for _, object := range set.Objects() {
		fields = append(fields, fieldsOf(object)...)
	}
	for _, service := range view.List[*corev1.Service](v, set.Namespace, nil) {
		if len(consumers.CallingPodsOf(service, fields)) > 0 {
			called[service.Name] = false // No alias would help.
		}
	}
	for _, field := range fields {
		for name, match := range matchers.Find(field, set.Namespace) {
			called[name] = called[name] || match.Spelling == consumers.Bare
		}
	}
	maps.DeleteFunc(called, func(name string, _ bool) bool {
		return set.Get(workload.Ref{Kind: workload.KindService, Name: name}) != nil
	})
	return called
}

func fieldsOf(object *view.Object) []consumers.Field {
	switch ref := workload.RefOf(object); {
	case ref.Plays(workload.Workload):
		template := view.Decoded(object, workload.TemplateOf)
		return consumers.PodFields(template.Annotations, &template.Spec)
	case ref.Kind == workload.KindConfigMap:
		return consumers.ConfigMapFields(view.Shared[*corev1.ConfigMap](object))
	case ref.Kind == workload.KindSecret:
		return consumers.SecretFields(view.Shared[*corev1.Secret](object))
	}
	return nil
}

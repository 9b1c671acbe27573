package preflight

import (
	"fmt"

	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkServiceVariables finds who may read the variables that the kubelet sets for a Service with a ClusterIP.
func checkServiceVariables(m *move) {
	if m.Forward != Alias || len(m.Services) == 0 {
		return
	}
	var linked []string
	certain, matchers := map[string][]string{}, m.query().Matchers(m.view)
	for _, pod := range m.podsIn(m.From) {
		if m.Get(workload.OwnerOf(pod)) != nil || !ptr.Deref(pod.Spec.EnableServiceLinks, true) {
			continue
		}
		linked = append(linked, pod.Name)
		for _, field := range consumers.PodFields(nil, &pod.Spec) {
			for service, match := range matchers.Find(field, m.From) {
				if match.Spelling == consumers.Variable {
					certain[service] = append(certain[service], pod.Name)
				}
			}
		}
	}
	if len(linked) == 0 {
		return
	}
	for _, one := range m.eachService() {
		lostVariables(one, linked, certain[one.name])
	}
}

func lostVariables(m *move, linked, certain []string) {
	found := fmt.Sprintf("These pods in %s get %s_SERVICE_HOST and could depend on it: %s.", m.From, consumers.VariablePrefix(m.name), text.Some(linked))
	if len(certain) > 0 {
		found += fmt.Sprintf(" It is named in the spec of %s.", text.Some(distinct(certain)))
	}
	m.report(Finding{
		Severity: Warning,
		Found:    found,
		Breaks:   "An alias gets no such variables, so they are gone when a pod restarts.",
		Fix:      fmt.Sprintf("Have them call %s and set enableServiceLinks: false, or use --forward bridge.", m.host(m.To)),
	})
}

package preflight

import (
	"fmt"

	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/text"
)

// checkServiceVariables finds who names the variables that the kubelet sets for a Service with a ClusterIP.
func checkServiceVariables(m *move) {
	if m.Forward != Alias || len(m.Services) == 0 {
		return
	}
	naming, matchers := map[string][]string{}, m.query().Matchers(m.view)
	for _, pod := range m.podsIn(m.From) {
		if m.Get(workload.OwnerOf(pod)) != nil || !ptr.Deref(pod.Spec.EnableServiceLinks, true) {
			continue
		}
		for _, field := range consumers.PodFields(nil, &pod.Spec) {
			for service, match := range matchers.Find(field, m.From) {
				if match.Spelling == consumers.Variable {
					naming[service] = append(naming[service], pod.Name)
				}
			}
		}
	}
	for _, one := range m.eachService() {
		if pods := distinct(naming[one.name]); len(pods) > 0 {
			one.report(Finding{
				Severity: Warning,
				Found:    fmt.Sprintf("These pods in %s name %s_SERVICE_HOST or its like: %s.", m.From, consumers.VariablePrefix(one.name), text.Some(pods)),
				Breaks:   "An alias gets no such variables, so they are gone when a pod restarts.",
				Fix:      fmt.Sprintf("Have them call %s, or use --forward bridge.", one.host(m.To)),
			})
		}
	}
}

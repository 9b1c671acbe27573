package preflight

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/text"
)

// checkIstioRouting finds configuration written for the old host. Since 1.21, Istio takes an
// ExternalName Service for another name of its target, and applies the target's rules.
func checkIstioRouting(m *move) {
	if len(m.Services) == 0 {
		return
	}
	matchers := m.query().Matchers(m.view)
	for _, kind := range []survey.Kind[istio.Object]{istio.VirtualServices, istio.DestinationRules, istio.ServiceEntries, istio.AuthorizationPolicies} {
		mayName := map[string][]*view.Object{}
		for _, object := range survey.Objects(m.view, kind) {
			for _, service := range matchers.Candidates(consumers.MeshFields(object)...) {
				mayName[service] = append(mayName[service], object)
			}
		}
		for _, one := range m.eachService() {
			rulesForOldHost(one, mayName[one.name])
		}
	}
}

// rulesForOldHost looks at one Service, and at objects of one kind.
func rulesForOldHost(m *move, objects []*view.Object) {
	old := m.matcher(m.From)
	old.Addresses = without(m.Service.Spec.ClusterIPs, []string{corev1.ClusterIPNone})
	moved := m.matcher(m.To)
	// A counterpart is the same object, or one in the target, that has the new host in the same field.
	var inTarget []string
	for _, object := range objects {
		if object.GetNamespace() == m.To {
			inTarget = append(inTarget, fieldsNaming(moved, object)...)
		}
	}
	for _, object := range objects {
		fields := without(fieldsNaming(old, object), slices.Concat(inTarget, fieldsNaming(moved, object)))
		if len(fields) == 0 {
			continue
		}
		f := Finding{
			Severity: m.unlessBridged(), Subject: subject(object),
			Found:  fmt.Sprintf("%s names the old host in %s.", named(object), text.Some(fields)),
			Breaks: "Istio treats an alias as the new host, so rules for the old one, such as subsets, retries and TLS, stop applying.",
			Fix:    fmt.Sprintf("Create its counterpart in %s for %s.", m.To, m.host(m.To)),
		}
		if m.Forward == Bridge || object.GetKind() == istio.AuthorizationPolicies.Kind {
			f.Severity, f.Breaks = Warning, "It does not apply to callers that change to the new name."
		}
		if action := tree.Text(object.Object, "spec", "action"); action == "DENY" || action == "CUSTOM" {
			f.Severity, f.Breaks = Blocker, "Callers get past it by using the new name."
		}
		if object.GetNamespace() != m.From {
			f.Fix = fmt.Sprintf("Have its owner write the same for %s.", m.host(m.To))
		}
		m.report(f)
	}
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

func fieldsNaming(matcher consumers.Matcher, object *view.Object) []string {
	var paths []string
	for _, field := range consumers.MeshFields(object) {
		if len(matcher.Find(field, object.GetNamespace())) > 0 {
			paths = append(paths, listIndex.ReplaceAllString(field.Path, ""))
		}
	}
	return distinct(paths)
}

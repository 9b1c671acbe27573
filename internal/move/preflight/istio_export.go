package preflight

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

type exportedSpec struct {
	ExportTo []string
	Hosts    []string
	Host     string
}

type exported = *survey.Resource[exportedSpec]

const annotationExportTo = "networking.istio.io/exportTo"

// checkIstioExports finds what exportTo shows to the old namespace and hides from the new.
func checkIstioExports(m *move) {
	var moving []string
	for _, name := range m.names {
		moving = append(moving, name, policy.ServiceHost(name, m.From, m.ClusterDomain))
	}
	for _, kind := range []survey.Kind[*survey.Resource[json.RawMessage]]{survey.ServiceEntries, survey.DestinationRules, survey.VirtualServices} {
		objects := survey.WithSpec[exportedSpec](kind).All(m.view)
		var visible []string
		for _, object := range objects {
			if isExported(object.Spec.ExportTo, object.Namespace, m.To) {
				visible = append(visible, hostsOf(object)...)
			}
		}
		for _, object := range objects {
			lost := without(without(hostsOf(object), moving), visible)
			if len(lost) > 0 && isExported(object.Spec.ExportTo, object.Namespace, m.From) {
				m.report(hiddenFromTarget(m, kind.Kind, object, text.Some(lost)))
			}
		}
	}
	for _, service := range survey.Services.All(m.view) {
		exportTo := strings.FieldsFunc(service.Annotations[annotationExportTo], isListSeparator)
		switch itself := service.Namespace == m.From && m.moves(service.Name); {
		case !isExported(exportTo, service.Namespace, m.From):
		case itself && !isExported(exportTo, m.To, m.From):
			m.report(Finding{
				Severity: m.unlessBridged(), Subject: subject("Service", service),
				Found:  named("Service", service) + " is exported to its own namespace only.",
				Breaks: fmt.Sprintf("Its copy is hidden from the callers in %s.", m.From),
				Fix:    fmt.Sprintf("Add %s to its annotation %s.", m.From, annotationExportTo),
			})
		case !itself && !isExported(exportTo, service.Namespace, m.To):
			m.report(hiddenFromTarget(m, "Service", service, service.Name))
		}
	}
}

func hiddenFromTarget(m *move, kind string, object metav1.Object, hosts string) Finding {
	return Finding{
		Severity: Warning, Subject: subject(kind, object),
		Found:  fmt.Sprintf("%s, for %s, is exported to %s and not to %s.", named(kind, object), hosts, m.From, m.To),
		Breaks: "If the pods call that, they do so without it: blocked, or without its routing and TLS.",
		Fix:    fmt.Sprintf("Add %s to its exportTo.", m.To),
	}
}

func hostsOf(object exported) []string {
	return without(append([]string{object.Spec.Host}, object.Spec.Hosts...), []string{""})
}

func isExported(exportTo []string, from, to string) bool {
	return len(exportTo) == 0 || slices.ContainsFunc(exportTo, func(namespace string) bool {
		return namespace == "*" || namespace == to || namespace == "." && from == to
	})
}

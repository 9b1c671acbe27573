package preflight

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

const annotationExportTo = "networking.istio.io/exportTo"

// checkIstioExports finds what exportTo shows to the old namespace and hides from the new.
func checkIstioExports(m *move) {
	hiddenHosts(m, istio.ServiceEntries.All(m.view))
	hiddenHosts(m, istio.DestinationRules.All(m.view))
	hiddenHosts(m, istio.VirtualServices.All(m.view))
	for _, service := range survey.All[*corev1.Service](m.view) {
		exportTo := strings.FieldsFunc(service.Annotations[annotationExportTo], func(r rune) bool { return r == ',' || r == ' ' })
		switch itself := service.Namespace == m.From && m.moves(service.Name); {
		case !isExported(exportTo, service.Namespace, m.From):
		case itself && !isExported(exportTo, m.To, m.From):
			m.report(Finding{
				Severity: m.unlessBridged(), Subject: subject(service),
				Found:  named(service) + " is exported to its own namespace only.",
				Breaks: fmt.Sprintf("Its copy is hidden from the callers in %s.", m.From),
				Fix:    fmt.Sprintf("Add %s to its annotation %s.", m.From, annotationExportTo),
			})
		case !itself && !isExported(exportTo, service.Namespace, m.To):
			hiddenFromTarget(m, service, service.Name)
		}
	}
}

// hiddenHosts looks at the objects of one kind. A host is not lost if it moves, or if another of them shows it.
func hiddenHosts(m *move, objects []*istio.Object) {
	kept := sets.New(m.names...)
	for _, name := range m.names {
		kept.Insert(policy.ServiceHost(name, m.From, m.ClusterDomain))
	}
	for _, object := range objects {
		if isExported(object.Spec.ExportTo, object.Namespace, m.To) {
			kept.Insert(hostsOf(object)...)
		}
	}
	for _, object := range objects {
		if lost := slices.DeleteFunc(hostsOf(object), kept.Has); len(lost) > 0 && isExported(object.Spec.ExportTo, object.Namespace, m.From) {
			hiddenFromTarget(m, object, text.Some(lost))
		}
	}
}

func hiddenFromTarget(m *move, object client.Object, hosts string) {
	m.report(Finding{
		Severity: Warning, Subject: subject(object),
		Found:  fmt.Sprintf("%s, for %s, is exported to %s and not to %s.", named(object), hosts, m.From, m.To),
		Breaks: "If the pods call that, they do so without it: blocked, or without its routing and TLS.",
		Fix:    fmt.Sprintf("Add %s to its exportTo.", m.To),
	})
}

func hostsOf(object *istio.Object) []string {
	return without(append([]string{object.Spec.Host}, object.Spec.Hosts...), []string{""})
}

func isExported(exportTo []string, from, to string) bool {
	return len(exportTo) == 0 || slices.ContainsFunc(exportTo, func(namespace string) bool {
		return namespace == "*" || namespace == to || namespace == "." && from == to
	})
}

package preflight

import (
	"fmt"
	"regexp"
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
	hiddenHosts(m, slices.DeleteFunc(istio.DestinationRules.All(m.view), func(rule *istio.Object) bool { return rule.Namespace == m.From && encrypts(rule) }))
	lostClientTLS(m)
	hiddenHosts(m, istio.VirtualServices.All(m.view))
	for _, service := range survey.All[*corev1.Service](m.view) {
		exportTo := strings.FieldsFunc(service.Annotations[annotationExportTo], func(r rune) bool { return r == ',' || r == ' ' })
		switch itself := service.Namespace == m.From && m.moves(service.Name); {
		case !istio.IsExported(exportTo, service.Namespace, m.From):
		case itself && !istio.IsExported(exportTo, m.To, m.From):
			m.report(Finding{
				Severity: m.unlessBridged(), Subject: subject(service),
				Found:  named(service) + " is exported to its own namespace only.",
				Breaks: fmt.Sprintf("Its copy is hidden from the callers in %s.", m.From),
				Fix:    fmt.Sprintf("Add %s to its annotation %s.", m.From, annotationExportTo),
			})
		case !itself && !istio.IsExported(exportTo, service.Namespace, m.To):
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
		if istio.IsExported(object.Spec.ExportTo, object.Namespace, m.To) {
			kept.Insert(hostsOf(object)...)
		}
	}
	for _, object := range objects {
		if lost := slices.DeleteFunc(hostsOf(object), kept.Has); len(lost) > 0 && istio.IsExported(object.Spec.ExportTo, object.Namespace, m.From) {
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

var tlsMode = regexp.MustCompile(`"mode":"(SIMPLE|MUTUAL|ISTIO_MUTUAL)"`)

func encrypts(rule *istio.Object) bool { return tlsMode.Match(rule.Spec.TrafficPolicy) }

// lostClientTLS finds the rules by which the old pods encrypt their calls, and the new would not. Istio looks for one
// in the caller's namespace, then in the host's, and then in the mesh's root.
func lostClientTLS(m *move) {
	definesHost := func(namespace, host string) bool {
		return slices.ContainsFunc(istio.ServiceEntries.In(m.view, namespace), func(entry *istio.Object) bool {
			return istio.IsExported(entry.Spec.ExportTo, namespace, m.To) && slices.Contains(entry.Spec.Hosts, host)
		})
	}
	for _, rule := range istio.DestinationRules.In(m.view, m.From) {
		host := rule.Spec.Host
		name, rest, _ := strings.Cut(host, ".")
		isService := name != "*" && (rest == "" || strings.HasPrefix(rest, m.From+".svc"))
		isFound := (isService || definesHost(m.From, host) && !definesHost(m.To, host)) && istio.IsExported(rule.Spec.ExportTo, m.From, m.To)
		if encrypts(rule) && !isFound && (!isService || !m.moves(name)) && !slices.ContainsFunc(istio.DestinationRules.In(m.view, m.To), func(other *istio.Object) bool {
			return encrypts(other) && (other.Spec.Host == host || isService && other.Spec.Host == policy.ServiceHost(name, m.From, m.ClusterDomain))
		}) {
			m.report(Finding{
				Severity: Blocker, Subject: subject(rule),
				Found:  fmt.Sprintf("%s encrypts calls to %s from %s, and not from %s.", named(rule), host, m.From, m.To),
				Breaks: "If the pods call that, they do so in plain text.",
				Fix:    fmt.Sprintf("Create it in %s. --carry mesh does, for a ServiceEntry that it carries.", m.To),
			})
		}
	}
}

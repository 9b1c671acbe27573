package preflight

import (
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/shared/text"
)

// checkIstioSidecars finds proxies that would not be told of the new host, and hosts that the new pods would not be told of.
func checkIstioSidecars(m *move) {
	all := istio.Sidecars.All(m.view)
	wide, own := namespaceDefault(all, m.From), narrowest(m, all, m.From)
	for _, s := range all {
		namespace := s.Namespace
		if s == wide {
			namespace = m.From // In the mesh's default, "." is each workload's own namespace.
		}
		hosts := egressHosts(s, namespace)
		onlyMoving := s.Namespace == m.From && len(s.Spec.PodLabels()) > 0 && s == own
		if m.name != "" && !onlyMoving && imports(hosts, m.From+"/"+m.host(m.From)) && !imports(hosts, m.To+"/"+m.host(m.To)) {
			m.report(Finding{
				Severity: m.unlessBridged(), Subject: subject(s),
				Found:  named(s) + " imports the old host and not the new.",
				Breaks: "Its workloads' proxies do not know the new Service, so calls to it are blocked or leave without mutual TLS.",
				Fix:    fmt.Sprintf("Add %s/%s to its egress hosts.", m.To, m.host(m.To)),
			})
		}
	}

	next := narrowest(m, all, m.To)
	after := egressHosts(next, m.To)
	lost := slices.DeleteFunc(egressHosts(own, m.From), func(host string) bool { return imports(after, host) })
	if len(lost) > 0 {
		m.report(Finding{
			Severity: Warning, Subject: subject(next),
			Found:  fmt.Sprintf("Under %s, the new pods would not import %s, as the old do.", named(next), text.Some(lost)),
			Breaks: "Their calls to hosts that are left out are blocked or leave without mutual TLS.",
			Fix:    fmt.Sprintf("Create a Sidecar in %s that selects the pods and imports the hosts that they call.", m.To),
		})
	}
}

// egressHosts returns what a Sidecar, or the lack of one, imports for a workload in namespace, as namespace/host.
func egressHosts(s *istio.Object, namespace string) []string {
	if s == nil || len(s.Spec.Egress) == 0 {
		return []string{"*/*"}
	}
	var hosts []string
	for _, listener := range s.Spec.Egress {
		for _, host := range listener.Hosts {
			if name, own := strings.CutPrefix(host, "./"); own {
				host = namespace + "/" + name
			}
			if !strings.HasPrefix(host, "~") {
				hosts = append(hosts, host)
			}
		}
	}
	return distinct(hosts)
}

func imports(hosts []string, wanted string) bool {
	wantedNamespace, wantedName, _ := strings.Cut(wanted, "/")
	return slices.ContainsFunc(hosts, func(host string) bool {
		namespace, name, _ := strings.Cut(host, "/")
		return istio.Matches(namespace, wantedNamespace) && istio.Matches(name, wantedName)
	})
}

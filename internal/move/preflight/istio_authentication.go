package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/handover/internal/move/istio"
)

func checkIstioAuthentication(m *move) {
	changedMutualTLS(m)
	lostIssuers(m)
}

func changedMutualTLS(m *move) {
	all := istio.PeerAuthentications.All(m.view)
	before, was := mutualTLSMode(m, all, m.From)
	after, is := mutualTLSMode(m, all, m.To)
	if before == after {
		return
	}
	cause := was
	if was == nil || was.Namespace != m.From && is != nil {
		cause = is
	}
	m.report(Finding{
		Severity: Blocker, Subject: subject(cause),
		Found:  fmt.Sprintf("Mutual TLS is %s for the pods in %s and %s in %s, through %s.", before, m.From, after, m.To, named(cause)),
		Breaks: "A stricter mode refuses callers outside the mesh, and a looser one lets them in.",
		Fix:    fmt.Sprintf("Create a PeerAuthentication in %s that selects the pods and gives them today's mode.", m.To),
	})
}

// mutualTLSMode describes the mode in force for the pods in a namespace, and returns the narrowest policy that bears on it.
func mutualTLSMode(m *move, all []*istio.Object, namespace string) (string, *istio.Object) {
	isSet := func(mode string) bool { return mode != "" && mode != "UNSET" }
	p := narrowest(m, all, namespace)
	mode := "PERMISSIVE"
	for _, level := range []*istio.Object{namespaceDefault(all, istioRoot), namespaceDefault(all, namespace), p} {
		if level != nil && isSet(level.Spec.MTLS.Mode) {
			mode = level.Spec.MTLS.Mode
		}
	}
	description := []string{mode}
	if p != nil {
		for _, port := range slices.Sorted(maps.Keys(p.Spec.PortLevelMTLS)) {
			if other := p.Spec.PortLevelMTLS[port]; isSet(other.Mode) && other.Mode != mode {
				description = append(description, fmt.Sprintf("(port %s %s)", port, other.Mode))
			}
		}
	}
	return strings.Join(description, " "), p
}

func lostIssuers(m *move) {
	var there []struct{ Issuer string }
	for _, p := range istio.RequestAuthentications.In(m.view, m.To) {
		if m.inScope(p) {
			there = append(there, p.Spec.JWTRules...)
		}
	}
	for _, p := range istio.RequestAuthentications.In(m.view, m.From) {
		if m.inScope(p) && !includesAll(there, p.Spec.JWTRules) {
			m.report(Finding{
				Severity: Blocker, Subject: subject(p),
				Found:  fmt.Sprintf("%s verifies tokens for the pods, and %s lacks its issuers.", named(p), m.To),
				Breaks: "Tokens reach the new pods unverified, and policies that ask for one deny every request.",
				Fix:    fmt.Sprintf("Create it in %s.", m.To),
			})
		}
	}
}

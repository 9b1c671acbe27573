package preflight

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/handover/internal/move/istio"
)

func checkIstioAuthentication(m *move) {
	for _, one := range m.eachWorkload() {
		changedMutualTLS(one)
		changedIssuers(one)
	}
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

func changedIssuers(m *move) {
	before, after := m.applying(istio.RequestAuthentications, m.From), m.applying(istio.RequestAuthentications, m.To)
	for _, p := range withOwnIssuers(before, after) {
		m.report(Finding{
			Severity: Blocker, Subject: subject(p),
			Found:  fmt.Sprintf("%s verifies tokens for the pods, and %s lacks its issuers.", named(p), m.To),
			Breaks: "Tokens reach the new pods unverified, and policies that ask for one deny every request.",
			Fix:    fmt.Sprintf("Create it in %s.", m.To),
		})
	}
	for _, p := range withOwnIssuers(after, before) {
		m.report(Finding{
			Severity: Blocker, Subject: subject(p),
			Found:  fmt.Sprintf("%s would accept tokens for the pods that %s does not.", named(p), m.From),
			Breaks: "A policy that asks for a token lets in their holders too.", Fix: narrowThere,
		})
	}
}

// withOwnIssuers returns the policies that have a rule which the others lack.
func withOwnIssuers(policies, others []*istio.Object) []*istio.Object {
	var theirs []json.RawMessage
	for _, p := range others {
		theirs = append(theirs, p.Spec.JWTRules...)
	}
	return slices.DeleteFunc(slices.Clone(policies), func(p *istio.Object) bool { return includesAll(theirs, p.Spec.JWTRules) })
}

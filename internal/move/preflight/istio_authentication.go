package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/handover/internal/move/survey"
)

type peerAuthenticationSpec struct {
	istioScope
	MTLS          mutualTLS
	PortLevelMTLS map[string]mutualTLS
}

type mutualTLS struct{ Mode string }

type requestAuthenticationSpec struct {
	istioScope
	JWTRules []struct{ Issuer string }
}

var (
	peerAuthentications    = survey.WithSpec[peerAuthenticationSpec](survey.PeerAuthentications)
	requestAuthentications = survey.WithSpec[requestAuthenticationSpec](survey.RequestAuthentications)
)

func checkIstioAuthentication(m *move) {
	changedMutualTLS(m, peerAuthentications.All(m.view))
	lostIssuers(m)
}

func changedMutualTLS(m *move, all []*survey.Resource[peerAuthenticationSpec]) {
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
		Severity: Blocker, Subject: subject("PeerAuthentication", cause),
		Found:  fmt.Sprintf("Mutual TLS is %s for the pods in %s and %s in %s, through %s.", before, m.From, after, m.To, named("PeerAuthentication", cause)),
		Breaks: "A stricter mode refuses callers outside the mesh, and a looser one lets them in.",
		Fix:    fmt.Sprintf("Create a PeerAuthentication in %s that selects the pods and gives them today's mode.", m.To),
	})
}

// mutualTLSMode describes the mode in force for the pods in a namespace, and returns the narrowest policy that bears on it.
func mutualTLSMode(m *move, all []*survey.Resource[peerAuthenticationSpec], namespace string) (string, *survey.Resource[peerAuthenticationSpec]) {
	selector := func(s peerAuthenticationSpec) map[string]string { return s.Selector.MatchLabels }
	isSet := func(t mutualTLS) bool { return t.Mode != "" && t.Mode != "UNSET" }
	p := narrowest(m, all, namespace, selector)
	mode := "PERMISSIVE"
	for _, level := range []*survey.Resource[peerAuthenticationSpec]{namespaceDefault(all, istioRoot, selector), namespaceDefault(all, namespace, selector), p} {
		if level != nil && isSet(level.Spec.MTLS) {
			mode = level.Spec.MTLS.Mode
		}
	}
	description := []string{mode}
	if p != nil {
		for _, port := range slices.Sorted(maps.Keys(p.Spec.PortLevelMTLS)) {
			if other := p.Spec.PortLevelMTLS[port]; isSet(other) && other.Mode != mode {
				description = append(description, fmt.Sprintf("(port %s %s)", port, other.Mode))
			}
		}
	}
	return strings.Join(description, " "), p
}

func lostIssuers(m *move) {
	var there []struct{ Issuer string }
	for _, p := range requestAuthentications.In(m.view, m.To) {
		if m.inScope(p.Spec.istioScope) {
			there = append(there, p.Spec.JWTRules...)
		}
	}
	for _, p := range requestAuthentications.In(m.view, m.From) {
		if m.inScope(p.Spec.istioScope) && !includesAll(there, p.Spec.JWTRules) {
			m.report(Finding{
				Severity: Blocker, Subject: subject("RequestAuthentication", p),
				Found:  fmt.Sprintf("%s verifies tokens for the pods, and %s lacks its issuers.", named("RequestAuthentication", p), m.To),
				Breaks: "Tokens reach the new pods unverified, and policies that ask for one deny every request.",
				Fix:    fmt.Sprintf("Create it in %s.", m.To),
			})
		}
	}
}

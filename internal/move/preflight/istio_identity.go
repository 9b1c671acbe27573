package preflight

import (
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
)

// checkIstioIdentity finds callers that pin the server's SPIFFE identity, which holds its namespace.
func checkIstioIdentity(m *move) {
	accounts := m.accounts()
	for _, object := range survey.Objects(m.view, istio.DestinationRules, istio.ServiceEntries) {
		pinned := subjectAltNames(object)
		for _, account := range accounts {
			for _, identity := range pinned {
				trustDomain, isOld := strings.CutSuffix(identity, istio.SpiffePath(m.From, account))
				if moved := trustDomain + istio.SpiffePath(m.To, account); isOld && !slices.Contains(pinned, moved) {
					m.report(Finding{
						Severity: Blocker, Subject: subject(object),
						Found:  fmt.Sprintf("%s expects the server to be %s.", named(object), identity),
						Breaks: "The new pods present another identity, and the TLS handshake fails.",
						Fix:    fmt.Sprintf("Add %s to subjectAltNames.", moved),
					})
				}
			}
		}
	}
}

func subjectAltNames(object *view.Object) (names []string) {
	for _, field := range consumers.MeshFields(object) {
		if field.Key == "subjectAltNames" {
			names = append(names, field.Value)
		}
	}
	return names
}

package preflight

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/survey"
)

// checkIstioIdentity finds callers that pin the server's SPIFFE identity, which holds its namespace.
func checkIstioIdentity(m *move) {
	for _, kind := range []survey.Kind[*survey.Resource[json.RawMessage]]{survey.DestinationRules, survey.ServiceEntries} {
		for _, object := range kind.All(m.view) {
			pinned := subjectAltNames(object.Spec)
			for _, account := range m.accounts() {
				for _, identity := range pinned {
					trustDomain, isOld := strings.CutSuffix(identity, istio.SpiffePath(m.From, account))
					if moved := trustDomain + istio.SpiffePath(m.To, account); isOld && !slices.Contains(pinned, moved) {
						m.report(Finding{
							Severity: Blocker, Subject: subject(kind.Kind, object),
							Found:  fmt.Sprintf("%s expects the server to be %s.", named(kind.Kind, object), identity),
							Breaks: "The new pods present another identity, and the TLS handshake fails.",
							Fix:    fmt.Sprintf("Add %s to subjectAltNames.", moved),
						})
					}
				}
			}
		}
	}
}

func subjectAltNames(spec json.RawMessage) []string {
	var names []string
	for _, field := range consumers.MeshFields(spec) {
		if field.Key == "subjectAltNames" {
			names = append(names, field.Value)
		}
	}
	return names
}

package preflight

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/text"
)

func checkPeers(m *move) {
	for _, peer := range m.Peers {
		m.inPeer(peer, func(there *move) {
			if len(m.Services) == 0 {
				return
			}
			callers := consumers.ByService(consumers.Search(there.view, m.query().ForPeer()))
			for _, one := range there.eachService() {
				judgePeer(one, peer.Context, callers[one.name])
			}
		})
	}
}

// inPeer looks at the same move from another cluster. What cannot be seen there counts against m.
func (m *move) inPeer(peer survey.Peer, look func(*move)) {
	peer.Look(m.view, func(v *view.View) {
		there := *m
		there.view = v
		look(&there)
	}, m.From, m.To)
}

// judgePeer looks at one other cluster. Its DNS answers only for Services and imports that it holds itself.
func judgePeer(m *move, kubeContext string, callers []consumers.Consumer) {
	signs := signsOfCalling(m, callers)
	if len(signs) == 0 {
		return
	}
	service, serviceSeen := survey.Named[*corev1.Service](m.view, m.To, m.name)
	imported, _ := serviceImports.Named(m.view, m.To, m.name)
	if service != nil || imported != nil || !serviceSeen {
		return
	}
	f := Finding{
		Severity: Blocker, Subject: kubeContext,
		Breaks: "Its DNS does not answer for the new name, so its callers cannot reach the new pods.",
		Fix:    fmt.Sprintf("Create a Service %s/%s there, with the same ports, or export the copy so that it is imported.", m.To, m.name),
	}
	lacks := fmt.Sprintf("Service %s/%s", m.To, m.name)
	if m.lacksTarget() {
		lacks = "namespace " + m.To
		f.Fix = fmt.Sprintf("Create the namespace %s there. %s", m.To, f.Fix)
	}
	f.Found = fmt.Sprintf("Context %s calls the service (%s) and has no %s.", kubeContext, text.Some(signs), lacks)
	m.report(f)
}

func signsOfCalling(m *move, callers []consumers.Consumer) []string {
	var signs []string
	if service := m.serviceIn(m.From, m.name); service != nil {
		signs = append(signs, named(service))
	}
	if imported, _ := serviceImports.Named(m.view, m.From, m.name); imported != nil {
		signs = append(signs, named(imported))
	}
	for _, consumer := range callers {
		signs = append(signs, placeOf(consumer).String())
	}
	return distinct(signs)
}

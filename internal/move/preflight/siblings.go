package preflight

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

// checkSiblings finds the Services that the moving pods reach only by being in the same namespace.
func checkSiblings(m *move) {
	type naming struct {
		service string
		how     consumers.Spelling
	}
	staying, places := m.stayingServices(), map[naming][]string{}
	matchers := consumers.Query{Services: staying, NewNamespace: m.To, ClusterDomain: m.ClusterDomain}.Matchers(m.view)
	fields := m.configuration()
	for _, field := range fields {
		for service, match := range matchers.Find(field, m.From) {
			places[naming{service, match.Spelling}] = append(places[naming{service, match.Spelling}], field.Path)
		}
	}
	for _, sibling := range staying {
		// No alias gives names to pods, just as none sets variables.
		places[naming{sibling.Name, consumers.Variable}] = append(places[naming{sibling.Name, consumers.Variable}], consumers.CallingPodsOf(sibling, fields)...)
	}
	for _, name := range m.Neighbours { // A namesake in the target would get these calls too.
		places[naming{name, consumers.Bare}] = append(places[naming{name, consumers.Bare}], "your --neighbour")
	}
	for _, sibling := range staying {
		if bare, variables := places[naming{sibling.Name, consumers.Bare}], places[naming{sibling.Name, consumers.Variable}]; len(bare)+len(variables) > 0 {
			judgeSibling(m, sibling, bare, variables)
		}
	}
}

func judgeSibling(m *move, sibling *corev1.Service, bare, variables []string) {
	host := policy.ServiceHost(sibling.Name, m.From, m.ClusterDomain)
	f := Finding{
		Severity: Blocker, Subject: subject(sibling),
		Found:  fmt.Sprintf("The pods call %s without its namespace, in %s.", named(sibling), text.Some(distinct(slices.Concat(bare, variables)))),
		Breaks: fmt.Sprintf("From %s, that no longer resolves.", m.To),
		Fix:    fmt.Sprintf("Write %s there.", host),
	}
	const ifMeant = " If they are to call that one, accept this finding."
	there := m.serviceIn(m.To, sibling.Name)
	switch {
	case there == nil && len(variables) == 0:
		f.Fix = fmt.Sprintf("Write %s there, or give it an alias in %s: add --neighbour %s", host, m.To, sibling.Name)
	case there == nil:
	case isUnfinishedCopy(m, sibling, there):
		f.Breaks = fmt.Sprintf("From %s, that means %s, a copy that has no ready pod yet.", m.To, named(there))
		f.Fix = "Take the move of that Service to the end of the step deploy, or roll it back."
	case there.Spec.Type != corev1.ServiceTypeExternalName:
		// A rollback leaves a bridge that leads back to the sibling.
		if next, leads := workload.NextHop(there, m.ClusterDomain); m.hasMovedAhead(sibling) || leads && next == (policy.Ref{Namespace: m.From, Name: sibling.Name}) {
			return
		}
		f.Breaks, f.Fix = fmt.Sprintf("From %s, that means %s instead, which gets their calls and their data.", m.To, named(there)), f.Fix+ifMeant
	case len(variables) == 0:
		next, _ := workload.NextHop(sibling, m.ClusterDomain)
		if slices.Contains([]string{host, policy.NewService(sibling).ExternalName, policy.ServiceHost(next.Name, next.Namespace, m.ClusterDomain)}, policy.NewService(there).ExternalName) {
			return
		}
		f.Breaks, f.Fix = fmt.Sprintf("From %s, that means %s instead, which gets their calls and their data.", m.To, there.Spec.ExternalName), f.Fix+ifMeant
	}
	m.report(f)
}

func isUnfinishedCopy(m *move, sibling, there *corev1.Service) bool {
	if _, isCopy := mark.MovedFrom(there); !isCopy || workload.Forwards(there) || slices.ContainsFunc(workload.SelectedPods(m.view, there), kube.PodReady) {
		return false
	}
	// An idle Service answers no better where it is.
	_, forwards := workload.NextHop(sibling, m.ClusterDomain)
	return len(workload.BackingOf(m.view, there))+len(workload.BackingOf(m.view, sibling)) > 0 || workload.Forwards(sibling) && !forwards
}

func (m *move) hasMovedAhead(sibling *corev1.Service) bool {
	marked, _ := mark.MovingTo(sibling)
	return marked == policy.Ref{Namespace: m.To, Name: sibling.Name} ||
		policy.NewService(sibling).ExternalName == policy.ServiceHost(sibling.Name, m.To, m.ClusterDomain)
}

// configuration returns all the text that the moving pods are given. Its paths name the objects.
func (m *move) configuration() []consumers.Field {
	var all []consumers.Field
	add := func(object client.Object, fields []consumers.Field) {
		for _, field := range fields {
			field.Path = fmt.Sprintf("%s (%s)", workload.RefOf(object), field.Path)
			all = append(all, field)
		}
	}
	for _, w := range m.Workloads {
		add(w.Object, consumers.PodFields(w.Template.Annotations, &w.Template.Spec))
	}
	for _, configMap := range typed[*corev1.ConfigMap](m.Set) {
		add(configMap, consumers.ConfigMapFields(configMap))
	}
	for _, secret := range typed[*corev1.Secret](m.Set) {
		add(secret, consumers.SecretFields(secret))
	}
	return all
}

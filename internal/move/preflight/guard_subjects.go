package preflight

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/guard"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// sides is a moving object and its copy, as policies see them.
type sides struct{ old, moved guard.Subject }

func describe(s guard.Subject) string {
	if s.Kind == workload.KindPod {
		return "the pods of " + s.Namespace + "/" + s.Name
	}
	return plainKey(s.Kind, s.Namespace, s.Name).String()
}

// subjects returns the pods, workloads, Services and routes that move.
func (m *move) subjects() (all []sides) {
	here, there := survey.NamespaceLabels(m.view, m.From), survey.NamespaceLabels(m.view, m.To)
	add := func(old, moved guard.Subject) {
		old.Namespace, old.NamespaceLabels, moved.Namespace, moved.NamespaceLabels = m.From, here, m.To, there
		all = append(all, sides{old, moved})
	}
	podsOf := func(w podSet) guard.Subject {
		return guard.Subject{Kind: workload.KindPod, Name: w.Name, Labels: w.Template.Labels, Account: w.account()}
	}
	for _, w := range m.Workloads {
		for _, next := range m.successors[w.Ref] {
			add(podsOf(w), podsOf(next))
		}
	}
	for _, object := range m.synced() {
		old := guard.Subject{Kind: workload.RefOf(object).Kind, Name: object.GetName(), Labels: object.GetLabels()}
		moved := guard.Subject{Kind: old.Kind, Name: m.nameOfCopy(object), Labels: workload.CleanMeta(object, m.To).Labels}
		if stored := m.view.Aside().Get(view.Key{Kind: view.KeyOf(object).Kind, Namespace: m.To, Name: moved.Name}); stored != nil {
			moved.Labels = stored.GetLabels()
		}
		add(old, moved)
	}
	return all
}

// nameOfCopy differs from the object's own for a route that is split.
func (m *move) nameOfCopy(object client.Object) string {
	known := slices.Clone(m.Journal.Routes)
	for _, entry := range m.Journal.Ingresses {
		known = append(known, journal.Route{Kind: workload.KindIngress, Name: entry.Name, NewName: entry.NewName})
	}
	for _, entry := range known {
		if m.Scope == Returning {
			entry.Name, entry.NewName = entry.NewName, entry.Name
		}
		if (workload.Ref{Kind: entry.Kind, Name: entry.Name}) == workload.RefOf(object) {
			return entry.NewName
		}
	}
	if ingress, is := object.(*networkingv1.Ingress); is {
		return workload.CopyRoutes(ingress, m.names, m.To).Name
	} else if route, is := object.(*view.Object); is && slices.Contains(m.routes, route) {
		name, _ := gateway.Moves(route, m.names...)
		return name
	}
	return object.GetName()
}

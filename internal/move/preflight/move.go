package preflight

import (
	"cmp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/consumers"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

// move is what one check sees. Whatever it fails to read through view is reported for it.
type move struct {
	Input
	*part
	view    *view.View
	whole   *part
	members []*part
	// unread is what the user may not read of all that moves.
	unread []view.Gap
	// routes are the Gateway API routes that move, in whole or in part.
	routes []*view.Object
	// successors run in place of each workload afterwards.
	successors map[workload.Ref][]podSet
	// founding is the target and its guards, if the move creates it. The view has them.
	founding []*view.Object
	// These are worked out once, with the gaps of that.
	bindings  func() (bindingIndex, []view.Gap)
	strangers func() ([]podSet, []view.Gap)
	dryRuns   func() ([]dryRun, []view.Gap)
	consumers func() (map[string][]consumers.Consumer, []view.Gap)
	// earlier are the other checks' findings, for a check that runs last.
	earlier []Finding
	// found collects what the check reports.
	found *[]Finding
}

func newMove(input Input) *move {
	input.Journal = cmp.Or(input.Journal, &journal.Journal{From: input.From, To: input.To})
	v := input.View.Fork().Aside()
	m := &move{Input: input, view: v.Aside(), part: newPart(v, input.From, input.Selecting, input.Named...)}
	for _, service := range input.Selecting {
		m.members = append(m.members, newPart(v, input.From, []*corev1.Service{service}))
	}
	if m.whole = m.part; len(input.Named) > 0 {
		m.members = append(m.members, newPart(v, input.From, nil, input.Named...))
	}
	for _, service := range input.Selecting {
		workload.SelectedPods(v, service)
	}
	m.unread, m.routes = v.Gaps(), m.movingRoutes()
	if m.aside().lacksTarget() {
		m.founding = workload.Founding(v.Aside(), m.From, m.To)
	}
	for _, object := range m.founding {
		v.Put(object)
	}
	for _, translated := range m.Carried {
		v.Put(translated.Object)
	}
	m.successors = m.findSuccessors()
	m.dryRuns, m.consumers, m.bindings, m.strangers = once(m, dryRunPods), once(m, findConsumers), once(m, indexBindings), once(m, findStrangers)
	return m
}

// report adds a finding. One that would be alike for each of several Services gets the Service as its subject.
func (m *move) report(f Finding) {
	if f.Subject == "" && len(m.Selecting) > 1 && m.name != "" {
		f.Subject = subject(m.Service)
	}
	*m.found = append(*m.found, f)
}

func once[T any](m *move, work func(*move) T) func() (T, []view.Gap) {
	return sync.OnceValues(func() (T, []view.Gap) {
		aside := m.aside()
		return work(aside), aside.view.Gaps()
	})
}

// shared returns what has been worked out once, and counts its gaps against the check that asks.
func shared[T any](m *move, result func() (T, []view.Gap)) T {
	value, gaps := result()
	m.view.Miss(gaps...)
	return value
}

// aside is the same move with gaps of its own.
func (m *move) aside() *move {
	other := *m
	other.view = m.view.Aside()
	return &other
}

func (m *move) host(namespace string) string {
	return policy.ServiceHost(m.name, namespace, m.ClusterDomain)
}

// selects reports whether a label selector matches any of the moving pods.
func (m *move) selects(selector *metav1.LabelSelector) bool {
	return slices.ContainsFunc(m.Workloads, func(w podSet) bool { return workload.Matches(selector, w.Template.Labels) })
}

// accounts returns the names of the ServiceAccounts that the moving pods run as.
func (m *move) accounts() []string {
	var names []string
	for _, w := range m.Workloads {
		names = append(names, w.account())
	}
	return distinct(names)
}

// servicesAndWorkloads has the Services first.
func (m *move) servicesAndWorkloads() []client.Object {
	var objects []client.Object
	for _, service := range m.Services {
		objects = append(objects, service)
	}
	for _, w := range m.Workloads {
		objects = append(objects, w.Object)
	}
	return objects
}

// changed returns the objects in the source namespace that the move edits.
func (m *move) changed() []client.Object {
	objects := m.servicesAndWorkloads()
	for _, ingress := range m.Ingresses {
		objects = append(objects, ingress)
	}
	return objects
}

// get reads one object, which takes less permission than a list. Only when seen is true does nil mean that there is none.
func get[T client.Object](m *move, namespace, name string) (object T, seen bool) {
	stored, seen := m.view.Look(view.KeyFor[T](namespace, name))
	return view.Shared[T](stored), seen
}

// lacksTarget holds if the new namespace is known not to exist. A RoleBinding can let a user get it, though never list it.
func (m *move) lacksTarget() bool {
	target, seen := get[*corev1.Namespace](m, "", m.To)
	return seen && target == nil
}

// query asks who names the Services, apart from what moves with them.
func (m *move) query() consumers.Query {
	query := consumers.Query{Services: m.whole.Services, NewNamespace: m.To, ClusterDomain: m.ClusterDomain}
	for _, object := range m.changed() {
		query.Ignore = append(query.Ignore, workload.RefOf(object).String())
	}
	for _, route := range m.routes {
		if !gateway.Stays(route, m.From, m.names...) {
			query.Ignore = append(query.Ignore, workload.RefOf(route).String())
		}
	}
	return query
}

func (m *move) matcher(namespace string) consumers.Matcher {
	return consumers.Matcher{Name: m.name, Namespace: namespace, ClusterDomain: m.ClusterDomain}
}

// unlessBridged is the severity of what an alias breaks and a bridge only puts off.
func (m *move) unlessBridged() stage.Severity {
	if m.Forward == Bridge {
		return Warning
	}
	return Blocker
}

// stayingServices returns the old namespace's other Services.
func (m *move) stayingServices() []*corev1.Service {
	return slices.DeleteFunc(view.List[*corev1.Service](m.view, m.From, nil), func(service *corev1.Service) bool { return m.moves(service.Name) })
}

// serviceIn returns nil for a Service that does not exist, or cannot be listed.
func (m *move) serviceIn(namespace, name string) *corev1.Service {
	service, _ := survey.Named[*corev1.Service](m.view, namespace, name)
	return service
}

// podsIn leaves out those that have ended.
func (m *move) podsIn(namespace string) []*corev1.Pod {
	return slices.DeleteFunc(view.List[*corev1.Pod](m.view, namespace, nil), workload.HasEnded)
}

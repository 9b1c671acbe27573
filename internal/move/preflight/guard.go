package preflight

import (
	"cmp"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/guard"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/text"
)

// sides is a moving object and its copy, as policies see them.
type sides struct{ old, moved guard.Subject }

// checkGuards is the net beneath the checks of policies. It takes any kind that looks like one, in any namespace.
func checkGuards(m *move) {
	var policies []*guard.Policy
	for _, object := range survey.Across(m.view, func(kind schema.GroupKind) bool {
		// In a target that exists, a dry run shows what is injected.
		return guard.IsPolicy(kind) || len(m.founding) > 0 && kind == view.KindOf[*admissionv1.MutatingWebhookConfiguration]().GroupKind()
	}) {
		if object.GetLabels()["app.kubernetes.io/name"] != kube.ChartName || object.GetNamespace() != "" {
			policies = append(policies, guard.Read(object))
		}
	}
	if len(policies) == 0 {
		return
	}
	all := m.subjects()
	for _, p := range policies {
		var lost, gained []string
		var example guard.Subject
		for _, s := range all {
			switch kind := p.GetKind(); {
			case !guard.Exempts(kind) && m.lacksLike(policies, p, s.old, s.moved):
				lost, example = append(lost, describe(s.old)), s.moved
			case (guard.Exempts(kind) || guard.MayAllow(kind)) && m.lacksLike(policies, p, s.moved, s.old):
				gained = append(gained, describe(s.moved))
			}
		}
		if len(lost) > 0 {
			m.report(lostGuard(m, p, distinct(lost), example))
		} else if len(gained) > 0 {
			m.report(Finding{
				Severity: Blocker, Subject: subject(p.Object),
				Found:  fmt.Sprintf("%s would apply to %s, and nothing like it does in %s.", named(p.Object), text.Some(distinct(gained)), m.From),
				Breaks: "Handover cannot read what it allows, which may be more than today or less.",
				Fix:    "Have its owner leave the new pods out. If it allows just what they need, accept this finding.",
			})
		}
	}
}

func lostGuard(m *move, p *guard.Policy, lost []string, example guard.Subject) Finding {
	f := Finding{
		Severity: Blocker, Subject: subject(p.Object),
		Found:  fmt.Sprintf("%s applies to %s, and nothing like it would in %s.", named(p.Object), text.Some(lost), m.To),
		Breaks: "The copy runs without what it enforces.",
		Fix:    fmt.Sprintf("Create the same %s for %s. If one that differs is as strict, accept this finding.", p.GetKind(), describe(example)),
	}
	if p.GetNamespace() != m.From {
		f.Fix = fmt.Sprintf("Make it apply to %s too: by its own list of namespaces, or by giving %s the labels or the ReferenceGrant that %s has.", describe(example), m.To, m.From)
	}
	return f
}

// lacksLike reports whether a policy applies to one side, and neither it nor one that says the same does to the other.
func (m *move) lacksLike(all []*guard.Policy, p *guard.Policy, has, other guard.Subject) bool {
	reaches := func(q *guard.Policy) bool {
		return q.AppliesTo(other) && (!m.grants(has, p) || m.grants(other, q) || q.GetNamespace() == other.Namespace)
	}
	return p.AppliesTo(has) && (!reaches(p) || !p.Follows(has, other)) &&
		!slices.ContainsFunc(all, func(q *guard.Policy) bool {
			return q != p && q.GetKind() == p.GetKind() && reaches(q) && guard.Alike(p.Object, q.Object, m.From, m.To) && (q.GetNamespace() == other.Namespace || !q.AppliesTo(has))
		})
}

type grantSpec struct {
	From []struct{ Group, Kind, Namespace string }
	To   []struct{ Kind, Name string }
}

var referenceGrants = survey.Custom[grantSpec](gatewayapi.Group, "ReferenceGrant")

// grants reports whether a ReferenceGrant lets a policy in another namespace attach to a subject.
func (m *move) grants(s guard.Subject, p *guard.Policy) bool {
	from := struct{ Group, Kind, Namespace string }{p.GroupVersionKind().Group, p.GetKind(), p.GetNamespace()}
	return from.Namespace != "" && from.Namespace != s.Namespace && slices.ContainsFunc(referenceGrants.In(m.view, s.Namespace), func(given *survey.Resource[grantSpec]) bool {
		return slices.Contains(given.Spec.From, from) &&
			slices.ContainsFunc(given.Spec.To, func(to struct{ Kind, Name string }) bool {
				return to.Kind == s.Kind && cmp.Or(to.Name, s.Name) == s.Name
			})
	})
}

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

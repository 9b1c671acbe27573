package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/guard"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/text"
)

// checkGuards is the net beneath the checks of policies. It takes any kind that looks like one, in any namespace.
func checkGuards(m *move) {
	policies := listPolicies(m)
	if len(policies) == 0 {
		return
	}
	all := m.subjects()
	for _, p := range policies {
		var lost, gained []string
		var example guard.Subject
		for _, s := range all {
			if strings.HasSuffix(p.GetKind(), "NetworkPolicy") && s.old.Kind == workload.KindPod && p.AppliesTo(s.old) {
				openedBeside(m, p, s)
			}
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

func listPolicies(m *move) (policies []*guard.Policy) {
	v := m.view.Aside()
	for _, object := range survey.Across(v, func(kind schema.GroupKind) bool {
		// In a target that exists, a dry run shows what is injected.
		return guard.IsPolicy(kind) || len(m.founding) > 0 && kind == view.KindOf[*admissionv1.MutatingWebhookConfiguration]().GroupKind()
	}) {
		if object.GetLabels()["app.kubernetes.io/name"] != kube.ChartName || object.GetNamespace() != "" {
			policies = append(policies, guard.Read(object))
		}
	}
	// Of an aggregated API that is down, only the group is known.
	m.view.Miss(slices.DeleteFunc(v.Gaps(), func(gap view.Gap) bool {
		return gap.Key.Kind.Kind == "" && gap.Key.Kind.Group != "" && !guard.IsPolicy(gap.Key.Kind.GroupKind())
	})...)
	return policies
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
	isLike := func(q *guard.Policy) bool {
		return q != p && q.GetKind() == p.GetKind() && reaches(q) && (q.GetNamespace() == other.Namespace || !q.AppliesTo(has)) &&
			guard.Alike(p.Object, q.Object, m.From, m.To) && (other.Namespace != m.To || !m.hasNewPeers(q, p, other))
	}
	return p.AppliesTo(has) && (!reaches(p) || !p.Follows(has, other)) && !slices.ContainsFunc(all, isLike)
}

// hasNewPeers reports whether the same words mean other pods in the target's policy: those that are there, or any that may come.
func (m *move) hasNewPeers(theirs, original *guard.Policy, moved guard.Subject) bool {
	return slices.ContainsFunc(append(slices.Clip(shared(m, m.strangers)), podSet{Template: &corev1.PodTemplateSpec{}}), func(stranger podSet) bool {
		moved.Name, moved.Labels, moved.Account = stranger.Name, stranger.Template.Labels, stranger.account()
		return theirs.HasPeer(moved) && !original.HasPeer(moved)
	})
}

// openedBeside finds the NetworkPolicies that would add to what one of another kind allows. The check network-policy
// takes pods without the former to be open already.
func openedBeside(m *move, p *guard.Policy, pods sides) {
	n := network{move: m, pod: map[string]map[string]string{m.From: pods.old.Labels, m.To: pods.moved.Labels}, policies: map[string][]*networkingv1.NetworkPolicy{
		m.From: view.List[*networkingv1.NetworkPolicy](m.view, m.From, nil), m.To: view.List[*networkingv1.NetworkPolicy](m.view, m.To, nil),
	}}
	for _, n.direction = range []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress} {
		before, _ := n.guards(m.From)
		after, _ := n.guards(m.To)
		for _, native := range after {
			if len(before) == 0 && len(allowances(native, n.direction)) > 0 {
				m.report(Finding{
					Severity: Blocker, Subject: subject(native),
					Found:  fmt.Sprintf("%s would add to what %s allows the pods.", named(native), named(p.Object)),
					Breaks: "The new pods may be more open than the old.", Fix: narrowThere,
				})
			}
		}
	}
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

package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/gatekeeper"
	"example.com/handover/internal/shared/refusal"
)

// checkGrant tries, as a dry run, the exceptions that the overlap and its rollback need. That asks
// RBAC, the webhook and Gatekeeper at once, and passes where an approver has already granted.
func checkGrant(m *move) {
	if len(m.Ingresses)+len(m.routes) == 0 {
		return
	}
	pause := "The move pauses at the overlap step, before any traffic has moved."
	if len(m.Ingresses) == 0 {
		pause = "The move pauses after the last weight, before it creates the new route."
	}
	for _, need := range []struct{ name, namespace, peer, breaks string }{
		{"move", m.To, m.From, pause},
		{"rollback", m.From, m.To, "Once the old Ingress or route is gone, a rollback waits for an approver."},
	} {
		terms := exception.Terms{Expires: m.Now.Add(time.Minute), Reason: strings.TrimSuffix("move "+m.From+"/"+m.name, "/"), Hosts: m.ingressHosts(), Peers: []string{need.peer}}
		if terms.Hosts == nil {
			terms.Paths = m.ingressHostEntries()
		}
		if m.Reason != "" {
			terms.Reason += ": " + m.Reason
		}
		err := tryGrant(m, need.namespace, terms)
		denials := refusal.Denials(err)
		switch {
		case err == nil:
		case exception.LacksTicket(err):
			m.report(Finding{
				Severity: Warning, Subject: need.name,
				Found:  fmt.Sprintf("The %s needs an exception on %s, and its reason is refused: %s", need.name, need.namespace, err),
				Breaks: need.breaks, Fix: "Give the ticket with --reason.",
			})
		case len(denials) == 0 && !apierrors.IsForbidden(err), len(denials) > 0 && denials[0].Unreachable:
			m.view.Miss(view.NewGap("grant an exception on "+need.namespace+" as a dry run", err))
		case len(denials) > 0 || mayBeEnforced(m):
			commands := []string{terms.GrantCommand(need.namespace, 2*time.Hour)}
			if need.namespace == m.To {
				commands = m.inTarget(commands...)
			}
			m.report(Finding{
				Severity: Warning, Subject: need.name,
				Found:  fmt.Sprintf("The %s needs an exception on %s, which has none that covers it, and you may not grant one.", need.name, need.namespace),
				Breaks: need.breaks,
				Fix:    "Ask an approver to run:", Commands: commands,
			})
		}
	}
}

func tryGrant(m *move, name string, terms exception.Terms) error {
	ctx, c := m.view.Client()
	err := exception.Ensure(ctx, c, name, terms, m.Now, client.DryRunAll)
	if apierrors.IsNotFound(err) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		terms.WriteTo(namespace)
		return c.Create(ctx, namespace, client.DryRunAll)
	}
	return err
}

// mayBeEnforced is false only where neither Handover's webhook nor Gatekeeper is installed, so that no exception is needed.
func mayBeEnforced(m *move) bool {
	for _, configuration := range survey.All[*admissionv1.ValidatingWebhookConfiguration](m.view) {
		for _, webhook := range configuration.Webhooks {
			if (refusal.Refuser{Kind: refusal.Webhook, Name: webhook.Name}).Ours() || webhook.Name == gatekeeper.Webhook {
				return true
			}
		}
	}
	return false
}

// ingressHosts is nil, which means any, if a route has no host: only a list of paths can name that.
func (m *move) ingressHosts() []string {
	if hosts := m.ingressHostEntries(); !slices.Contains(hosts, exception.NoHost) {
		return hosts
	}
	return nil
}

// ingressHostEntries names the moving routes' hosts as an exception's list of paths does.
func (m *move) ingressHostEntries() []string {
	hosts := m.routeHosts()
	if slices.Contains(hosts, "") {
		return nil // Any host.
	}
	for _, ingress := range m.Ingresses {
		routes, _ := workload.SplitIngress(ingress, m.names...)
		if len(routes.Rules) == 0 {
			hosts = append(hosts, exception.NoHost)
		}
		for _, rule := range routes.Rules {
			hosts = append(hosts, cmp.Or(rule.Host, exception.NoHost))
		}
	}
	return distinct(hosts)
}

package preflight

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/survey"
)

// identityAnnotations name an outside identity whose trust is tied to the namespace, and where that trust is kept.
var identityAnnotations = []struct{ key, trust string }{
	{"eks.amazonaws.com/role-arn", "the IAM role's trust policy"},
	{"iam.gke.io/gcp-service-account", "the Google service account's workloadIdentityUser binding"},
	{"azure.workload.identity/client-id", "the identity's federated credentials"},
	{"vault.hashicorp.com/role", "the Vault role's bound namespaces"},
}

func checkCloudIdentity(m *move) {
	for _, identity := range identityAnnotations {
		look := func(object client.Object, value, account string) {
			if value != "" {
				m.report(Finding{
					Severity: Blocker, Subject: subject(object),
					Found:  fmt.Sprintf("%s signs in as %s (%s).", named(object), value, identity.key),
					Breaks: "That identity trusts the old namespace, so the new pods get no credentials.",
					Fix:    fmt.Sprintf("Add ServiceAccount %s/%s to %s. That cannot be seen from the cluster, so then accept this finding.", m.To, account, identity.trust),
				})
			}
		}
		for _, account := range typed[*corev1.ServiceAccount](m.Set) {
			look(account, account.Annotations[identity.key], account.Name)
			there, _ := survey.Named[*corev1.ServiceAccount](m.view.Aside(), m.To, account.Name)
			if there != nil && !m.owns(there) && there.Annotations[identity.key] != "" && there.Annotations[identity.key] != account.Annotations[identity.key] {
				m.report(Finding{
					Severity: Blocker, Subject: subject(there),
					Found:  fmt.Sprintf("%s signs in as %s (%s), and the old account does not.", named(there), there.Annotations[identity.key], identity.key),
					Breaks: "The new pods get that identity's rights.",
					Fix:    "Give the pods a ServiceAccount of another name. If they are meant to have those rights, accept this finding.",
				})
			}
		}
		for _, w := range m.Workloads {
			look(w.Object, w.Template.Annotations[identity.key], w.account())
		}
	}
}

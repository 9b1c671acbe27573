package preflight

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/workload"
)

// identityAnnotations name an outside identity whose trust is tied to the namespace, and where that trust is kept.
var identityAnnotations = []struct{ key, trust string }{
	{"eks.amazonaws.com/role-arn", "the IAM role's trust policy"},
	{"iam.gke.io/gcp-service-account", "the Google service account's workloadIdentityUser binding"},
	{"azure.workload.identity/client-id", "the identity's federated credentials"},
	{"vault.hashicorp.com/role", "the Vault role's bound namespaces"},
}

func checkCloudIdentity(m *move) {
	look := func(object client.Object, annotations map[string]string, account string) {
		for _, identity := range identityAnnotations {
			if value := annotations[identity.key]; value != "" {
				m.report(Finding{
					Severity: Blocker, Subject: subject(object),
					Found:  fmt.Sprintf("%s signs in as %s (%s).", named(object), value, identity.key),
					Breaks: "That identity trusts the old namespace, so the new pods get no credentials.",
					Fix: fmt.Sprintf("Add ServiceAccount %s/%s to %s. That cannot be seen from the cluster, so then accept this finding.",
						m.To, cmp.Or(account, workload.DefaultServiceAccount), identity.trust),
				})
			}
		}
	}
	for _, account := range typed[*corev1.ServiceAccount](m.Set) {
		look(account, account.Annotations, account.Name)
	}
	for _, w := range m.Workloads {
		look(w.Object, w.Template.Annotations, w.Template.Spec.ServiceAccountName)
	}
}

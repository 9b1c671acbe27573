package preflight

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// keeperSpec holds the fields by which each kind of keeper names its Secret.
type keeperSpec struct {
	Target     struct{ Name string } // ExternalSecret
	SecretName string                // Certificate
	DNSNames   []string              // Certificate
}

type keeper = *survey.Resource[keeperSpec]

var (
	certificates  = survey.Custom[keeperSpec]("cert-manager.io", "Certificate")
	secretKeepers = []survey.Kind[survey.Resource[keeperSpec]]{
		survey.Custom[keeperSpec]("external-secrets.io", "ExternalSecret"),
		survey.Custom[keeperSpec]("bitnami.com", "SealedSecret"),
		certificates,
	}
)

func keeperOf(keepers []keeper, secret string) keeper {
	for _, k := range keepers {
		if cmp.Or(k.Spec.Target.Name, k.Spec.SecretName, k.Name) == secret {
			return k
		}
	}
	return nil
}

func checkManagedSecrets(m *move) {
	for _, secret := range slices.Concat(typed[*corev1.Secret](m.Set), typed[*corev1.Secret](m.forRoutes)) {
		if m.IsMadeByPlatform(workload.RefOf(secret)) {
			continue
		}
		if kind, name := missingKeeper(m, secret); kind != "" {
			f := Finding{
				Severity: Blocker, Subject: subject(secret),
				Found:  fmt.Sprintf("%s is kept by %s %s, which %s lacks.", named(secret), kind, name, m.To),
				Breaks: "A copy stops rotating, and fails when the value changes or expires.",
				Fix:    fmt.Sprintf("Create the %s in %s.", kind, m.To),
			}
			switch kind {
			case "SealedSecret":
				f.Fix = fmt.Sprintf("Seal it again for %s: by default a sealed value opens only in its own namespace.", m.To)
			case "Certificate":
				f.Fix = fmt.Sprintf("Copy the Secret to %s with its annotations, so that nothing is reissued, then create the Certificate there.", m.To)
			}
			m.report(f)
		}
	}
}

// missingKeeper names what keeps a Secret in the source, unless the like keeps it in the target.
func missingKeeper(m *move, secret *corev1.Secret) (kind, name string) {
	for _, keepers := range secretKeepers {
		here := keeperOf(keepers.In(m.view, m.From), secret.Name)
		if here == nil {
			continue
		}
		if m.isMadeForIngress(here) || keeperOf(keepers.In(m.view, m.To), secret.Name) != nil {
			return "", ""
		}
		return keepers.Kind, here.Name
	}
	owner := metav1.GetControllerOf(secret)
	if owner == nil {
		return "", ""
	}
	if there := view.Get[*corev1.Secret](m.view, m.To, secret.Name); there != nil {
		if other := metav1.GetControllerOf(there); other != nil && other.Kind == owner.Kind {
			return "", ""
		}
	}
	return owner.Kind, owner.Name
}

// isMadeForIngress holds for a Certificate that cert-manager will make again for the new Ingress.
func (m *move) isMadeForIngress(k keeper) bool {
	return slices.ContainsFunc(m.Ingresses, func(ingress *networkingv1.Ingress) bool { return metav1.IsControlledBy(k, ingress) })
}

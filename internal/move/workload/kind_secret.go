package workload

import (
	"crypto/x509"
	"encoding/pem"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var secrets = Kind{
	GroupVersionKind: corev1.SchemeGroupVersion.WithKind(KindSecret),
	Role:             Configuration,
	Adapt:            func(copied, _ *view.Object, _ *Set) { dropToken(copied) },
	Fixed:            []string{"type"},
	Local:            dropToken,
	KeepLocal: func(updated, stored *view.Object) {
		if updated.Object["type"] == string(corev1.SecretTypeServiceAccountToken) {
			tree.Set(updated.Object, stored.Object["data"], "data")
		}
	},
	Unfit: typedUnfit(func(stored, wanted *corev1.Secret) string {
		same := equality.Semantic.DeepEqual(stored.Data, wanted.Data) || sameToken(stored, wanted) || certifies(stored, wanted)
		return unless(stored.Type == wanted.Type && same, "holds other data")
	}),
}

// dropToken leaves a ServiceAccount's token for the server to issue, or the new pods would act as the old identity.
func dropToken(secret *view.Object) {
	if secret.Object["type"] == string(corev1.SecretTypeServiceAccountToken) {
		delete(secret.Object, "data")
	}
}

func sameToken(stored, wanted *corev1.Secret) bool {
	return wanted.Type == corev1.SecretTypeServiceAccountToken &&
		stored.Annotations[corev1.ServiceAccountNameKey] == wanted.Annotations[corev1.ServiceAccountNameKey]
}

// IsRenewal holds for a certificate that its issuer has renewed in place of wanted, and that is as good.
func IsRenewal(stored, wanted *view.Object) bool {
	if stored.GetKind() != KindSecret {
		return false
	}
	have, need := view.As[*corev1.Secret](stored), view.As[*corev1.Secret](wanted)
	return certifies(have, need) && !leaf(have).Equal(leaf(need))
}

// certifies reports whether stored is another certificate from the same issuer for all of wanted's names.
func certifies(stored, wanted *corev1.Secret) bool {
	have, need := leaf(stored), leaf(wanted)
	return have != nil && need != nil && len(need.DNSNames) > 0 && slices.Equal(have.Issuer.Organization, need.Issuer.Organization) &&
		!have.NotAfter.Before(need.NotAfter) &&
		!slices.ContainsFunc(need.DNSNames, func(name string) bool { return !slices.Contains(have.DNSNames, name) })
}

func leaf(secret *corev1.Secret) *x509.Certificate {
	block, _ := pem.Decode(secret.Data[corev1.TLSCertKey])
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes)
	return certificate
}

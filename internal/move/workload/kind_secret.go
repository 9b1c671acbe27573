package workload

import (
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

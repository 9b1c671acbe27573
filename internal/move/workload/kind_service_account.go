package workload

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

// DefaultServiceAccount exists in every namespace, so it is never copied.
const DefaultServiceAccount = "default"

var serviceAccounts = Kind{
	GroupVersionKind: corev1.SchemeGroupVersion.WithKind(KindServiceAccount),
	Role:             Configuration,
	Uses:             func(account *view.Object) []Use { return AccountUses(view.As[*corev1.ServiceAccount](account)) },
	StaysBehind:      func(account *view.Object) bool { return account.GetName() == DefaultServiceAccount },
	Adapt: func(copied, _ *view.Object, set *Set) {
		*copied = *set.withoutPlatformSecrets(copied)
		delete(copied.Object, "secrets") // They hold the old identity's tokens.
	},
	Local: func(account *view.Object) {
		dropPullSecrets(account, func(name string) bool { return isGeneratedName(account.GetName(), name) })
		delete(account.Object, "secrets")
	},
	KeepLocal: func(updated, stored *view.Object) {
		keepGeneratedPullSecrets(updated, stored)
		tree.Set(updated.Object, stored.Object["secrets"], "secrets")
	},
	Unfit: typedUnfit(func(stored, wanted *corev1.ServiceAccount) string {
		return unless(sameAccount(stored, wanted), "has other pull secrets, annotations or token settings")
	}),
}

func sameAccount(stored, wanted *corev1.ServiceAccount) bool {
	for key, value := range wanted.Annotations {
		if stored.Annotations[key] != value && !strings.HasPrefix(key, helmPrefix) {
			return false
		}
	}
	return ptr.Deref(stored.AutomountServiceAccountToken, true) == ptr.Deref(wanted.AutomountServiceAccountToken, true) &&
		!slices.ContainsFunc(wanted.ImagePullSecrets, func(secret corev1.LocalObjectReference) bool {
			return !slices.Contains(stored.ImagePullSecrets, secret)
		})
}

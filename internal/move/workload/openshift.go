package workload

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/view"
)

// IsMadeByPlatform holds for a Secret that OpenShift makes for an object of the set, and makes again for its
// copy: an account's registry credentials, or a Service's certificate. A copy would be in the way, and would
// hold the old identity.
func (s *Set) IsMadeByPlatform(ref Ref) bool {
	return ref.Kind == KindSecret && s.Get(ref) != nil && s.Get(MadeFor(s.Get(ref))) != nil
}

// MadeFor names the account or the Service that a Secret says OpenShift made it for. Its name is empty if there is none.
func MadeFor(secret *view.Object) Ref {
	annotations := secret.GetAnnotations()
	if secret.Object["type"] == string(corev1.SecretTypeDockercfg) {
		return Ref{KindServiceAccount, cmp.Or(annotations["openshift.io/internal-registry-auth-token.service-account"], annotations[corev1.ServiceAccountNameKey])}
	}
	return Ref{KindService, cmp.Or(annotations["service.beta.openshift.io/originating-service-name"], annotations["service.alpha.openshift.io/originating-service-name"])}
}

// withoutPlatformSecrets returns an account without the pull secrets that OpenShift gave it.
func (s *Set) withoutPlatformSecrets(account *view.Object) *view.Object {
	account = account.DeepCopy()
	dropPullSecrets(account, func(name string) bool { return s.IsMadeByPlatform(Ref{KindSecret, name}) })
	return account
}

func keepGeneratedPullSecrets(updated, stored *view.Object) {
	view.Through(updated, func(account *corev1.ServiceAccount) {
		for _, secret := range view.As[*corev1.ServiceAccount](stored).ImagePullSecrets {
			if isGeneratedName(account.Name, secret.Name) && !slices.Contains(account.ImagePullSecrets, secret) {
				account.ImagePullSecrets = append(account.ImagePullSecrets, secret)
			}
		}
	})
}

// isGeneratedName goes by OpenShift's way of naming pull secrets, where the Secrets are not at hand.
func isGeneratedName(account, secret string) bool {
	const randomLength = 5
	random, ok := strings.CutPrefix(secret, account+"-dockercfg-")
	return ok && len(random) == randomLength
}

func dropPullSecrets(account *view.Object, drop func(name string) bool) {
	view.Through(account, func(account *corev1.ServiceAccount) {
		account.ImagePullSecrets = slices.DeleteFunc(account.ImagePullSecrets, func(secret corev1.LocalObjectReference) bool { return drop(secret.Name) })
	})
}

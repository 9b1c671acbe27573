package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// Use is one object's reference to another.
type Use struct {
	Ref
	By Ref
	// Optional is set when the user starts without it.
	Optional bool
}

// PodUses lists what a pod needs from its namespace. It may repeat an object.
func PodUses(by Ref, pod *corev1.PodSpec) []Use {
	u := uses{by: by}
	u.add(KindServiceAccount, AccountOf(pod), nil)
	u.pullSecrets(pod.ImagePullSecrets)
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		u.container(&container)
	}
	for _, volume := range pod.Volumes {
		u.volume(&volume.VolumeSource)
	}
	return u.found
}

// AccountUses lists a ServiceAccount's pull secrets.
func AccountUses(account *corev1.ServiceAccount) []Use {
	u := uses{by: RefOf(account)}
	u.pullSecrets(account.ImagePullSecrets)
	return u.found
}

// IngressUses lists the Secrets and ConfigMaps that an Ingress needs from its namespace.
func IngressUses(ingress *networkingv1.Ingress) []Use {
	u := uses{by: RefOf(ingress)}
	for _, tls := range ingress.Spec.TLS {
		// Controllers fall back to a default certificate.
		u.add(KindSecret, tls.SecretName, new(true))
	}
	return append(u.found, annotationUses(u.by, ingress.Namespace, ingress.Annotations)...)
}

// RouteUses is IngressUses for the routes that lead to the Services.
func RouteUses(ingress *networkingv1.Ingress, services ...string) []Use {
	part := *ingress
	part.Spec, _ = SplitIngress(ingress, services...)
	return IngressUses(&part)
}

type uses struct {
	by    Ref
	found []Use
}

func (u *uses) add(kind, name string, optional *bool) {
	if name != "" {
		u.found = append(u.found, Use{Ref: Ref{Kind: kind, Name: name}, By: u.by, Optional: optional != nil && *optional})
	}
}

// The kubelet tries to pull without a pull secret that is missing.
func (u *uses) pullSecrets(secrets []corev1.LocalObjectReference) {
	for _, secret := range secrets {
		u.add(KindSecret, secret.Name, new(true))
	}
}

func (u *uses) container(container *corev1.Container) {
	for _, source := range container.EnvFrom {
		if ref := source.ConfigMapRef; ref != nil {
			u.add(KindConfigMap, ref.Name, ref.Optional)
		}
		if ref := source.SecretRef; ref != nil {
			u.add(KindSecret, ref.Name, ref.Optional)
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			continue
		}
		if ref := variable.ValueFrom.ConfigMapKeyRef; ref != nil {
			u.add(KindConfigMap, ref.Name, ref.Optional)
		}
		if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
			u.add(KindSecret, ref.Name, ref.Optional)
		}
	}
}

func (u *uses) volume(volume *corev1.VolumeSource) {
	switch {
	case volume.ConfigMap != nil:
		u.add(KindConfigMap, volume.ConfigMap.Name, volume.ConfigMap.Optional)
	case volume.Secret != nil:
		u.add(KindSecret, volume.Secret.SecretName, volume.Secret.Optional)
	case volume.PersistentVolumeClaim != nil:
		u.add(KindClaim, volume.PersistentVolumeClaim.ClaimName, nil)
	case volume.CSI != nil && volume.CSI.NodePublishSecretRef != nil:
		u.add(KindSecret, volume.CSI.NodePublishSecretRef.Name, nil)
	case volume.AzureFile != nil:
		u.add(KindSecret, volume.AzureFile.SecretName, nil)
	case volume.CephFS != nil && volume.CephFS.SecretRef != nil:
		u.add(KindSecret, volume.CephFS.SecretRef.Name, nil)
	case volume.RBD != nil && volume.RBD.SecretRef != nil:
		u.add(KindSecret, volume.RBD.SecretRef.Name, nil)
	case volume.ISCSI != nil && volume.ISCSI.SecretRef != nil:
		u.add(KindSecret, volume.ISCSI.SecretRef.Name, nil)
	case volume.FlexVolume != nil && volume.FlexVolume.SecretRef != nil:
		u.add(KindSecret, volume.FlexVolume.SecretRef.Name, nil)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.ConfigMap != nil {
				u.add(KindConfigMap, source.ConfigMap.Name, source.ConfigMap.Optional)
			}
			if source.Secret != nil {
				u.add(KindSecret, source.Secret.Name, source.Secret.Optional)
			}
		}
	}
}

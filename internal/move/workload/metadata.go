package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/policy"
)

// The annotations by which Helm recognises an object as a release's own.
const (
	AnnotationHelmRelease   = helmPrefix + "release-name"
	AnnotationHelmNamespace = helmPrefix + "release-namespace"
	helmPrefix              = "meta.helm.sh/"
)

// HelmMoved follows the namespace in the annotation of an old object. No release in either namespace can then adopt it.
const HelmMoved = " (it has moved there)"

// HelmNamespace returns where an object's release is.
func HelmNamespace(object metav1.Object) string {
	return strings.TrimSuffix(object.GetAnnotations()[AnnotationHelmNamespace], HelmMoved)
}

// AnnotationHelmPolicy, set to "keep", makes an object outlive its release.
const AnnotationHelmPolicy = "helm.sh/resource-policy"

// ownedByOthers are the prefixes of labels and annotations that record a
// server's state or a tool's ownership. A tool prunes a copy that carries its marks.
var ownedByOthers = []string{
	policy.AnnotationMovingTo, policy.AnnotationMovedFrom, policy.Group + "/move-",
	"kubectl.kubernetes.io/last-applied-configuration",
	"deployment.kubernetes.io/", "deprecated.daemonset.template.generation", "rollout.argoproj.io/revision", "rollout.argoproj.io/workload-generation",
	"autoscaling.alpha.kubernetes.io/conditions", "autoscaling.alpha.kubernetes.io/current-metrics",
	"kubernetes.io/service-account.uid", "kubernetes.io/legacy-token-",
	"applyset.kubernetes.io/", "config.k8s.io/owning-inventory",
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "argocd.argoproj.io/installation-id",
	"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/checksum", "kustomize.toolkit.fluxcd.io/reconcile", "helm.toolkit.fluxcd.io/name",
	"kapp.k14s.io/app", "kapp.k14s.io/association", "kapp.k14s.io/identity", "kapp.k14s.io/original",
	"objectset.rio.cattle.io/", "field.cattle.io/publicEndpoints",
	"openshift.io/internal-registry-pull-secret-ref",
	"service.alpha.openshift.io/serving-cert-signed-by", "service.beta.openshift.io/serving-cert-signed-by",
	"cloud.google.com/neg-status", "metallb.io/ip-allocated-from-pool", "metallb.universe.tf/ip-allocated-from-pool", "kube-vip.io/vipHost",
	"service.kubernetes.io/backend-service", "service.kubernetes.io/firewall-rule", "service.kubernetes.io/healthcheck",
	"service.kubernetes.io/tcp-forwarding-rule", "service.kubernetes.io/udp-forwarding-rule", "loadbalancer.openstack.org/load-balancer-address",
	"ingress.kubernetes.io/backends", "ingress.kubernetes.io/forwarding-rule", "ingress.kubernetes.io/https-forwarding-rule",
	"ingress.kubernetes.io/target-proxy", "ingress.kubernetes.io/https-target-proxy", "ingress.kubernetes.io/url-map",
	"ingress.kubernetes.io/ssl-cert", "ingress.kubernetes.io/static-ip",
}

// CleanMeta returns the metadata that a person wrote, for an object of the same name in namespace.
func CleanMeta(source metav1.Object, namespace string) metav1.ObjectMeta {
	clean := metav1.ObjectMeta{
		Name:        source.GetName(),
		Namespace:   namespace,
		Labels:      withoutOthers(source.GetLabels()),
		Annotations: withoutOthers(source.GetAnnotations()),
	}
	if _, helm := clean.Annotations[AnnotationHelmNamespace]; helm {
		clean.Annotations[AnnotationHelmNamespace] = cmp.Or(namespace, clean.Annotations[AnnotationHelmNamespace])
	} else if writtenByArgo(source) {
		// Argo CD before 3.0 tracks by this label.
		delete(clean.Labels, "app.kubernetes.io/instance")
	}
	return clean
}

// Settings returns the annotations that may change what an object does: those that a person wrote, apart from
// the ones that only tell Helm whose it is or whether to delete it.
func Settings(object metav1.Object) map[string]string {
	settings := withoutOthers(object.GetAnnotations())
	maps.DeleteFunc(settings, func(key, _ string) bool { return strings.HasPrefix(key, helmPrefix) || key == AnnotationHelmPolicy })
	return settings
}

// Annotate sets one annotation.
func Annotate(object metav1.Object, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
}

// Unannotate removes annotations.
func Unannotate(object metav1.Object, keys ...string) {
	annotations := object.GetAnnotations()
	for _, key := range keys {
		delete(annotations, key)
	}
	if len(annotations) == 0 {
		annotations = nil
	}
	object.SetAnnotations(annotations)
}

func withoutOthers(source map[string]string) map[string]string {
	kept := maps.Clone(source)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return slices.ContainsFunc(ownedByOthers, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	return kept
}

func writtenByArgo(object metav1.Object) bool {
	return object.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "" || ManagedBy(object, "argocd")
}

// ManagedBy reports whether a field manager whose name begins so has written the object.
func ManagedBy(object metav1.Object, prefix string) bool {
	if plain, ok := object.(*view.Object); ok { // Its own method converts every entry.
		return slices.ContainsFunc(tree.Items(plain.Object, "metadata", "managedFields"), func(entry tree.Node) bool { return strings.HasPrefix(tree.Text(entry, "manager"), prefix) })
	}
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, prefix) })
}

// SyncedFromGit reports whether Argo CD or Flux has marked the object as its own.
func SyncedFromGit(object metav1.Object) bool {
	return writtenByArgo(object) || slices.ContainsFunc(
		[]string{"argocd.argoproj.io/instance", "kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"},
		func(label string) bool { return object.GetLabels()[label] != "" })
}

package consumers

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/references"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// accountedFor are the kinds that Search reads, and those that cannot depend on a Service.
var accountedFor = []string{
	"ConfigMap", "Secret", "Service", "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "CronJob.batch", "Job.batch", "Ingress.networking.k8s.io",
	"VirtualService.networking.istio.io", "DestinationRule.networking.istio.io", "ServiceEntry.networking.istio.io", "Sidecar.networking.istio.io",
	"AuthorizationPolicy.security.istio.io", "RequestAuthentication.security.istio.io",

	"ServiceAccount", "PersistentVolumeClaim", "LimitRange", "ResourceQuota", "PodDisruptionBudget.policy", "NetworkPolicy.networking.k8s.io",
	"Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io", "ResourceClaim.resource.k8s.io", "ResourceClaimTemplate.resource.k8s.io",
	"Certificate.cert-manager.io", "ServiceMonitor.monitoring.coreos.com", "PodMonitor.monitoring.coreos.com",
}

// hostsOnly are kinds that bear an application's name as a rule, and depend on a Service only where they dial it.
var hostsOnly = []string{
	"Application.argoproj.io", "ApplicationSet.argoproj.io", "Kustomization.kustomize.toolkit.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io",
	"ScaledObject.keda.sh", "ExternalSecret.external-secrets.io", "SealedSecret.bitnami.com", "PrometheusRule.monitoring.coreos.com",
}

// IsOtherKind reports whether the search has no reader of its own for a kind that could depend on a Service.
func IsOtherKind(kind schema.GroupKind) bool {
	return !slices.Contains(accountedFor, kind.String()) && !survey.IsRouteKind(kind)
}

// otherKinds reads every remaining kind in the Services' namespace.
func (s *search) otherKinds() {
	var services []*view.Object
	for _, service := range s.query.Services {
		services = append(services, view.Unstructured(service))
	}
	var mentioning []*view.Object
	dialled := map[[3]string]bool{}
	for _, object := range slices.DeleteFunc(survey.Contents(s.view, s.namespace, IsOtherKind), s.goesAway) {
		s.matchers.HostsIn(object, func(service, path string, match Match) {
			dialled[[3]string{service, view.Name(object), path}] = true
			s.add(service, holderOf(object.GetKind(), object), path, match)
		})
		if !slices.Contains(hostsOnly, object.GroupVersionKind().GroupKind().String()) {
			mentioning = append(mentioning, object)
		}
	}
	for _, link := range references.Inward(services, mentioning) {
		if service := link.To.GetName(); !dialled[[3]string{service, view.Name(link.From), link.Field}] {
			s.add(service, holderOf(link.From.GetKind(), link.From), link.Field,
				Match{Spelling: Mention, Text: service, Replacement: "the same object in " + s.newNamespace + ", if it means this Service"})
		}
	}
}

// goesAway holds for what a controller made for one of the Services, or for an object that is deleted with them.
func (s *search) goesAway(object *view.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return owner != nil && (owner.Kind == workload.KindService && s.matchers.byName[owner.Name].Name != "" || s.ignored[place{owner.Kind, s.namespace, owner.Name}])
}

// HostsIn visits each field of an object, of any kind, that dials a Service or holds its address.
func (all Matchers) HostsIn(object *view.Object, visit func(service, path string, match Match)) {
	for _, field := range references.Fields(object) {
		last := ""
		for service, match := range all.Find(field, object.GetNamespace()) {
			if service != last {
				visit(service, field.Path, match)
			}
			last = service
		}
	}
}

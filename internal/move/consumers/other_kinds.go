package consumers

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/handover/internal/move/references"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

var (
	// readByType are the kinds that every search reads by their Go types.
	readByType = []string{
		"ConfigMap", "Secret", "Service", "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "CronJob.batch", "Job.batch", "Ingress.networking.k8s.io",
	}
	// accountedFor are the further kinds that Search reads, and those that cannot depend on a Service.
	accountedFor = []string{
		"VirtualService.networking.istio.io", "DestinationRule.networking.istio.io", "ServiceEntry.networking.istio.io", "Sidecar.networking.istio.io",
		"AuthorizationPolicy.security.istio.io", "RequestAuthentication.security.istio.io",
		"ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io",

		"ServiceAccount", "PersistentVolumeClaim", "LimitRange", "ResourceQuota", "PodDisruptionBudget.policy", "NetworkPolicy.networking.k8s.io",
		"Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
		"ResourceClaim.resource.k8s.io", "ResourceClaimTemplate.resource.k8s.io",
		"Certificate.cert-manager.io", "ServiceMonitor.monitoring.coreos.com", "PodMonitor.monitoring.coreos.com",
	}
	// reachingOut are the rest of Kubernetes' own kinds that can depend on an object of another namespace.
	reachingOut = []string{
		"PersistentVolume", "StorageClass", "IngressClass", "RoleBinding", "ClusterRoleBinding",
		"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicyBinding",
	}
)

// hostsOnly are kinds that bear an application's name as a rule, and depend on a Service only where they dial it.
var hostsOnly = []string{
	"Application.argoproj.io", "ApplicationSet.argoproj.io", "Kustomization.kustomize.toolkit.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io",
	"ScaledObject.keda.sh", "ExternalSecret.external-secrets.io", "SealedSecret.bitnami.com", "PrometheusRule.monitoring.coreos.com",
}

// IsOtherKind reports whether the search has no reader of its own for a kind that could depend on a Service.
func IsOtherKind(kind schema.GroupKind) bool {
	return !slices.Contains(readByType, kind.String()) && !slices.Contains(accountedFor, kind.String()) && !survey.IsRouteKind(kind)
}

// otherKinds reads every remaining kind, wherever it could name what is sought.
func (s *search) otherKinds() {
	forServices := len(s.query.Services) > 0
	remaining := func(everywhere bool) func(schema.GroupKind) bool {
		return func(kind schema.GroupKind) bool {
			reaches := !scheme.Scheme.IsGroupRegistered(kind.Group) || slices.Contains(reachingOut, kind.Kind)
			// Handover's own records name all that has moved.
			return reaches == everywhere && kind.Group != policy.Group && (IsOtherKind(kind) || !forServices && !slices.Contains(readByType, kind.String()))
		}
	}
	var beside []*view.Object
	objects := append(survey.Across(s.view, remaining(true)), survey.Contents(s.view, s.namespace, remaining(false))...)
	for _, object := range slices.DeleteFunc(objects, s.goesAway) {
		in, kind := holderOf(object.GetKind(), object), object.GroupVersionKind().GroupKind().String()
		s.matchers.HostsIn(object, func(service, path string, match Match) { s.add(service, in, path, match) })
		// A binding beside its account serves only that account's pods.
		if forServices && slices.Contains(hostsOnly, kind) || in.kind == "RoleBinding" && in.namespace == s.namespace {
			continue
		}
		s.addLinks(in, s.targets.NamedIn(references.Fields(object)))
		// A ClusterIssuer does not say in which namespace its Secrets are.
		if in.namespace == s.namespace || kind == "ClusterIssuer.cert-manager.io" {
			beside = append(beside, object)
		}
	}
	for _, link := range references.Inward(s.sought, beside) {
		of, isSure := workload.RefOf(link.To), link.From.GetNamespace() != "" || link.Certain && link.To.GetKind() == workload.KindSecret
		if isSure && (forServices || link.How == references.Names) {
			s.record(of, holderOf(link.From.GetKind(), link.From), link.Field,
				Match{Spelling: Mention, Text: of.Name, Replacement: "the same object in " + s.newNamespace + ", if it means this Service"})
		}
	}
}

// goesAway holds for a workload that a move left idle, and for what a controller made for one of the Services or for
// an object that is deleted with them.
func (s *search) goesAway(object *view.Object) bool {
	if workload.RefOf(object).Plays(workload.Workload) && s.left()[holderOf(object.GetKind(), object).place] && workload.ScaleOf(object) == 0 {
		return true
	}
	owner := metav1.GetControllerOfNoCopy(object)
	return owner != nil && object.GetNamespace() == s.namespace &&
		(owner.Kind == workload.KindService && s.matchers.byName[owner.Name].Name != "" || s.ignored[place{owner.Kind, s.namespace, owner.Name}])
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

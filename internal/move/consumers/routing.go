package consumers

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/references"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/text"
)

func (s *search) ingresses() {
	for _, ingress := range survey.All[*networkingv1.Ingress](s.view) {
		in := holderOf("Ingress", ingress)
		s.scan(in, annotationFields("annotation ", ingress.Annotations))
		for _, backend := range kube.Backends(&ingress.Spec) {
			if ingress.Namespace == s.namespace {
				s.addBackend(backend, in, "backend", "an Ingress in "+s.newNamespace)
			}
		}
	}
}

func (s *search) services() {
	for _, service := range survey.All[*corev1.Service](s.view) {
		in := holderOf("Service", service)
		s.scanAnnotations(in, service)
		// A CNAME's target is never searched for in a namespace.
		for name, match := range s.matchers.Find(Field{Value: service.Spec.ExternalName}, "") {
			if workload.IsAlias(service) && (service.Namespace != s.namespace || service.Name != name) {
				s.add(name, in, "spec.externalName", match)
			}
		}
		if next, bridged := bridge.Requested(bridge.Remembered(service)); bridged && next.Namespace == s.namespace && !workload.IsAlias(service) {
			if target, _ := survey.Named[*corev1.Service](s.view, next.Namespace, next.Name); target != nil && bridge.Leads(service, target) {
				s.addBackend(next.Name, in, "bridge", "nothing, after "+text.Command("handover", "cleanup", service.Name, "--from", service.Namespace, "--remove-alias"))
			}
		}
	}
}

func (s *search) routes() {
	for _, route := range survey.GatewayRoutes(s.view) {
		tree.Each("spec", route.Object["spec"], func(field string, ref tree.Node) {
			isService := strings.HasPrefix(field, "backendRef") && tree.Text(ref, "group") == "" && cmp.Or(tree.Text(ref, "kind"), "Service") == "Service"
			if isService && cmp.Or(tree.Text(ref, "namespace"), route.GetNamespace()) == s.namespace {
				s.addBackend(tree.Text(ref, "name"), holderOf(route.GetKind(), route), "backendRef", "namespace: "+s.newNamespace+", with a ReferenceGrant there")
			}
		})
	}
}

func (s *search) mesh() {
	for _, object := range survey.Objects(s.view,
		istio.VirtualServices, istio.DestinationRules, istio.ServiceEntries, istio.Sidecars,
		istio.AuthorizationPolicies, istio.RequestAuthentications,
	) {
		for _, field := range MeshFields(object) {
			for service, match := range s.matchers.Find(field, object.GetNamespace()) {
				if match.Spelling == Bare {
					match.Replacement = s.matchers.byName[service].newHost() // Istio takes any name with a dot to be complete.
				}
				s.add(service, holderOf(object.GetKind(), object), field.Path, match)
			}
		}
	}
}

func (s *search) webhooks() {
	for _, object := range slices.Concat(
		s.view.Everywhere(view.KindOf[*admissionv1.ValidatingWebhookConfiguration](), ""),
		s.view.Everywhere(view.KindOf[*admissionv1.MutatingWebhookConfiguration](), ""),
	) {
		plain := view.Unstructured(object)
		s.scan(holderOf(plain.GetKind(), plain), references.Fields(plain))
	}
}

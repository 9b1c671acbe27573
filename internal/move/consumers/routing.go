package consumers

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/istio"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/survey"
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

func (s *search) aliases() {
	for _, service := range survey.All[*corev1.Service](s.view) {
		in := holderOf("Service", service)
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
		for _, service := range gateway.ServicesIn(route, s.namespace) {
			s.addBackend(service, holderOf(route.GetKind(), route), "backendRef", "namespace: "+s.newNamespace+", with a ReferenceGrant there")
		}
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
	check := func(in holder, name string, config admissionv1.WebhookClientConfig) {
		if to := config.Service; to != nil && to.Namespace == s.namespace {
			s.addBackend(to.Name, in, "webhook "+name, "namespace: "+s.newNamespace)
		}
	}
	for _, configuration := range survey.All[*admissionv1.ValidatingWebhookConfiguration](s.view) {
		for _, webhook := range configuration.Webhooks {
			check(holderOf("ValidatingWebhookConfiguration", configuration), webhook.Name, webhook.ClientConfig)
		}
	}
	for _, configuration := range survey.All[*admissionv1.MutatingWebhookConfiguration](s.view) {
		for _, webhook := range configuration.Webhooks {
			check(holderOf("MutatingWebhookConfiguration", configuration), webhook.Name, webhook.ClientConfig)
		}
	}
}

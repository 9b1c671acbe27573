package consumers

import (
	"encoding/json"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// customRoutes finds what sends traffic to the Services through a controller's own kind or annotation.
func (s *search) customRoutes() {
	for _, kind := range survey.BackendKinds {
		for _, object := range slices.DeleteFunc(kind.All(s.view), func(object *survey.Resource[survey.BackendSpec]) bool { return survey.IsGenerated(object) }) {
			in, replacement := holderOf(kind.Kind, object), "the same object in "+s.newNamespace
			if object.Namespace != s.namespace {
				replacement = "namespace: " + s.newNamespace
			}
			for service, fields := range survey.BackendFields(object, s.namespace) {
				for _, field := range fields {
					s.add(service, in, field, Match{Spelling: ownRoute, Text: service, Replacement: replacement})
				}
			}
			// Traefik resolves the address from its own namespace.
			s.scanHosts("", in, []Field{{Path: "spec.forwardAuth.address", Value: object.Spec.ForwardAuth.Address}})
		}
	}
	for _, ingress := range view.List[*networkingv1.Ingress](s.view, s.namespace, nil) {
		s.actions(ingress)
	}
}

// actions finds the ALB actions that a route uses and that forward to a Service.
func (s *search) actions(ingress *networkingv1.Ingress) {
	for key, value := range ingress.Annotations {
		var action struct {
			ForwardConfig struct {
				TargetGroups []struct{ ServiceName string }
			}
		}
		name, isAction := strings.CutPrefix(key, "alb.ingress.kubernetes.io/actions.")
		if !isAction || !workload.RoutesTo(&ingress.Spec, name) || json.Unmarshal([]byte(value), &action) != nil {
			continue
		}
		for _, group := range action.ForwardConfig.TargetGroups {
			s.add(group.ServiceName, holderOf("Ingress", ingress), "annotation "+key, Match{Spelling: ownRoute, Text: group.ServiceName, Replacement: "an Ingress in " + s.newNamespace})
		}
	}
}

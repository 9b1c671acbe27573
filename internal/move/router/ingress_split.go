package router

import (
	"cmp"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/controller"
)

// splitProblem says which requests would change backend if an Ingress were split, or returns "".
//
// A default backend answers for the hosts of its own Ingress's rules, and for every host if there are no rules.
// Only one of the two parts can have it.
func splitProblem(ingress *networkingv1.Ingress, services []string) string {
	withDefault, other := workload.SplitIngress(ingress, services...)
	if withDefault.DefaultBackend == nil {
		withDefault, other = other, withDefault
	}
	if withDefault.DefaultBackend == nil || !workload.HasRoutes(&other) {
		return ""
	}
	for _, rule := range other.Rules {
		if !hasHost(&withDefault, rule.Host) && !coversHost(&ingress.Spec, rule.Host) {
			return fmt.Sprintf("requests for other paths of %s would lose the default backend", shownHost(rule.Host))
		}
	}
	if len(withDefault.Rules) == 0 {
		return "the default backend would be left without rules, and so answer for every host"
	}
	return ""
}

func hasHost(spec *networkingv1.IngressSpec, host string) bool {
	return slices.ContainsFunc(spec.Rules, func(rule networkingv1.IngressRule) bool { return rule.Host == host })
}

// coversHost reports whether some path matches every request for a host.
func coversHost(spec *networkingv1.IngressSpec, host string) bool {
	return slices.ContainsFunc(spec.Rules, func(rule networkingv1.IngressRule) bool {
		return rule.Host == host && slices.ContainsFunc(controller.PathsOf(rule), func(path networkingv1.HTTPIngressPath) bool {
			return path.Path == "/" && ptr.Deref(path.PathType, "") == networkingv1.PathTypePrefix
		})
	})
}

func shownHost(host string) string { return cmp.Or(host, "any host") }

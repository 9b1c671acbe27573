package policy

import (
	"iter"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/shared/controller"
)

// specReader reads an Ingress's spec as one controller does.
type specReader struct {
	object     *networkingv1.Ingress
	claims     *controller.Claims
	actions    controller.Actions
	conditions map[string]controller.Conditions
}

// writtenRoutes yields the routes without their class. It may repeat one.
func writtenRoutes(object *networkingv1.Ingress, claims *controller.Claims) iter.Seq[Route] {
	return func(yield func(Route) bool) {
		r := specReader{object, claims, claims.ActionsOf(object), controller.Anywhere.ConditionsOf(object)}
		switch spec := &object.Spec; {
		case claims.NamedByTLS:
			yield(r.root(canonicalName(controller.MachineName(object)), firstBackend(spec)))
		case len(spec.Rules) == 0 && spec.DefaultBackend != nil:
			yield(r.root("", spec.DefaultBackend))
		default:
			for i := range spec.Rules {
				if !r.rule(&spec.Rules[i], yield) {
					return
				}
			}
		}
	}
}

func (r specReader) root(host string, backend *networkingv1.IngressBackend) Route {
	return Route{Host: host, Path: "/", Match: MatchPrefix, Backend: r.serviceOf(backend)}
}

func (r specReader) rule(rule *networkingv1.IngressRule, yield func(Route) bool) bool {
	host := canonicalName(rule.Host)
	if rule.HTTP == nil || len(rule.HTTP.Paths) == 0 {
		return yield(r.root(host, r.object.Spec.DefaultBackend))
	}
	for i := range rule.HTTP.Paths {
		path := &rule.HTTP.Paths[i]
		if action, _ := r.actions.For(&path.Backend); !action.UpgradesToHTTPS() && !r.path(host, path, yield) {
			return false
		}
	}
	return true
}

// path yields the path's own route, and those that its backend's conditions add.
func (r specReader) path(host string, path *networkingv1.HTTPIngressPath, yield func(Route) bool) bool {
	var added controller.Conditions
	if service := path.Backend.Service; service != nil {
		added = r.conditions[service.Name]
	}
	hosts := append([]string{host}, added.Hosts...)
	if host == "" && r.claims.Conditions != "" && added.LimitHosts() {
		hosts = added.Hosts
	}
	backend := r.serviceOf(&path.Backend)
	for _, host := range hosts {
		route := Route{Host: canonicalName(host), Backend: backend}
		if !yield(r.withPath(route, path.Path, path.PathType)) {
			return false
		}
		for _, pattern := range added.Paths {
			if !yield(r.withPath(route, pattern, nil)) {
				return false
			}
		}
	}
	return true
}

func (r specReader) withPath(route Route, path string, pathType *networkingv1.PathType) Route {
	path = withoutAnyRest(path, pathType)
	route.Path, route.Match = normalPath(path, pathType)
	written := networkingv1.PathTypeImplementationSpecific
	if pathType != nil {
		written = *pathType
	}
	route.ByCharacter = slices.Contains(r.claims.ByCharacter, written) && path != "" && !strings.HasSuffix(strings.TrimSuffix(path, "*"), "/")
	return route
}

func (r specReader) serviceOf(backend *networkingv1.IngressBackend) string {
	if action, _ := r.actions.For(backend); controller.IsAction(backend) {
		return action.Service()
	}
	if backend == nil || backend.Service == nil {
		return ""
	}
	return backend.Service.Name
}

func firstBackend(spec *networkingv1.IngressSpec) *networkingv1.IngressBackend {
	if spec.DefaultBackend == nil && len(spec.Rules) > 0 && spec.Rules[0].HTTP != nil && len(spec.Rules[0].HTTP.Paths) > 0 {
		return &spec.Rules[0].HTTP.Paths[0].Backend
	}
	return spec.DefaultBackend
}

func backendPorts(object *networkingv1.Ingress) (ports map[Place]networkingv1.ServiceBackendPort) {
	for _, rule := range object.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			if service := path.Backend.Service; service != nil && service.Port != (networkingv1.ServiceBackendPort{}) {
				if ports == nil {
					ports = map[Place]networkingv1.ServiceBackendPort{}
				}
				normal, _ := normalPath(withoutAnyRest(path.Path, path.PathType), path.PathType)
				ports[Route{Host: canonicalName(rule.Host), Path: normal}.Place()] = service.Port
			}
		}
	}
	return ports
}

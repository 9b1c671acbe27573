package workload

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/controller"
	"example.com/handover/internal/shared/kube"
)

// RoutesTo reports whether any backend of the Ingress is one of the Services.
func RoutesTo(spec *networkingv1.IngressSpec, services ...string) bool {
	return slices.ContainsFunc(kube.Backends(spec), func(backend string) bool { return slices.Contains(services, backend) })
}

// ClassOf returns the Ingress's class: the field, or else the legacy annotation.
func ClassOf(ingress *networkingv1.Ingress) string {
	return cmp.Or(ptr.Deref(ingress.Spec.IngressClassName, ""), ingress.Annotations["kubernetes.io/ingress.class"])
}

// HasRoutes reports whether the spec routes anything. The API server refuses one that does not.
func HasRoutes(spec *networkingv1.IngressSpec) bool {
	return spec.DefaultBackend != nil || len(spec.Rules) > 0
}

// SplitIngress divides an Ingress into the part that leads to the Services and the rest. Each part keeps the TLS
// entries that its hosts need.
func SplitIngress(ingress *networkingv1.Ingress, services ...string) (mine, rest networkingv1.IngressSpec) {
	spec, sort := ingress.Spec.DeepCopy(), pathSorter(ingress, services)
	mine.IngressClassName, rest.IngressClassName = spec.IngressClassName, spec.IngressClassName
	defaultPart := &rest
	if leadsTo(spec.DefaultBackend, services) {
		defaultPart = &mine
	}
	defaultPart.DefaultBackend = spec.DefaultBackend

	for _, rule := range spec.Rules {
		if rule.HTTP == nil {
			defaultPart.Rules = append(defaultPart.Rules, rule)
			continue
		}
		var myPaths, otherPaths []networkingv1.HTTPIngressPath
		for _, path := range rule.HTTP.Paths {
			moves, stays := sort(rule.Host, &path.Backend)
			if moves {
				myPaths = append(myPaths, path)
			}
			if stays {
				otherPaths = append(otherPaths, path)
			}
		}
		mine.Rules = appendRule(mine.Rules, rule.Host, myPaths)
		rest.Rules = appendRule(rest.Rules, rule.Host, otherPaths)
	}

	splitTLS(spec.TLS, &mine, &rest)
	return mine, rest
}

func splitTLS(all []networkingv1.IngressTLS, mine, rest *networkingv1.IngressSpec) {
	for _, tls := range all {
		forMine, forRest := secures(tls, mine), secures(tls, rest)
		if forMine || !HasRoutes(rest) {
			mine.TLS = append(mine.TLS, tls)
		}
		if HasRoutes(rest) && (forRest || !forMine) {
			rest.TLS = append(rest.TLS, tls)
		}
	}
}

// JoinRoutes adds to spec the routes of more, and the TLS entries, that it lacks. They go first: some
// controllers take the first match, and what spec has may be a catch-all.
func JoinRoutes(spec, more *networkingv1.IngressSpec) {
	var added []networkingv1.IngressRule
	for _, rule := range more.DeepCopy().Rules {
		if rule.HTTP != nil {
			added = appendRule(added, rule.Host, slices.DeleteFunc(rule.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool {
				return PathIn(spec, rule.Host, path) != nil
			}))
		} else if !slices.Contains(spec.Rules, rule) {
			added = append(added, rule)
		}
	}
	spec.Rules, spec.DefaultBackend = append(added, spec.Rules...), cmp.Or(spec.DefaultBackend, more.DefaultBackend)
	for _, tls := range more.TLS {
		if !slices.ContainsFunc(spec.TLS, func(other networkingv1.IngressTLS) bool { return equality.Semantic.DeepEqual(other, tls) }) {
			spec.TLS = append(spec.TLS, tls)
		}
	}
}

// PathIn returns the path of spec that matches the same requests as wanted does on a host, or nil.
// An action may stand beside a Service on one path, so each matches only its like.
func PathIn(spec *networkingv1.IngressSpec, host string, wanted networkingv1.HTTPIngressPath) *networkingv1.HTTPIngressPath {
	for _, rule := range spec.Rules {
		if rule.Host != host {
			continue
		}
		for i, path := range controller.PathsOf(rule) {
			isPrefix := ptr.Deref(path.PathType, "") == networkingv1.PathTypePrefix
			samePath := path.Path == wanted.Path || isPrefix && strings.TrimRight(path.Path, "/") == strings.TrimRight(wanted.Path, "/")
			if samePath && ptr.Equal(path.PathType, wanted.PathType) && controller.IsAction(&path.Backend) == controller.IsAction(&wanted.Backend) {
				return &rule.HTTP.Paths[i]
			}
		}
	}
	return nil
}

func leadsTo(backend *networkingv1.IngressBackend, services []string) bool {
	return backend != nil && backend.Service != nil && slices.Contains(services, backend.Service.Name)
}

func appendRule(rules []networkingv1.IngressRule, host string, paths []networkingv1.HTTPIngressPath) []networkingv1.IngressRule {
	if len(paths) == 0 {
		return rules
	}
	return append(rules, networkingv1.IngressRule{
		Host:             host,
		IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: paths}},
	})
}

// secures reports whether a TLS entry can apply to a request that the spec routes.
func secures(tls networkingv1.IngressTLS, spec *networkingv1.IngressSpec) bool {
	if len(tls.Hosts) == 0 || spec.DefaultBackend != nil {
		return HasRoutes(spec)
	}
	return slices.ContainsFunc(spec.Rules, func(rule networkingv1.IngressRule) bool {
		return rule.Host == "" || slices.ContainsFunc(tls.Hosts, func(host string) bool {
			return host == rule.Host || host == WildcardOver(rule.Host) || WildcardOver(host) == rule.Host
		})
	})
}

// WildcardOver returns the wildcard that matches a host.
func WildcardOver(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	return "*." + parent
}

// Routing returns a namespace's Ingresses that lead to any of the Services, sorted by name.
func Routing(v *view.View, namespace string, services ...string) []*networkingv1.Ingress {
	return ingressesBy(v, namespace, "backends", kube.Backends, services)
}

// OnHosts is Routing for the Ingresses that have a rule for one of the hosts of spec.
func OnHosts(v *view.View, namespace string, spec *networkingv1.IngressSpec) []*networkingv1.Ingress {
	return ingressesBy(v, namespace, "hosts", hostsOf, hostsOf(spec))
}

func hostsOf(spec *networkingv1.IngressSpec) (hosts []string) {
	for _, rule := range spec.Rules {
		hosts = append(hosts, rule.Host)
	}
	return hosts
}

func ingressesBy(v *view.View, namespace, index string, keysOf func(*networkingv1.IngressSpec) []string, wanted []string) (found []*networkingv1.Ingress) {
	keys := func(object *view.Object) []string { return keysOf(&view.Shared[*networkingv1.Ingress](object).Spec) }
	for _, object := range Indexed(v, view.KeyFor[*networkingv1.Ingress](namespace, ""), index, keys, wanted...) {
		found = append(found, view.Shared[*networkingv1.Ingress](object))
	}
	return found
}

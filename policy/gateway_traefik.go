package policy

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/internal/shared/controller"
)

// Traefik serves all its Gateways and Ingresses from one table, ordered by a sum of points and not as
// Gateway API says. So a method can outweigh a longer path, and most routes outrank every Ingress.
// The points are those of Traefik 3.7; rego/lib/inventory has them too.

const (
	// traefikClass is the name that Traefik's chart gives to its GatewayClass and IngressClass.
	traefikClass = "traefik"
	// traefikPathRank is the least that an HTTPRoute gets for any path but the prefix /.
	traefikPathRank = 10_000
	// traefikRuleSlack is more than the rank of an Ingress's route can be off by: a path may have been left out.
	traefikRuleSlack = len(` && PathPrefix("/")`) + 1
)

// traefikRouter is how an Ingress's annotations change what Traefik makes of its routes.
type traefikRouter struct {
	priority int
	// pattern makes paths regular expressions. anyRule is a matcher that Traefik pastes into its rule, where it can say anything.
	pattern, anyRule bool
	// exact gives paths of no type the shorter rule of an exact one, unless another key says prefix.
	exact, prefix bool
}

// readTraefikRouter reads the keys in any case, as Traefik does.
func readTraefikRouter(object *networkingv1.Ingress) (router traefikRouter) {
	for key, value := range object.Annotations {
		switch option, _ := strings.CutPrefix(key, controller.Traefik.Claims.Router); {
		case option == key:
		case strings.EqualFold(option, "router.priority"):
			if priority, _ := strconv.Atoi(value); priority != 0 && (router.priority == 0 || priority > router.priority) {
				router.priority = priority
			}
		case !strings.EqualFold(option, "router.pathmatcher"):
		case value == "Path":
			router.exact = true
		case value == "" || value == "PathPrefix":
			router.prefix = true
		default:
			router.pattern, router.anyRule = true, router.anyRule || value != "PathRegexp"
		}
	}
	return router
}

// apply changes a match of an Ingress on a host, and returns the host that it then has.
func (r traefikRouter) apply(host string, match *requestMatch) string {
	if r.exact && !r.prefix && !r.pattern && match.Match == MatchLoose {
		match.rank -= len("Prefix")
	}
	if r.priority != 0 {
		match.rank = r.priority
	}
	if r.pattern {
		match.Match, match.Stem = matchRegex, ""
	}
	if r.anyRule {
		match.rank = math.MaxInt32
		return ""
	}
	return host
}

func isTraefik(profile *controller.Profile) bool { return strings.HasPrefix(profile.Name, "traefik") }

// hasTraefik reports whether an ingress class is known to be Traefik's, which then serves Ingresses without one too.
func (x *Index) hasTraefik(settings Settings) bool {
	classes := slices.AppendSeq(slices.Collect(maps.Keys(x.classes)), maps.Keys(settings.Controllers))
	return slices.ContainsFunc(classes, func(class string) bool { return isTraefik(x.knownProfile(settings, class)) })
}

// traefikServesGateways goes by its name for a GatewayClass that is unknown.
func (x *Index) traefikServesGateways(class string) bool {
	known := x.gateways.objects[kindGatewayClass][Ref{Name: class}]
	if known == nil {
		return class == traefikClass
	}
	return known.spec.controller == "traefik.io/gateway-controller"
}

// traefikServesIngresses is also true of those without a class.
func (x *Index) traefikServesIngresses(settings Settings, class string) bool {
	return class == "" || isTraefik(x.knownProfile(settings, class))
}

// traefikClasses returns them as Settings.SameDataPlane spells them, some more than once.
func (x *Index) traefikClasses(settings Settings) (classes []string) {
	names := slices.Concat([]string{"", traefikClass}, slices.Collect(maps.Keys(x.classes)), slices.Collect(maps.Keys(settings.Controllers)))
	for class := range x.gateways.objects[kindGatewayClass] {
		names = append(names, class.Name)
	}
	for _, name := range names {
		if x.traefikServesIngresses(settings, name) {
			classes = append(classes, classlessIngresses+name)
		}
		if x.traefikServesGateways(name) {
			classes = append(classes, kindGatewayClass+"/"+name)
		}
	}
	return classes
}

func traefikRouteRank(path string, how Match, written gatewayv1.HTTPRouteMatch) int {
	rank := 100*len(written.Headers) + 10*len(written.QueryParams)
	if written.Method != nil {
		rank += 1000
	}
	switch {
	case how == MatchExact:
		return rank + 100_000
	case how == MatchPrefix && path == "/":
		return rank + 1
	}
	return rank + traefikPathRank + 100*len(path)
}

// traefikIngressRank is the length of the rule that Traefik writes for the route.
func traefikIngressRank(route Route) int {
	rank := len(`PathPrefix("")`) + len(route.Path)
	if route.Match == MatchExact {
		rank = len(`Path("")`) + len(route.Path)
	}
	if route.Host != "" {
		rank += len(`Host("") && `) + len(route.Host)
	}
	return rank
}

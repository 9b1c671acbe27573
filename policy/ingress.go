package policy

import (
	"slices"
	"strings"
	"unicode"

	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"

	"example.com/handover/internal/shared/controller"
)

// MaxRoutes is the most routes that one Ingress may claim, counting each class and server alias.
const MaxRoutes = 5000

// Ingress is what the rules read of an Ingress. Do not change one after putting it in an [Index].
type Ingress struct {
	Ref
	Revision
	// Routes are in the order written. Past MaxRoutes only one more is kept, which marks the excess.
	Routes []Route

	consent *consent
	router  traefikRouter
	// ports has the backend's port for each host and path as written. The index does not keep it.
	ports map[Place]networkingv1.ServiceBackendPort
}

// NewIngress returns the routes that an Ingress claims when its controller is unknown. No annotation
// narrows a claim then. [Index.ReadIngress] knows the controller.
func NewIngress(object *networkingv1.Ingress) *Ingress {
	return readIngress(object, func(string) *controller.Profile { return controller.Generic })
}

func readIngress(object *networkingv1.Ingress, profileOf func(class string) *controller.Profile) *Ingress {
	claimed := routeSet{seen: map[Route]bool{}}
	for _, class := range classes(object) {
		claimed.addClass(object, class, &profileOf(class).Claims)
	}
	ingress := &Ingress{Routes: claimed.routes, consent: readConsent(object.Annotations), router: readTraefikRouter(object), ports: backendPorts(object)}
	ingress.Ref, ingress.Revision = identify(&object.ObjectMeta)
	return ingress
}

// routeSet keeps routes in the order written, each once, and at most one more than MaxRoutes.
type routeSet struct {
	routes []Route
	seen   map[Route]bool
}

func (s *routeSet) full() bool { return len(s.routes) > MaxRoutes }

func (s *routeSet) add(route Route, group string) {
	if route.Group = ""; route.Host == "" {
		route.Group = group
	}
	if !s.full() && !s.seen[route] {
		s.seen[route] = true
		s.routes = append(s.routes, route)
	}
}

// addClass adds the spec's routes, then those of its www redirects, then each of their paths on each alias.
func (s *routeSet) addClass(object *networkingv1.Ingress, class string, claims *controller.Claims) {
	first, group, role := len(s.routes), controller.Anywhere.GroupOf(object), claims.RoleOf(object)
	for route := range writtenRoutes(object, claims) {
		route.Class, route.Master, route.Minion = class, role == controller.RoleMaster, role == controller.RoleMinion
		if s.add(route, group); s.full() {
			return
		}
	}
	if controller.IsTrue(object.Annotations[controller.Anywhere.WWWRedirect]) {
		for _, route := range s.routes[first:] {
			if route.Host != "" && route.Host[0] != '*' {
				route.Host = otherWWW(route.Host)
				s.add(route, group)
			}
		}
	}
	aliases := hostAliases(object)
	for _, route := range distinctPaths(s.routes[first:], aliases) {
		for _, route.Host = range aliases {
			if s.add(route, group); s.full() {
				return
			}
		}
	}
}

func otherWWW(host string) string {
	if bare, has := strings.CutPrefix(host, "www."); has {
		return bare
	}
	return "www." + host
}

// distinctPaths returns what each server alias claims. Dropping repeats first keeps the
// product of paths and aliases from being walked beyond MaxRoutes.
func distinctPaths(written []Route, aliases []string) []Route {
	if len(aliases) == 0 {
		return nil
	}
	seen := map[Route]bool{}
	var paths []Route
	for _, route := range written {
		if route.Host, route.Group = "", ""; !seen[route] {
			seen[route] = true
			paths = append(paths, route)
		}
	}
	return paths
}

// classes returns both spellings, because controllers disagree on which one wins.
func classes(object *networkingv1.Ingress) []string {
	var named []string
	if field := object.Spec.IngressClassName; field != nil && *field != "" {
		named = append(named, *field)
	}
	if legacy := object.Annotations[networkingv1beta1.AnnotationIngressClass]; legacy != "" && !slices.Contains(named, legacy) {
		named = append(named, legacy)
	}
	if len(named) == 0 {
		return []string{""}
	}
	return named
}

func hostAliases(object *networkingv1.Ingress) (hosts []string) {
	for _, key := range controller.Anywhere.HostAliases {
		if listed := object.Annotations[key]; listed != "" {
			hosts = append(hosts, strings.FieldsFunc(listed, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
		}
	}
	for i, host := range hosts {
		hosts[i] = canonicalName(host)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// AddedRoutes returns the routes that previous, which may be nil, did not claim.
// A change of backend claims nothing new.
func (i *Ingress) AddedRoutes(previous *Ingress) []Route {
	if previous == nil {
		return i.Routes
	}
	held := make(map[Route]bool, len(previous.Routes))
	for _, route := range previous.Routes {
		route.Backend = ""
		held[route] = true
	}
	return slices.DeleteFunc(slices.Clone(i.Routes), func(route Route) bool {
		route.Backend = ""
		return held[route]
	})
}

// repointed returns a test for the routes that previous, which may be nil, had with another backend,
// a narrower match or another rank on Traefik.
func (i *Ingress) repointed(previous *Ingress) func(Route) bool {
	if previous == nil {
		return func(Route) bool { return false }
	}
	type target struct {
		Place
		backend string
		exact   bool
	}
	places, targets := map[Place]bool{}, map[target]bool{}
	for _, route := range previous.Routes {
		places[route.Place()], targets[target{route.Place(), route.Backend, true}] = true, true
		targets[target{route.Place(), route.Backend, route.Match == MatchExact}] = true
	}
	return func(route Route) bool {
		place := route.Place()
		port, known := previous.ports[place]
		return places[place] && (i.router != previous.router || !targets[target{place, route.Backend, route.Match == MatchExact}] || known && port != i.ports[place])
	}
}

// Claims reports whether the Ingress may claim a route that previous, which may be nil, did not.
// Past [MaxRoutes] that cannot be told, so it is assumed.
func (i *Ingress) Claims(previous *Ingress) bool {
	return len(i.Routes) > MaxRoutes || len(i.contending(previous)) > 0
}

// contending is AddedRoutes, or every route if the write changes how Traefik matches or ranks them.
func (i *Ingress) contending(previous *Ingress) []Route {
	if previous != nil && i.router != previous.router {
		return i.Routes
	}
	return i.AddedRoutes(previous)
}

// Only returns the Ingress with no other routes than these.
func (i *Ingress) Only(routes []Route) *Ingress {
	only := *i
	only.Routes = routes
	return &only
}

// Consents reports whether the Ingress has an annotation that lets other namespaces in.
func (i *Ingress) Consents() bool { return i.consent != nil }

package preflight

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/guard"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

// checkGatewayRoutes looks at what lies around the routes. The move's own stages judge the routes themselves.
func checkGatewayRoutes(m *move) {
	if m.Forward == Alias {
		stayingRoutes(m)
	}
	if len(m.routes) > 0 {
		missingFilters(m)
		droppedPolicies(m)
	}
}

// movingRoutes passes over what the user may not list, as the move does. The check consumers reports that.
func (m *move) movingRoutes() []*view.Object {
	return slices.DeleteFunc(survey.GatewayRoutes(m.view.Aside()), func(route *view.Object) bool {
		_, moves := gateway.Moves(route, m.names...)
		return m.RoutesStay || route.GetNamespace() != m.From || !moves
	})
}

// synced is changed with the routes, for the checks on tools that would undo an edit.
func (m *move) synced() []client.Object {
	objects := m.changed()
	for _, route := range m.routes {
		objects = append(objects, route)
	}
	return objects
}

// routeHosts returns "" for a route whose hosts depend on its listeners.
func (m *move) routeHosts() (hosts []string) {
	for _, route := range m.routes {
		written := tree.Texts(route.Object, "spec", "hostnames")
		if len(written) == 0 || slices.ContainsFunc(written, func(host string) bool { return strings.HasPrefix(host, "*") }) {
			written = []string{""}
		}
		hosts = append(hosts, written...)
	}
	return hosts
}

// stayingRoutes will still name the old Service. Gateway API advises controllers against ExternalName backends.
func stayingRoutes(m *move) {
	for _, route := range survey.GatewayRoutes(m.view) {
		if gateway.Stays(route, m.From, m.names...) {
			m.report(Finding{
				Severity: Blocker, Subject: subject(route),
				Found:  named(route) + " points at the Service, and does not move with it.",
				Breaks: "A gateway need not follow an alias, and most refuse one as a backend.",
				Fix:    useBridge + " The route then keeps working unchanged.",
			})
		}
	}
}

// missingFilters finds the ExtensionRef filters that a copy would look for in vain. No gateway may skip one.
func missingFilters(m *move) {
	for _, route := range m.routes {
		for _, filter := range gateway.Extensions(route, m.names...) {
			seen := m.view.Aside()
			there := survey.Contents(seen, m.To, func(kind schema.GroupKind) bool { return kind == filter.GroupKind })
			m.view.Miss(seen.Gaps()...)
			if len(seen.Gaps()) == 0 && !slices.ContainsFunc(there, func(object *view.Object) bool { return object.GetName() == filter.Name }) {
				m.report(Finding{
					Severity: Blocker, Subject: filter.Kind + "/" + m.From + "/" + filter.Name,
					Found:  fmt.Sprintf("%s has the filter %s %s, which %s lacks.", named(route), filter.Kind, filter.Name, m.To),
					Breaks: "The new route would answer every such request with an error.",
					Fix:    fmt.Sprintf("Create the %s in %s.", filter.Kind, m.To),
				})
			}
		}
	}
}

// droppedPolicies finds those that NGINX Gateway Fabric would not keep on a route during the overlap.
func droppedPolicies(m *move) {
	for _, policy := range survey.Contents(m.view, m.From, func(kind schema.GroupKind) bool { return kind.Group == "gateway.nginx.org" && guard.IsPolicy(kind) }) {
		for _, route := range m.routes {
			if guard.Read(policy).AppliesTo(guard.Subject{Kind: route.GetKind(), Namespace: m.From, Name: route.GetName()}) {
				m.report(Finding{
					Severity: Blocker, Subject: subject(policy), Found: fmt.Sprintf("%s applies to %s.", named(policy), named(route)),
					Breaks: "NGINX Gateway Fabric drops a route's policy while another route has the same host and path, as the new one will.",
					Fix:    "Attach the policy to the Gateway, or remove it until the move is over.",
				})
			}
		}
	}
}

package preflight

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/gatewayapi"
)

// checkGatewayRoutes looks at what lies around the routes. The move's own stages judge the routes themselves.
func checkGatewayRoutes(m *move) {
	if m.Forward == Alias {
		stayingRoutes(m)
	}
	if len(m.routes) > 0 {
		missingFilters(m)
		missingPolicies(m)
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

// isAttachedPolicy goes by the name, which Gateway API's pattern for policies prescribes.
func isAttachedPolicy(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Kind, "Policy") && !strings.HasSuffix(kind.Kind, "NetworkPolicy") && kind.Group != "kyverno.io" && kind.Group != "security.istio.io"
}

// missingPolicies finds the policies on a route or on its backend that the new side would be without.
func missingPolicies(m *move) {
	there := survey.Contents(m.view, m.To, isAttachedPolicy)
	targets := slices.Clone(m.routes)
	for _, service := range m.Services {
		targets = append(targets, view.Unstructured(service))
	}
	for _, policy := range survey.Contents(m.view, m.From, isAttachedPolicy) {
		for _, target := range targets {
			if !gateway.Attaches(policy, target) {
				continue
			}
			copied, kind := target.DeepCopy(), policy.GroupVersionKind().GroupKind()
			if name, moves := gateway.Moves(target, m.names...); moves {
				copied.SetName(name)
			}
			f := Finding{Severity: Blocker, Subject: subject(policy), Found: fmt.Sprintf("%s applies to %s.", named(policy), named(target))}
			switch {
			case kind.Group == "gateway.nginx.org" && target.GroupVersionKind().Group == gatewayapi.Group:
				f.Breaks = "NGINX Gateway Fabric drops a route's policy while another route has the same host and path, as the new one will."
				f.Fix = "Attach the policy to the Gateway, or remove it until the move is over."
			case !slices.ContainsFunc(there, func(other *view.Object) bool {
				return other.GroupVersionKind().GroupKind() == kind && gateway.Attaches(other, copied)
			}):
				f.Breaks = "A policy holds only in its own namespace, so requests would reach the new pods without it."
				f.Fix = fmt.Sprintf("Create the %s in %s, for %s %s.", kind.Kind, m.To, copied.GetKind(), copied.GetName())
			default:
				continue
			}
			m.report(f)
		}
	}
}

package exceptions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// edge is a Gateway in a namespace of its own, which admits all routes and ListenerSets.
type edge string

func newEdge(t *testing.T) edge {
	t.Helper()
	namespace := c.Namespace(t, "infra")
	c.Apply(t, namespace, "---\n{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: "+namespace+", "+
		"allowedListeners: {namespaces: {from: All}}, listeners: [{name: any, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}}")
	return edge(namespace)
}

func (e edge) parent() string { return "{name: edge, namespace: " + string(e) + "}" }

// listeners returns the ListenerSet web.
func (e edge) listeners(hosts ...string) string {
	var listeners []string
	for i, host := range hosts {
		listeners = append(listeners, fmt.Sprintf("{name: l%d, protocol: HTTP, port: 80, hostname: %q}", i, host))
	}
	return fmt.Sprintf("---\n{apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet, metadata: {name: web}, spec: {parentRef: %s, listeners: [%s]}}\n", e.parent(), strings.Join(listeners, ", "))
}

const ownListeners = "{kind: ListenerSet, name: web}"

func routeOn(parent, host, path string) string {
	return fmt.Sprintf("---\n{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web}, spec: {parentRefs: [%s], hostnames: [%s], "+
		"rules: [{matches: [{path: {value: %s}}], backendRefs: [{name: web, port: 80}]}]}}\n", parent, host, path)
}

func listenedOn(t *testing.T, namespace string) (hosts []string) {
	t.Helper()
	var list gatewayv1.ListenerSetList
	require.NoError(t, c.Client.List(t.Context(), &list, client.InNamespace(namespace)))
	for _, set := range list.Items {
		for _, listener := range set.Spec.Listeners {
			hosts = append(hosts, string(*listener.Hostname))
		}
	}
	return hosts
}

func TestRevokeListsAListenerAndEachPrintedFixRemovesIt(t *testing.T) {
	t.Parallel()
	for fix, own := range map[string][]string{"Remove what can go": nil, "To remove all that can go": {"own.test"}} {
		t.Run(fix, func(t *testing.T) {
			t.Parallel()
			e, holder, taker := newEdge(t), c.Namespace(t, "holder"), c.Namespace(t, "taker")
			host := holder + ".test"
			c.Apply(t, holder, routeOn(e.parent(), host, "/")+backend(true))
			letIn(t, taker, e.listeners(append([]string{host}, own...)...))

			listed := handover(t, granter, "exception", "revoke", taker)
			assert.Contains(t, listed, "ListenerSet/"+taker+"/web was let in:")
			assert.Contains(t, listenedOn(t, taker), host, "nothing is deleted unasked")
			c.Shell(t, "", printedFixes(t, listed, fix))
			assert.Equal(t, own, listenedOn(t, taker))
		})
	}
}

func TestAListenerIsWithdrawnOnlyWhereItsHolderServes(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		routed, ready bool
		stays         string
	}{
		"it serves":    {true, true, ""},
		"no ready pod": {true, false, "/web has no ready endpoint"},
		"no route":     {false, true, "no route on that host is attached to its holder"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, holder, taker := newEdge(t), c.Namespace(t, "holder"), c.Namespace(t, "taker")
			host := holder + ".test"
			if c.Apply(t, holder, e.listeners(host)+backend(test.ready)); test.routed {
				c.Apply(t, holder, routeOn(ownListeners, host, "/theirs"))
			}
			letIn(t, taker, e.listeners(host)+routeOn(ownListeners, host, "/ours")+backend(true))

			got := c.Handover(t.Context(), "", "exception", "revoke", taker, "--withdraw")
			assert.Contains(t, got.Stdout, test.stays)
			assert.Equal(t, min(len(test.stays), 1), got.ExitCode, got.Stderr)
			assert.Len(t, listenedOn(t, taker), got.ExitCode, got.Stdout)
			assert.Equal(t, []string{host}, listenedOn(t, holder))
		})
	}
}

func TestAWideListenerStaysForTheHostsThatOnlyItServes(t *testing.T) {
	t.Parallel()
	e, holder, taker := newEdge(t), c.Namespace(t, "holder"), c.Namespace(t, "taker")
	domain := "." + holder + ".test"
	c.Apply(t, holder, routeOn(e.parent(), "shop"+domain, "/")+backend(true))
	letIn(t, taker, e.listeners("*"+domain)+routeOn(ownListeners, "blog"+domain, "/")+backend(true))

	got := c.Handover(t.Context(), "", "exception", "revoke", taker, "--withdraw")
	assert.Equal(t, 1, got.ExitCode, got.Stderr)
	assert.Contains(t, got.Stdout, "It stays: its listener also serves hosts that its holder does not")
	assert.Len(t, listenedOn(t, taker), 1)
}

package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/policy"
	gw "example.com/handover/test/gatewaytest"
)

// leadingTo returns the route with another backend.
func leadingTo(object metav1.Object, service string, port int32) metav1.Object {
	if ingress, is := object.(*networkingv1.Ingress); is {
		*ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service = networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: port}}
		return ingress
	}
	backend := &object.(*gatewayv1.HTTPRoute).Spec.Rules[0].BackendRefs[0]
	backend.Name, backend.Port = gatewayv1.ObjectName(service), &port
	return object
}

// update reads the earlier version as the webhook does, since the index keeps no ports.
func (c *cluster) update(before, after metav1.Object) policy.Verdict {
	if ingress, is := after.(*networkingv1.Ingress); is {
		return c.judge(c.IngressFacts(c.settings, c.Namespace(ingress.Namespace), policy.NewIngress(ingress), policy.NewIngress(before.(*networkingv1.Ingress))))
	}
	return c.apply(after)
}

func TestWhatAnEndedExceptionLetInIsFrozen(t *testing.T) {
	for _, api := range eitherAPI {
		for path, rule := range map[string]string{"/": api.duplicate, "/login": api.takeover} {
			c := withGateways(t, "").stores(api.make("a/web", shop, "/"), api.make("b/web", shop, path))
			repointed := leadingTo(api.make("b/web", shop, path), "other", 80)
			assert.Empty(t, c.apply(repointed).Findings, "no exception let it in")
			c.SetNamespace(excepted("b", terms{"expires": "2030-01-02T13:00:00Z", "reason": "r", "hosts": shop}))
			assert.Empty(t, c.apply(repointed).Findings, "the exception lasts")

			c.now = c.now.AddDate(0, 0, 1)
			verdict := c.apply(repointed)
			require.Equal(t, rule, rulesOf(verdict))
			assert.Contains(t, verdict.Findings[0].Remedy, "An exception let this route in, and has ended. It can be removed, but not changed.")
			assert.Equal(t, rule, rulesOf(c.update(api.make("b/web", shop, path), leadingTo(api.make("b/web", shop, path), "web", 81))), "another port")
			assert.True(t, c.apply(api.make("b/twin", shop, path)).Denied(), "a second object")
			assert.True(t, c.apply(api.make("b/twin", shop, "/login/form")).Denied(), "a path under it")
			assert.Empty(t, c.apply(api.make("b/web", shop, path)).Findings, "applied again")
			assert.Empty(t, c.apply(api.make("b/web", "blog.example.com", path)).Findings, "removed")
			assert.Empty(t, c.apply(leadingTo(api.make("a/web", shop, "/"), "other", 80)).Findings, "the holder")
		}
	}
}

func TestAFrozenIngressKeepsItsRankOnTraefik(t *testing.T) {
	c := withGateways(t, "").stores(gw.Ingress("a/web", "traefik", shop, "/"), gw.Ingress("b/web", "traefik", shop, "/"))
	c.SetNamespace(excepted("b", terms{"expires": "2030-01-01T00:00:00Z", "reason": "r"}))
	assert.Equal(t, duplicateIngress, rulesOf(c.apply(annotated(gw.Ingress("b/web", "traefik", shop, "/"), "traefik.ingress.kubernetes.io/router.priority", "999"))))
}

func TestRecordsOverruleAnExpiredLabel(t *testing.T) {
	c := withGateways(t, "").stores(gw.HTTP("a/web", public, shop), gw.HTTP("b/web", public, shop, "/blog"))
	c.SetNamespace(excepted("a", terms{"expires": "2030-01-01T00:00:00Z", "reason": "another matter"}))
	facts := c.RouteFacts(c.settings, c.Namespace("a"), policy.NewGatewayObject(gw.HTTP("a/solver", public, shop, acme)), nil)
	require.Equal(t, []string{"b"}, facts.HistoryWanted())
	assert.Empty(t, c.judge(facts.WithHistory(nil)).Findings)
	assert.True(t, c.judge(facts.WithHistory([]policy.LetIn{{Rule: policy.RuleDuplicateRoute, Peer: "b", Host: shop, Path: "/"}})).Denied())
}

package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	networkingv1 "k8s.io/api/networking/v1"

	gw "example.com/handover/test/gatewaytest"
)

func TestTraefiksOwnOrderOfIngresses(t *testing.T) {
	const options = "traefik.ingress.kubernetes.io/router."
	onTraefik := func(id, host, path string) *networkingv1.Ingress { return gw.Ingress(id, "traefik", host, path) }
	for name, row := range map[string]struct {
		held, written *networkingv1.Ingress
		want          string
	}{
		"a prefix over a short exact path": {onTraefik("a/w", shop, "=/pay"), onTraefik("b/w", shop, "/"), ingressTakeover},
		"a prefix around a prefix":         {onTraefik("a/w", shop, "/pay"), onTraefik("b/w", shop, "/"), free},
		"with a priority":                  {onTraefik("a/w", shop, "/pay"), annotated(onTraefik("b/w", shop, "/"), options+"Priority", "999"), ingressTakeover},
		"a long path with no host":         {onTraefik("a/w", "a.io", "/"), onTraefik("b/w", "", "/accounts/sign-in/password"), ingressTakeover},
		"a short one":                      {onTraefik("a/w", "a.io", "/"), onTraefik("b/w", "", "/a"), free},
		"a host over no host":              {onTraefik("a/w", "", "/"), onTraefik("b/w", shop, "/login"), ingressTakeover},
		"with its consent":                 {gw.Sharing(onTraefik("a/w", "", "/"), "with=*"), onTraefik("b/w", shop, "/"), free},
		"around a negative priority":       {annotated(onTraefik("a/w", shop, "/pay"), options+"priority", "-1"), onTraefik("b/w", shop, "/"), ingressTakeover},
		"a longer path on a wildcard":      {onTraefik("a/w", shop, "/"), onTraefik("b/w", "*.example.com", "/login"), ingressTakeover},
		"a pattern":                        {onTraefik("a/w", shop, "/pay"), annotated(onTraefik("b/w", shop, "/x|.*pay"), options+"pathmatcher", "PathRegexp"), ingressTakeover},
		"a rule in place of a matcher":     {onTraefik("a/w", shop, "/"), annotated(onTraefik("b/w", "b.io", "/"), options+"pathmatcher", "Path(`/x`) || PathPrefix"), ingressTakeover},
		"a holder's shorter rule":          {annotated(ingress("a/w", "traefik", "~"+shop+"/apiv2"), options+"pathmatcher", "Path"), onTraefik("b/w", shop, "/api"), ingressTakeover},
		"another controller":               {gw.Ingress("a/w", "nginx", shop, "=/pay"), gw.Ingress("b/w", "nginx", shop, "/"), free},
	} {
		assert.Equal(t, row.want, rulesOf(withGateways(t, "").stores(row.held).apply(row.written)), name)
	}
}

func TestIngressesWithoutAClassAreRankedWhereTraefikRuns(t *testing.T) {
	c := withGateways(t, "").stores(gw.Ingress("a/web", "", shop, "/"))
	written := annotated(gw.Ingress("b/web", "", "", "/"), "traefik.ingress.kubernetes.io/router.priority", "9999")
	assert.Empty(t, c.apply(written).Findings)
	c.SetIngressClass("edge", "traefik.io/ingress-controller")
	assert.Equal(t, ingressTakeover, rulesOf(c.apply(written)))
}

func TestAnEditThatOnlyRaisesARankOnTraefikIsJudged(t *testing.T) {
	c := withGateways(t, "").stores(gw.Ingress("a/pay", "traefik", shop, "/pay"), gw.Ingress("b/web", "traefik", shop, "/"))
	assert.Equal(t, ingressTakeover, rulesOf(c.apply(annotated(gw.Ingress("b/web", "traefik", shop, "/"), "traefik.ingress.kubernetes.io/router.priority", "999"))))
	c = withGateways(t, "").stores(gw.HTTP("a/web", edge, shop), gw.HTTP("b/web", edge, "*.example.com"))
	assert.Equal(t, routeTakeover, rulesOf(c.apply(gw.HTTP("b/web", edge, "*.example.com a-name-that-is-rather-longer.example.org"))))
}

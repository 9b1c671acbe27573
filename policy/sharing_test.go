package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/policy"
	gw "example.com/handover/test/gatewaytest"
)

const duplicateIngress, ingressTakeover = "duplicate-ingress", "ingress-takeover"

func labelled(name string, labels map[string]string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
}

// eitherAPI makes an Ingress or an HTTPRoute, with the names of its two rules.
var eitherAPI = []struct {
	duplicate, takeover string
	make                func(id, host string, paths ...string) metav1.Object
}{
	{duplicateIngress, ingressTakeover, func(id, host string, paths ...string) metav1.Object {
		ingress := gw.Ingress(id, "nginx", host, paths[0])
		for _, path := range paths[1:] {
			ingress.Spec.Rules = append(ingress.Spec.Rules, gw.Ingress(id, "nginx", host, path).Spec.Rules...)
		}
		return ingress
	}},
	{duplicateRoute, routeTakeover, func(id, host string, paths ...string) metav1.Object { return gw.HTTP(id, public, host, paths...) }},
}

func TestWhatConsentCovers(t *testing.T) {
	const takeover, duplicate, wildcard = "takeover", "duplicate", "*.example.com"
	for name, row := range map[string]struct{ consent, heldHost, path, want string }{
		"none":                              {"", shop, "/login", takeover},
		"by name":                           {"with=c, B ,d", shop, "/login", free},
		"everyone":                          {"with=*", shop, "/login", free},
		"another namespace":                 {"with=bb,c", shop, "/login", takeover},
		"by labels":                         {"with-selector=env in (preview,qa),!frozen", shop, "/login", free},
		"other labels":                      {"with-selector=env=prod", shop, "/login", takeover},
		"a blank selector":                  {"with-selector= ", shop, "/login", takeover},
		"a broken selector":                 {"with-selector=env:preview", shop, "/login", takeover},
		"a broken selector beside a name":   {"with-selector=env:preview;with=b", shop, "/login", free},
		"under a shared prefix":             {"with=b;paths=/x,/oauth2/", shop, "/oauth2/start", free},
		"beside it":                         {"with=b;paths=/oauth2", shop, "/oauth2x", takeover},
		"no prefix at all":                  {"with=b;paths=", shop, "/login", takeover},
		"prefixes alone":                    {"paths=/login", shop, "/login", takeover},
		"too long to read":                  {"with=b" + strings.Repeat(",c", policy.MaxConsentBytes), shop, "/login", takeover},
		"never an equal route":              {"with=*", shop, "/", duplicate},
		"never a challenge":                 {"with=*", shop, acme, takeover},
		"nor a prefix that gets challenges": {"with=*", shop, "/.well-known", takeover},
		"another well-known path":           {"with=*", shop, "/.well-known/openid-configuration", free},
		"a host under a wildcard":           {"with=b", wildcard, "/", free},
		"and its challenge":                 {"with=b", wildcard, acme, free},
	} {
		for _, api := range eitherAPI {
			c := withGateways(t, "").stores(labelled("b", map[string]string{"env": "preview"}), gw.Sharing(api.make("a/web", row.heldHost, "/"), row.consent))
			want := map[string]string{takeover: api.takeover, duplicate: api.duplicate}[row.want]
			assert.Equal(t, want, rulesOf(c.apply(api.make("b/web", shop, row.path))), "%s, under %s", name, api.takeover)
		}
	}
}

func TestAWritersOwnConsentOpensNothing(t *testing.T) {
	for _, api := range eitherAPI {
		c := withGateways(t, "").stores(api.make("a/web", shop, "/"))
		assert.Equal(t, api.takeover, rulesOf(c.apply(gw.Sharing(api.make("b/web", shop, "/login"), "with=*"))))
		c = withGateways(t, hostScope).stores(api.make("a/web", shop, "/app"))
		assert.Equal(t, api.duplicate, rulesOf(c.apply(gw.Sharing(api.make("b/web", shop, "/"), "with=*"))))
	}
}

func TestASelectorLetsInNoNamespaceThatIsUnknown(t *testing.T) {
	for selector, want := range map[string]string{"env!=prod": ingressTakeover, "kubernetes.io/metadata.name=b": free} {
		c := withGateways(t, "").stores(gw.Sharing(gw.Ingress("a/web", "nginx", shop, "/"), "with-selector="+selector))
		assert.Equal(t, want, rulesOf(c.apply(gw.Ingress("b/web", "nginx", shop, "/login"))), selector)
	}
}

func TestOneHolderThatRefusesIsFoundAmongManyThatConsent(t *testing.T) {
	c := withGateways(t, "")
	for i := range 60 {
		c.stores(gw.Sharing(gw.Ingress(fmt.Sprintf("n%02d/w%02d", i/2*(i%2), i), "nginx", "*.example.com", fmt.Sprint("/p", i)), "with=b"))
	}
	written := gw.Ingress("b/web", "nginx", shop, "/")
	assert.Empty(t, c.apply(written).Findings)
	assert.Equal(t, []string{takeover(shop+"/ (class nginx)", "*.example.com/z (class nginx)", "z/z")},
		said(c.stores(gw.Ingress("z/z", "nginx", "*.example.com", "/z")).apply(written)))
}

func TestADenialSaysWhatToAskFor(t *testing.T) {
	const ask = "Its owner can agree with: kubectl annotate --overwrite ingress web -n a "
	for consent, want := range map[string][]string{
		"":                      {ask + "policy.example.com/share-with=b"},
		"with=d,c,$(reboot)":    {ask + "policy.example.com/share-with=c,d,b"},
		"with=b;paths=/it's":    {ask + `'policy.example.com/share-paths=/it'\''s,/login'`},
		"with=c;paths=/x":       {ask + "policy.example.com/share-with=c,b policy.example.com/share-paths=/x,/login"},
		"with-selector=env:dev": {"Its annotation policy.example.com/share-with-selector cannot be read, and lets nobody in.", ask + "policy.example.com/share-with=b"},
	} {
		c := withGateways(t, "").stores(gw.Sharing(gw.Ingress("a/web", "nginx", shop, "/"), consent))
		findings := c.apply(gw.Ingress("b/web", "nginx", shop, "/login")).Findings
		require.Len(t, findings, 1)
		assert.Equal(t, want, findings[0].Remedy[1:], consent)
		assert.NotContains(t, c.apply(gw.Ingress("b/web", "nginx", shop, acme)).Findings[0].Message(), "annotate", "no consent would help")
	}
}

func TestOneCommandAsksForEachPathOfAWrite(t *testing.T) {
	for _, api := range eitherAPI {
		c := withGateways(t, "").stores(gw.Sharing(api.make("a/web", shop, "/"), "with=b;paths=/x"))
		findings := c.apply(api.make("b/web", shop, "/blog", "/x/y", "/docs")).Findings
		require.Len(t, findings, 2)
		for _, finding := range findings {
			assert.Regexp(t, `-n a policy.example.com/share-paths=/x,/blog,/docs$`, finding.Message())
		}
	}
}

func TestAnIngressPathMayBeReadAsAPattern(t *testing.T) {
	for name, row := range map[string]struct{ held, consent, written, want string }{
		"a holder of all the rest":      {"/(.*)", "", "/login", ingressTakeover},
		"of all under a prefix":         {"/api(/|$)(.*)", "", "/api/login", ingressTakeover},
		"but not beside it":             {"/api(/|$)(.*)", "", "/api-docs(/|$)(.*)", free},
		"one route in two spellings":    {"/api/*", "with=*", "/api/(.*)", duplicateIngress},
		"a shared prefix":               {"/", "with=b;paths=/blog", "/blog(/|$)(.*)", free},
		"alternatives within it":        {"/", "with=b;paths=/blog", "/blog/(feed|rss)", free},
		"an alternative that leaves it": {"/", "with=b;paths=/blog", "/blog/x|/login", ingressTakeover},
		"or that only seems bracketed":  {"/", "with=b;paths=/blog", "/blog/[(]|/login|[)]", ingressTakeover},
		"a challenge in brackets":       {"/", "with=*", "/.well-know[n]/acme-challenge/", ingressTakeover},
		"with a dot for a letter":       {"/", "with=*", "/.well.known/acme-challenge", ingressTakeover},
		"in capitals":                   {"/", "with=*", "/.WELL-KNOWN/acme-challenge", ingressTakeover},
		"under a star":                  {"/", "with=*", "/*/acme-challenge/*", ingressTakeover},
		"after an optional start":       {"/", "with=*", "/x?.well-known/acme-challenge", ingressTakeover},
		"a file, which is no challenge": {"/", "with=*", "/favicon.ico", free},
		"a well-known one":              {"/", "with=*", "/.well-known/security.txt", free},
	} {
		c := withGateways(t, "").stores(gw.Sharing(ingress("a/web", "nginx", "~"+shop+row.held), row.consent))
		assert.Equal(t, row.want, rulesOf(c.apply(ingress("b/web", "nginx", "~"+shop+row.written))), name)
	}
	c := withGateways(t, "").stores(gw.Sharing(ingress("a/web", "nginx", shop+"/"), "with=b;paths=/blog"), ingress("b/blog", "nginx", shop+"/blog"))
	assert.Equal(t, ingressTakeover, rulesOf(c.apply(ingress("b/web", "nginx", "~"+shop+"/blog/x|/login"))), "a route of its own is no way out")

	c = withGateways(t, "").stores(ingress("a/web", "nginx", "~"+shop+"/api(/|$)(.*)"))
	c.SetNamespace(excepted("b", terms{"expires": "2030-01-02T13:00:00Z", "reason": "r", "paths": shop + "/api(/|$)(.*)"}))
	assert.Len(t, c.apply(ingress("b/web", "nginx", "~"+shop+"/api(/|$)(.*)")).With(policy.EffectExcepted), 1, "an exception names the path as it is written")
}

// redirecting returns the route with a redirect in place of its backend.
func redirecting(route *gatewayv1.HTTPRoute, redirect gatewayv1.HTTPRequestRedirectFilter) *gatewayv1.HTTPRoute {
	route.Spec.Rules[0].BackendRefs = nil
	route.Spec.Rules[0].Filters = []gatewayv1.HTTPRouteFilter{{Type: gatewayv1.HTTPRouteFilterRequestRedirect, RequestRedirect: &redirect}}
	return route
}

func TestAHostServedOnlyOverTLSIsNotFreeOverPlainHTTP(t *testing.T) {
	toHTTPS, elsewhere := gatewayv1.HTTPRequestRedirectFilter{Scheme: new("https")}, gatewayv1.HTTPRequestRedirectFilter{Hostname: new(gatewayv1.PreciseHostname("b.io"))}
	for _, gateway := range []string{public, edge} {
		plain, holder := gateway+"#http", func(consent string) metav1.Object {
			return gw.Sharing(gw.HTTP("a/web", gateway+"#https", shop), consent)
		}
		for name, row := range map[string]struct {
			held, written metav1.Object
			want          string
		}{
			"the whole host":         {holder("with=*"), gw.HTTP("b/web", plain, shop), routeTakeover},
			"a path":                 {holder(""), gw.HTTP("b/web", plain, shop, "/login"), routeTakeover},
			"a path, with consent":   {holder("with=b"), gw.HTTP("b/web", gateway, shop, "/login"), free},
			"the challenges":         {holder("with=*"), gw.HTTP("b/web", plain, shop, "/.well-known"), routeTakeover},
			"by a wildcard":          {holder(""), gw.HTTP("b/web", plain, "*.example.com"), routeTakeover},
			"a host of a TLSRoute":   {gw.TLS("a/web", gateway, shop), gw.HTTP("b/web", plain, shop), routeTakeover},
			"a redirect elsewhere":   {holder(""), redirecting(gw.HTTP("b/web", plain, shop), elsewhere), routeTakeover},
			"a redirect to HTTPS":    {holder(""), redirecting(gw.HTTP("b/web", plain, shop), toHTTPS), free},
			"the Gateway's own":      {holder(""), gw.HTTP("infra/web", plain, shop), free},
			"another host":           {holder(""), gw.HTTP("b/web", plain, "blog.example.com"), free},
			"around a guest's path":  {gw.HTTP("a/web", gateway+"#https", shop, "/blog"), gw.HTTP("b/web", plain, shop), free},
			"a host on both already": {gw.HTTP("a/web", gateway, shop), gw.HTTP("b/web", plain, "*.example.com"), free},
		} {
			c := withGateways(t, "").stores(redirecting(gw.HTTP("infra/https", plain, ""), toHTTPS), row.held)
			assert.Equal(t, row.want, rulesOf(c.apply(row.written)), "%s, on %s", name, gateway)
		}
		c := withGateways(t, "").stores(holder(""), redirecting(gw.HTTP("b/web", plain, shop), toHTTPS))
		assert.Equal(t, routeTakeover, rulesOf(c.apply(gw.HTTP("b/web", plain, shop))), "a redirect that gets a backend")
	}
}

func TestAMistakeInAConsentIsNamed(t *testing.T) {
	for consent, want := range map[string]string{
		"with=a b":              `share-with has "a b", which is neither a namespace nor *`,
		"with=a;paths=api":      `share-paths has "api", which does not start with /`,
		"with-selector=env:dev": `share-with-selector is "env:dev", which is not a label selector`,
	} {
		warnings := policy.ConsentWarnings(policy.RuleIngressTakeover, gw.Sharing(gw.Ingress("a/web", "", shop, "/"), consent).Annotations)
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0].Problem, want)
	}
}

func TestASharedPathIsOneNamespacesOnEveryHost(t *testing.T) {
	const shared = "sharedPaths: [{namespace: sso, path: /oauth2}]\n"
	for _, api := range eitherAPI {
		c := withGateways(t, shared).stores(api.make("a/web", shop, "/"), api.make("a/own", "blog.example.com", "/oauth2"))
		assert.Empty(t, c.apply(api.make("sso/proxy", shop, "/oauth2/start")).Findings)
		assert.Equal(t, api.takeover, rulesOf(c.apply(api.make("sso/proxy", shop, "/login"))))
		assert.Equal(t, api.takeover, rulesOf(c.apply(api.make("b/proxy", shop, "/oauth2"))))
		assert.Equal(t, api.duplicate, rulesOf(c.apply(api.make("sso/proxy", "blog.example.com", "/oauth2"))))
		assert.Equal(t, api.takeover, rulesOf(c.stores(api.make("sso/proxy", shop, "/oauth2")).apply(api.make("sso/solver", shop, acme))))

		for _, scope := range []string{"", hostScope} {
			c = withGateways(t, shared+scope).stores(api.make("sso/proxy", shop, "/oauth2"))
			assert.Empty(t, c.apply(api.make("a/web", shop, "/")).Findings, "the holder may come second")
			assert.True(t, c.apply(api.make("a/web", shop, "/oauth2/callback")).Denied())
		}
	}
	c := withGateways(t, shared)
	for i := range 300 {
		c.stores(gw.HTTP(fmt.Sprintf("n%d/web", i), public, fmt.Sprintf("h%d.example.com", i)))
	}
	assert.Empty(t, c.apply(gw.HTTP("sso/proxy", public, "*.example.com", "/oauth2")).Findings)

	for typed, want := range map[string]string{"{namespace: sso, path: /}": "sharedPaths[0].path", "{namespace: 'a b', path: /x}": "sharedPaths[0].namespace"} {
		_, err := policy.ParseSettings([]byte("sharedPaths: [" + typed + "]"))
		assert.ErrorContains(t, err, want)
	}
}

func TestAGuestCannotObtainTheHostsCertificate(t *testing.T) {
	for _, api := range eitherAPI {
		c := withGateways(t, "").stores(gw.Sharing(api.make("a/web", shop, "/"), "with=b"), api.make("b/web", shop, "/blog"))
		assert.Equal(t, api.takeover, rulesOf(c.apply(api.make("b/solver", shop, acme))))
		assert.Empty(t, c.apply(api.make("a/solver", shop, acme)).Findings)

		c = withGateways(t, "").stores(api.make("a/web", shop, "/app", "/"), gw.Sharing(api.make("b/web", shop, "/blog"), "with=c"), api.make("c/web", shop, "/blog/feed"))
		assert.Equal(t, api.takeover, rulesOf(c.apply(api.make("b/solver", shop, acme))), "its consent was withdrawn")
		assert.Equal(t, api.takeover, rulesOf(c.apply(api.make("c/solver", shop, acme))), "the guest of a guest")

		c = withGateways(t, "").stores(api.make("a/web", shop, "/app"), api.make("a/solver", shop, acme+"-of-a"), api.make("b/web", shop, "/blog"))
		assert.Empty(t, c.apply(api.make("b/solver", shop, acme)).Findings, "neither is the other's guest")
	}
	spare := withGateways(t, "").stores(gw.Gateway("infra/wide", "envoy", "http HTTP 80", "admin HTTPS 8443"),
		gw.HTTP("a/web", "infra/wide#http", shop), gw.HTTP("b/web", "infra/wide#admin", shop))
	assert.Equal(t, routeTakeover, rulesOf(spare.apply(gw.HTTP("b/solver", "infra/wide#http", shop, acme))), "the host on a spare port")
	wild := withGateways(t, "").stores(gw.HTTP("a/web", edge, shop), gw.HTTP("b/web", edge, "*.example.com"))
	assert.Equal(t, routeTakeover, rulesOf(wild.apply(gw.HTTP("b/solver", edge, "*.example.com", acme))), "a solver for every host")
	overTLS := withGateways(t, "").stores(gw.HTTP("a/web", public+"#https", shop, "/app", "/"), gw.HTTP("b/web", public+"#https", shop, "/blog"))
	assert.Equal(t, routeTakeover, rulesOf(overTLS.apply(gw.HTTP("b/solver", public+"#http", shop, acme))))
	assert.Empty(t, overTLS.apply(gw.HTTP("a/solver", public+"#http", shop, acme)).Findings)
	c := withGateways(t, "").stores(gw.Sharing(gw.HTTP("a/web", public, shop), "with=b"))
	for match, want := range map[string]string{"/ x-branch:pr-12": free, "/ GET": routeTakeover, "/ accept:*/*": routeTakeover, "~token": routeTakeover} {
		assert.Equal(t, want, rulesOf(c.apply(gw.HTTP("b/web", public, shop, match))), match)
	}
}

func TestConsentCoversGRPCBesideHTTP(t *testing.T) {
	for _, gateway := range []string{public, edge} {
		holder := gw.Sharing(gw.HTTP("a/web", gateway, shop), "with=b")
		for _, call := range []string{"", "pkg.Cart"} {
			assert.Empty(t, withGateways(t, "").stores(holder).apply(gw.GRPC("b/rpc", gateway, shop, call)).Findings)
		}
		c := withGateways(t, "").stores(gw.GRPC("b/rpc", gateway, shop, "pkg.Cart"))
		assert.Empty(t, c.apply(holder).Findings, "the holder may come second")
		assert.True(t, c.apply(gw.Sharing(gw.HTTP("a/web", gateway, shop, "/pkg.Cart/Pay"), "with=b")).Denied())
	}
}

func TestASurroundingRouteIsWarned(t *testing.T) {
	for _, api := range eitherAPI {
		c := withGateways(t, "").stores(api.make("b/blog", shop, "/blog"))
		for _, host := range []string{shop, "*.example.com"} {
			verdict := c.apply(api.make("a/web", host, "/"))
			require.Len(t, verdict.Findings, 1, api.takeover)
			assert.Regexp(t, "^warn "+api.takeover+": .* surrounds shop.example.com/blog .*b/blog, which keeps its traffic.$", said(verdict)[0])
			assert.Empty(t, c.apply(gw.Sharing(api.make("a/web", host, "/"), "with=b")).Findings)
		}
		assert.NotContains(t, strings.Join(said(c.apply(api.make("a/web", shop, "/", "/blog"))), "\n"), "surrounds", "a duplicate may not keep its traffic")
		assert.Empty(t, c.stores(api.make("a/web", shop, "/")).apply(api.make("b/more", shop, "/blog/feed")).Findings, "whoever was first keeps its part")
	}
}

func TestThePlatformsFallbackKeepsNobodyFromAFreeHost(t *testing.T) {
	redirect := func(id, parent string) *gatewayv1.HTTPRoute {
		route := gw.HTTP(id, parent, "")
		route.Spec.Rules[0].BackendRefs = nil
		return route
	}
	own := gw.HTTP("b/web", "b/gateway", shop)
	for name, row := range map[string]struct {
		held    []metav1.Object
		written metav1.Object
		want    string
	}{
		"a redirect":                         {[]metav1.Object{redirect("infra/https", public+"#http")}, gw.HTTP("b/web", public, shop), free},
		"a wildcard":                         {[]metav1.Object{gw.HTTP("infra/all", edge, "*.example.com", "/api")}, gw.HTTP("b/web", edge, shop), free},
		"an Ingress on its proxy":            {[]metav1.Object{gw.HTTP("infra/all", edge, "")}, gw.Ingress("b/web", "traefik", shop, "/api"), free},
		"a solver for a Gateway of its own":  {[]metav1.Object{redirect("infra/https", public+"#http"), own}, gw.HTTP("b/solver", public+"#http", shop, acme), free},
		"somebody else's solver for it":      {[]metav1.Object{redirect("infra/https", public+"#http"), own}, gw.HTTP("c/solver", public+"#http", shop, acme), routeTakeover},
		"a redirect on a listener's host":    {[]metav1.Object{redirect("infra/https", "infra/named")}, gw.HTTP("b/solver", "infra/named", shop, acme), free},
		"a backend on a listener's host":     {[]metav1.Object{gw.HTTP("infra/shop", "infra/named", "")}, gw.HTTP("b/web", "infra/named", shop, "/login"), routeTakeover},
		"a host that it names":               {[]metav1.Object{gw.HTTP("infra/shop", public, shop)}, gw.HTTP("b/web", public, shop, "/login"), routeTakeover},
		"a path on every host":               {[]metav1.Object{redirect("infra/https", public)}, gw.HTTP("b/web", public, "", "/login"), routeTakeover},
		"a host that is not free":            {[]metav1.Object{redirect("infra/https", public), gw.HTTP("a/web", public, shop)}, gw.HTTP("b/web", public, shop, "/login"), routeTakeover},
		"a tenant's catch-all":               {[]metav1.Object{redirect("a/https", public)}, gw.HTTP("b/web", public, shop), routeTakeover},
		"and after a listener's host":        {[]metav1.Object{gw.HTTP("a/web", "infra/named", shop)}, redirect("infra/https", "infra/named"), free},
		"the fallback comes after the hosts": {[]metav1.Object{gw.HTTP("a/web", public, shop)}, redirect("infra/https", public), free},
	} {
		verdict := withGateways(t, "").stores(row.held...).apply(row.written)
		if assert.Equal(t, row.want, rulesOf(verdict), name); row.want == free {
			assert.Empty(t, verdict.Findings, name)
		}
	}
}

func TestANamedHostCutsOffAWildcardsOtherPaths(t *testing.T) {
	c := withGateways(t, "").stores(gw.HTTP("auth/callback", public+" "+edge, "*.example.com", "/callback"))
	assert.Equal(t, []string{"deny route-takeover: shop.example.com on Gateway infra/public would be cut off from the paths that HTTPRoute auth/callback has on *.example.com: " +
		"Envoy tries only the narrowest host."}, said(c.apply(gw.HTTP("b/blog", public, shop, "/blog"))))
	assert.Empty(t, c.apply(gw.HTTP("b/blog", edge, shop, "/blog")).Findings, "Traefik has one table")
	assert.Empty(t, c.stores(gw.HTTP("a/web", public, shop, "/shop")).apply(gw.HTTP("b/blog", public, shop, "/blog")).Findings, "it is cut off already")
}

func TestListenerSetsAreJudged(t *testing.T) {
	set := func(id, listener string) metav1.Object { return gw.ListenerSet(id, public, listener) }
	web := gw.HTTP("a/web", public, shop, "/app")
	for name, row := range map[string]struct {
		held, written metav1.Object
		want          string
	}{
		"a host that a route serves":   {web, set("c/tls", "s HTTPS 443 "+shop), routeTakeover},
		"a wildcard over it":           {web, set("c/tls", "s HTTPS 443 *.example.com"), routeTakeover},
		"another host":                 {web, set("c/tls", "s HTTPS 443 blog.example.com"), free},
		"another port":                 {web, set("c/tls", "s HTTPS 8443 "+shop), free},
		"the holder's own":             {web, set("a/tls", "s HTTPS 443 "+shop), free},
		"the Gateway's own":            {web, set("infra/tls", "s HTTPS 443 "+shop), free},
		"with consent":                 {gw.Sharing(gw.HTTP("a/web", public, shop), "with=c"), set("c/tls", "s HTTPS 443 "+shop), free},
		"for a route that asks for it": {gw.HTTP("a/web", public+" set:c/tls", shop), set("c/tls", "s HTTPS 443 "+shop), free},
		"over the fallback":            {gw.HTTP("infra/all", public, ""), set("c/tls", "s HTTPS 443 "+shop), free},
		"another set's listener":       {gw.Sharing(set("a/tls", "s HTTPS 443 "+shop), "with=*"), set("c/tls", "s HTTPS 443 "+shop), duplicateRoute},
		"a route after a listener":     {set("c/tls", "s HTTPS 443 "+shop), gw.HTTP("a/web", "set:c/tls", shop), free},
	} {
		assert.Equal(t, row.want, rulesOf(withGateways(t, "").stores(row.held).apply(row.written)), name)
	}
	c := withGateways(t, "").stores(web, set("c/tls", "s HTTPS 443 blog.example.com"))
	assert.Equal(t, routeTakeover, rulesOf(c.apply(set("c/tls", "s HTTPS 443 "+shop))), "an update")
}

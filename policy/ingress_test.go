package policy_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/policy"
)

const (
	legacyClass = "kubernetes.io/ingress.class"
	serverAlias = "nginx.ingress.kubernetes.io/server-alias"
	hostScope   = "ingressScope: host"
	challenge   = "/.well-known/acme-challenge/t0k-en"
)

func duplicate(route, holder string) string {
	return fmt.Sprintf("deny duplicate-ingress: %s is already served by Ingress %s.", route, holder)
}

func takeover(route, from, holder string) string {
	return fmt.Sprintf("deny ingress-takeover: %s takes traffic from %s of Ingress %s.", route, from, holder)
}

func TestIngressCases(t *testing.T) {
	type ingresses = []*networkingv1.Ingress
	held := func(routes ...string) ingresses { return ingresses{ingress("a/old", "nginx", routes...)} }
	arrives := func(routes ...string) *networkingv1.Ingress { return ingress("b/new", "nginx", routes...) }
	rootHeld := []string{duplicate("x.io/ (class nginx)", "a/old")}
	fallback := func(object *networkingv1.Ingress) {
		object.Spec.DefaultBackend = &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "any"}}
	}
	for _, test := range []struct {
		name, settings string
		existing       ingresses
		written        *networkingv1.Ingress
		want           []string
	}{
		{"the same route in another namespace", "", held("x.io/"), arrives("x.io/"), rootHeld},
		{"an update meets its own cached self", "", held("x.io/"), ingress("a/old", "nginx", "x.io/", "x.io/more"), nil},
		{"an update adds a rule held elsewhere", "", append(held("x.io/"), arrives("y.io/")), arrives("y.io/", "x.io/"), rootHeld},
		{
			"clashes in the third rule and the second path are all listed, in order", "",
			append(held("z.io/"), ingress("c/other", "nginx", "x.io/two")),
			with(arrives("w.io/", "x.io/one", "z.io/"), func(object *networkingv1.Ingress) {
				http := object.Spec.Rules[1].HTTP
				http.Paths = append(http.Paths, arrives("x.io/two").Spec.Rules[0].HTTP.Paths...)
			}),
			[]string{duplicate("x.io/two (class nginx)", "c/other"), duplicate("z.io/ (class nginx)", "a/old")},
		},
		{"different classes", "", ingresses{ingress("a/old", "internal", "x.io/")}, ingress("b/new", "public", "x.io/"), nil},
		{
			"classes of one controller", "sameControllerClasses: [[nginx, legacy]]",
			ingresses{ingress("a/old", "legacy", "x.io/")}, arrives("x.io/"), rootHeld,
		},
		{"the legacy annotation meets the field", "", ingresses{annotated(ingress("a/old", "", "x.io/"), legacyClass, "nginx")}, arrives("x.io/"), rootHeld},
		{"the annotation and the field both claim", "", held("x.io/"), annotated(ingress("b/new", "other", "x.io/"), legacyClass, "nginx"), rootHeld},
		{"a holder with no class meets every class", "", ingresses{ingress("a/old", "", "x.io/")}, arrives("x.io/"), rootHeld},
		{"a write with no class meets every class", "", held("x.io/"), ingress("b/new", "", "x.io/"), []string{duplicate("x.io/ (no class)", "a/old")}},
		{"an update changes class", "", append(held("x.io/"), ingress("b/new", "other", "x.io/")), arrives("x.io/"), rootHeld},
		{"two teams share a host", "", held("x.io/shop"), arrives("x.io/blog"), nil},
		{"two teams share a host in host scope", hostScope, held("x.io/shop"), arrives("x.io/blog"), []string{duplicate("x.io (class nginx)", "a/old")}},
		{"a canary in the same namespace", "", held("x.io/"), ingress("a/canary", "nginx", "x.io/"), nil},
		{
			"an old duplicate sheds a finalizer", "", append(held("x.io/"), arrives("x.io/")),
			with(arrives("x.io/"), func(object *networkingv1.Ingress) { object.DeletionTimestamp = &metav1.Time{Time: noon} }), nil,
		},
		{"an old duplicate changes its pathType", "", append(held("x.io/"), arrives("~x.io/")), arrives("x.io/"), nil},
		{"an old duplicate names its class", "", append(held("x.io/"), ingress("b/new", "", "x.io/")), arrives("x.io/"), nil},
		{"two rules without a host", "", held("/"), arrives("/"), []string{duplicate("/ on no host (class nginx)", "a/old")}},
		{"no host is a host of its own", "", held("/"), arrives("x.io/"), nil},
		{"no host, with a load balancer each", "dedicatedLoadBalancerClasses: [nginx]", held("/"), arrives("/"), nil},
		{"a host, with a load balancer each", "dedicatedLoadBalancerClasses: [nginx]", held("x.io/"), arrives("x.io/"), rootHeld},
		{"a default backend alone", "", held("/"), with(arrives(), fallback), []string{duplicate("/ on no host (class nginx)", "a/old")}},
		{"a default backend beside rules", "", held("/"), with(arrives("x.io/"), fallback), nil},
		{"a host with no paths", "", held("x.io/"), with(arrives("x.io/p"), func(object *networkingv1.Ingress) { object.Spec.Rules[0].HTTP = nil }), rootHeld},
		{"an omitted path", "", held("x.io/"), arrives("~x.io"), rootHeld},
		{"a prefix with a trailing slash", "", held("x.io/foo"), arrives("x.io/foo/"), []string{duplicate("x.io/foo (class nginx)", "a/old")}},
		{"the same path of another type", "", held("x.io/foo"), arrives("=x.io/foo"), []string{duplicate("x.io/foo (class nginx)", "a/old")}},
		{"exact paths that differ by a slash", "", held("=x.io/foo"), arrives("=x.io/foo/"), nil},
		{"repeated trailing slashes", "", held("~x.io/"), arrives("~x.io///"), rootHeld},
		{"a cloud controller's prefix", "", held("x.io/"), arrives("~x.io/*"), rootHeld},
		{"the same wildcard", "", held("*.x.io/"), arrives("*.x.io/"), []string{duplicate("*.x.io/ (class nginx)", "a/old")}},
		{"a host under a wildcard", "", held("*.x.io/"), arrives("a.x.io/"), []string{takeover("a.x.io/ (class nginx)", "*.x.io/ (class nginx)", "a/old")}},
		{"a wildcard covers one label only", "", held("*.x.io/"), arrives("a.b.x.io/", "x.io/"), nil},
		{
			"a wildcard arrives over a host", "", held("a.x.io/"), arrives("*.x.io/"),
			[]string{"warn ingress-takeover: *.x.io/ (class nginx) surrounds a.x.io/ (class nginx) of Ingress a/old, which keeps its traffic."},
		},
		{
			"an exact path becomes a prefix", "", append(held("x.io/"), arrives("=x.io/login")), arrives("x.io/login"),
			[]string{takeover("x.io/login (class nginx)", "x.io/ (class nginx)", "a/old")},
		},
		{
			"a longer path under a prefix", "", held("x.io/api"), arrives("x.io/api/login"),
			[]string{takeover("x.io/api/login (class nginx)", "x.io/api (class nginx)", "a/old")},
		},
		{"a path that only starts alike", "", held("x.io/api"), arrives("x.io/apiary"), nil},
		{"a path under an exact one", "", held("=x.io/api"), arrives("x.io/api/login"), nil},
		{"a path under the writer's own prefix", "", append(held("x.io/"), ingress("b/api", "nginx", "x.io/api")), arrives("x.io/api/login"), nil},
		{
			"a takeover in warn mode", "rules: {ingress-takeover: warn}", held("x.io/"), arrives("x.io/login"),
			[]string{"warn ingress-takeover: x.io/login (class nginx) takes traffic from x.io/ (class nginx) of Ingress a/old."},
		},
		{"a server alias names a held host", "", held("x.io/"), annotated(arrives("y.io/"), serverAlias, "w.io, X.io"), rootHeld},
		{"a held server alias", "", ingresses{annotated(held("y.io/")[0], serverAlias, "x.io")}, arrives("x.io/"), rootHeld},
		{"a rule in warn mode", "rules: {duplicate-ingress: warn}", held("x.io/"), arrives("x.io/"), []string{"warn" + rootHeld[0][len("deny"):]}},
		{"a rule that is off", "rules: {duplicate-ingress: off}", held("x.io/"), arrives("x.io/"), nil},
		{
			"the solver's label on another route", "", held("x.io/"),
			with(arrives("x.io/"), func(object *networkingv1.Ingress) {
				object.Labels = map[string]string{"acme.cert-manager.io/http01-solver": "true"}
			}), rootHeld,
		},
		{
			"a solver from a namespace with no route on the host", "", held("x.io/shop"), arrives("=x.io" + challenge),
			[]string{"deny ingress-takeover: x.io" + challenge + " (class nginx) could obtain the certificate of a host that Ingress a/old serves."},
		},
		{
			"a solver whose only standing is in an unused class", "", append(held("x.io/"), ingress("b/decoy", "unused", "x.io/")), arrives("=x.io" + challenge),
			[]string{"deny ingress-takeover: x.io" + challenge + " (class nginx) could obtain the certificate of a host that Ingress a/old serves."},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.Equal(t, test.want, said(newCluster(t, test.settings).has(test.existing...).write(test.written)))
		})
	}
}

func TestSolverWorksInEitherNamespaceThatSharesAHost(t *testing.T) {
	for _, scope := range []string{"route", "host"} {
		c := newCluster(t, "{rules: {ingress-takeover: enforce}, ingressScope: "+scope+"}")
		c.has(ingress("a/old", "nginx", "x.io/"), ingress("b/new", "nginx", "x.io/"))
		for _, namespace := range []string{"a", "b"} {
			solver := ingress(namespace+"/cm-acme-http-solver", "nginx", "=x.io"+challenge)
			assert.Empty(t, said(c.write(solver)), "%s in %s scope", namespace, scope)
			c.has(solver)
		}
	}
}

func TestDenialNamesTheOwnerAndAWayOn(t *testing.T) {
	c := newCluster(t, "helpURL: https://wiki.example.com/routes").has(ingress("default/auth-svc", "nginx", "auth.example.com/"))
	c.SetNamespace(withContact("default", "identity@example.com"))

	verdict := c.write(ingress("authentication/auth", "nginx", "auth.example.com/"))

	require.Len(t, verdict.Findings, 1)
	assert.Equal(t, `duplicate-ingress: auth.example.com/ (class nginx) is already served by Ingress default/auth-svc.
Use another host or path, or ask its owner (identity@example.com).
If it is yours and is moving here: handover plan auth-svc --from default --to authentication
Help: https://wiki.example.com/routes`, verdict.Findings[0].String())
}

func TestTypedTextCannotSteerATerminal(t *testing.T) {
	c := newCluster(t, "").has(ingress("a/old", "nginx", "x.io/"))
	c.SetNamespace(withContact("a", "me\x1b[2J\nRun: rm\u202e"+strings.Repeat("x", 5000)))

	remedy := c.write(ingress("b/new", "nginx", "x.io/")).Findings[0].Remedy[0]

	assert.Contains(t, remedy, "(me\ufffd[2J\ufffdRun: rm\ufffdxxx")
	assert.Less(t, len(remedy), 200)
}

func TestACrowdedRouteIsStillDeniedPastTheExceptionsPeers(t *testing.T) {
	c := newCluster(t, "")
	var peers []string
	for i := range 40 {
		peers = append(peers, fmt.Sprintf("peer%02d", i))
		c.has(ingress(peers[i]+"/web", "nginx", "x.io/"))
	}
	c.has(ingress("zebra/web", "nginx", "x.io/"))
	c.SetNamespace(excepted("b", terms{"expires": "2030-01-02T13:00:00Z", "reason": "r", "peers": strings.Join(peers, ",")}))

	denials := c.write(ingress("b/new", "nginx", "x.io/")).With(policy.EffectDeny)

	assert.Equal(t, []string{duplicate("x.io/ (class nginx)", "zebra/web")}, said(policy.Verdict{Findings: denials}))
}

func TestTooManyRoutesIsAnError(t *testing.T) {
	var routes, aliases []string
	for i := range 3000 {
		routes, aliases = append(routes, fmt.Sprintf("x.io/%d", i)), append(aliases, fmt.Sprintf("h%d.io", i))
	}
	c := newCluster(t, "")
	huge := policy.NewIngress(annotated(ingress("b/new", "nginx", routes...), serverAlias, strings.Join(aliases, ",")))

	_, err := c.engine.Judge(t.Context(), c.IngressFacts(c.settings, c.Namespace("b"), huge, nil), noon)

	require.ErrorIs(t, err, policy.ErrTooManyRoutes)
	assert.ErrorContains(t, err, "Ingress b/new claims more than 5000")
}

func TestRoutesInUnusedClassesCostAWriteNothing(t *testing.T) {
	c, paths := newCluster(t, ""), []string{}
	for i := range 1000 {
		c.has(ingress(fmt.Sprint("a/crowd", i), fmt.Sprint("unused", i), "~x.io/"+strings.Repeat("/", i)))
		paths = append(paths, fmt.Sprint("x.io/", i))
	}
	facts := func(index *policy.Index, class string) policy.Facts {
		return index.IngressFacts(c.settings, c.Namespace("b"), policy.NewIngress(ingress("b/new", class, paths...)), nil)
	}
	assert.True(t, facts(c.Index, "nginx").Equal(facts(policy.NewIndex(), "nginx")))

	_, err := c.engine.Judge(t.Context(), facts(c.Index, ""), noon)
	assert.EqualError(t, err, "too many routes: those of Ingress b/new meet more than 50000 others; split it, or name its class")
}

func TestACancelledEvaluationIsAnErrorNotAVerdict(t *testing.T) {
	c := newCluster(t, "").has(ingress("a/old", "nginx", "x.io/"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	verdict, err := c.engine.Judge(ctx, c.IngressFacts(c.settings, c.Namespace("b"), policy.NewIngress(ingress("b/new", "nginx", "x.io/")), nil), noon)

	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, verdict.Findings)
}

func TestEmptyFactsAreAnErrorNotAPass(t *testing.T) {
	_, err := newCluster(t, "").engine.Judge(t.Context(), policy.Facts{}, noon)
	assert.ErrorContains(t, err, "got 0 verdicts")
}

func withContact(name, contact string) policy.Namespace {
	return policy.NewNamespace(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{policy.AnnotationContact: contact}}})
}

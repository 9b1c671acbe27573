package exceptions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/internal/report/letin"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

// paths returns an Ingress with a rule for each "host/path /path". All lead to the Service web.
func paths(name string, rules ...string) string {
	for i, rule := range rules {
		host, rest, _ := strings.Cut(rule, "/")
		var entries []string
		for path := range strings.FieldsSeq("/" + rest) {
			entries = append(entries, fmt.Sprintf("{path: %s, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}", path))
		}
		rules[i] = fmt.Sprintf("{host: %s, http: {paths: [%s]}}", host, strings.Join(entries, ", "))
	}
	return fmt.Sprintf("---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s}, spec: {ingressClassName: nginx, rules: [%s]}}\n", name, strings.Join(rules, ", "))
}

// backend returns the Service web, with one endpoint that is only data.
func backend(ready bool) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: None}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: web, labels: {kubernetes.io/service-name: web}},
 addressType: IPv4, endpoints: [{addresses: [192.0.2.1], conditions: {ready: %t}}]}
`, ready)
}

// held returns "name host/path" for each route of a namespace's Ingresses.
func held(t *testing.T, namespace string) (routes []string) {
	t.Helper()
	var list networkingv1.IngressList
	require.NoError(t, c.Client.List(t.Context(), &list, client.InNamespace(namespace)))
	for i := range list.Items {
		for _, route := range policy.NewIngress(&list.Items[i]).Routes {
			routes = append(routes, list.Items[i].Name+" "+route.Host+route.Path)
		}
	}
	return routes
}

// letIn creates objects under an exception, and waits until their records count.
func letIn(t *testing.T, namespace, manifest string) {
	t.Helper()
	grant(t, namespace, time.Hour)
	c.Apply(t, namespace, manifest)
	cluster.Eventually(t, "the records are confirmed", func(context.Context) error {
		if all := strings.Join(records(t, namespace), ", "); strings.Contains(all, ": "+string(v1alpha1.Admitted)) || !strings.Contains(all, "used") {
			return fmt.Errorf("they are %s", all)
		}
		return nil
	})
}

func printedFixes(t *testing.T, output, label string) string {
	t.Helper()
	var script []string
	for _, match := range regexp.MustCompile(label+`: (.*)`).FindAllStringSubmatch(output, -1) {
		script = append(script, match[1])
	}
	require.NotEmpty(t, script, output)
	return strings.Join(script, "\n")
}

func TestRevokeListsWhatStandsAndEachPrintedFixRemovesIt(t *testing.T) {
	t.Parallel()
	for _, fix := range []string{"Remove what can go", "To remove all that can go"} {
		t.Run(fix, func(t *testing.T) {
			t.Parallel()
			holder, taker := c.Namespace(t, "holder"), c.Namespace(t, "taker")
			a, b, own := "a."+holder+".test", "b."+holder+".test", taker+".test"
			c.Apply(t, holder, paths("web", a+"/one /two /three", b+"/")+backend(true))
			letIn(t, taker, paths("mixed", b+"/", a+"/one /mine /two", own+"/")+paths("copy", a+"/three")+paths("apart", own+"/apart")+backend(true))
			before, theirs := held(t, taker), held(t, holder)

			listed := handover(t, granter, "exception", "revoke", taker)
			assert.Contains(t, listed, "Revoked the exception on namespace "+taker+".\n\nIngress/"+taker+"/copy was let in:\n  "+a+"/three")
			assert.Equal(t, 4, strings.Count(listed, "is already served by Ingress "+holder+"/web."), listed)
			assert.Equal(t, before, held(t, taker), "nothing is deleted unasked")

			c.Shell(t, "", printedFixes(t, listed, fix))
			assert.Equal(t, []string{"apart " + own + "/apart", "mixed " + a + "/mine", "mixed " + own + "/"}, held(t, taker))
			assert.Equal(t, theirs, held(t, holder))
			assert.Equal(t, "Namespace "+taker+" has no exception.\n", handover(t, granter, "exception", "revoke", taker))
		})
	}
}

func TestWithdrawTakesTheCallersOwnRights(t *testing.T) {
	t.Parallel()
	_, taker, host := rivals(t)
	letIn(t, taker, ingress(taker, host))
	refused := granter.Handover(t.Context(), "", "exception", "revoke", taker, "--withdraw")
	assert.Equal(t, 2, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "takes the verb delete on ingresses.networking.k8s.io in namespace "+taker)
	assert.Contains(t, refused.Stdout, "kubectl delete ingresses.networking.k8s.io web --namespace "+taker)
	assert.NotContains(t, namespaceNamed(t, taker).Labels, policy.LabelException, "the exception ends all the same")

	blind := tenantOf(t, taker).Handover(t.Context(), "", "exception", "revoke", taker, "--withdraw")
	assert.Equal(t, 2, blind.ExitCode)
	assert.Contains(t, blind.Stderr, "takes the reads of the role handover-granter")
	assert.Len(t, held(t, taker), 1)

	var answer struct {
		Revoked bool
		LetIn   []letin.Object
	}
	require.NoError(t, json.Unmarshal([]byte(handover(t, c.Access, "exception", "revoke", taker, "--withdraw", "-o", "json")), &answer))
	assert.False(t, answer.Revoked)
	require.Len(t, answer.LetIn, 1)
	assert.True(t, answer.LetIn[0].Withdrawn)
	assert.Empty(t, held(t, taker))
}

func TestWithdrawLeavesWhatWouldBeMissed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ script, stays string }{
		"holder gone":    {"kubectl delete ingress web -n $1", ""},
		"holder leaving": {`kubectl patch ingress web -n $1 -p '{"metadata": {"finalizers": ["example.com/keep"]}}'; kubectl delete ingress web -n $1 --wait=false`, "its holder is being deleted"},
		"Service gone":   {"kubectl delete service web -n $1", "/web is gone"},
		"no ready pod":   {"kubectl delete endpointslice web -n $1", "/web has no ready endpoint"},
		"a move":         {"kubectl annotate ingress web -n $1 " + policy.AnnotationMovingTo + "=$2/web", "it is part of a move between"},
		"a rollback":     {"kubectl annotate service web -n $1 " + policy.AnnotationMovedFrom + "=$2/web", "it is part of a move between"},
		"an alias":       {"kubectl annotate ingress web -n $2 nginx.ingress.kubernetes.io/server-alias=$2.test", "split the entry first"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			holder, taker := c.Namespace(t, "holder"), c.Namespace(t, "taker")
			both := paths("web", holder+".test/") + backend(true)
			c.Apply(t, holder, both)
			letIn(t, taker, both)
			c.Shell(t, "", test.script, holder, taker)
			before := held(t, taker)

			got := c.Handover(t.Context(), "", "exception", "revoke", taker, "--withdraw")
			assert.Equal(t, before, held(t, taker))
			assert.NotContains(t, got.Stdout, "kubectl")
			assert.Contains(t, got.Stdout, test.stays)
			assert.Equal(t, min(len(test.stays), 1), got.ExitCode, got.Stderr)
		})
	}
}

func TestWithdrawLeavesTheRoutesThatANamespaceHadFirst(t *testing.T) {
	t.Parallel()
	holder, taker, host := rivals(t)
	letIn(t, taker, ingress(taker, host))
	grant(t, holder, time.Hour)
	got := c.Handover(t.Context(), "", "exception", "revoke", holder, "--withdraw")
	require.NoError(t, got.Err)
	assert.Contains(t, got.Stderr, "nothing shows that an exception let in the overlaps of 1 other object")
	assert.Len(t, held(t, holder), 1)

	// Neither the holder's exception nor a mark that nobody answers shields the other side.
	grant(t, holder, time.Hour)
	grant(t, taker, -time.Hour)
	c.Shell(t, "", "kubectl annotate ingress web -n $2 "+policy.AnnotationMovedFrom+"=$1/web", holder, taker)
	assert.Contains(t, handover(t, c.Access, "exception", "revoke", taker, "--withdraw"), "Withdrawn.")
	assert.Empty(t, held(t, taker))
}

func TestWithoutRecordsTheExceptionShowsWhatItLetIn(t *testing.T) {
	t.Parallel()
	holder, taker, host := rivals(t)
	time.Sleep(time.Second) // Creation times are in seconds.
	letIn(t, taker, ingress(taker, host))
	grant(t, holder, time.Hour)
	for namespace, want := range map[string]int{holder: 0, taker: 1} {
		require.NoError(t, c.Client.DeleteAllOf(t.Context(), &v1alpha1.ExceptionRecord{}, client.MatchingLabels{v1alpha1.LabelNamespace: namespace}))
		listed := handover(t, granter, "exception", "revoke", namespace)
		assert.Equal(t, want, strings.Count(listed, "kubectl delete"), listed)
		assert.NotContains(t, listed, "--withdraw", "a second run would find nothing")
	}
}

func TestWithdrawHoldsOnlyForTheVersionRead(t *testing.T) {
	t.Parallel()
	_, taker, host := rivals(t)
	letIn(t, taker, paths("part", host+"/", taker+".test/")+paths("whole", host+"/"))
	report, err := letin.Find(t.Context(), c.Client, policy.DefaultSettings(), namespaceNamed(t, taker), time.Now())
	require.NoError(t, err)
	require.Len(t, report.Objects, 2)
	c.Shell(t, "", "kubectl annotate ingress --all -n $1 edited=yes", taker)
	for _, object := range report.Objects {
		assert.ErrorContains(t, object.Withdraw(t.Context(), c.Client), "has changed since it was read")
	}
	assert.Len(t, held(t, taker), 3)
}

func TestWithdrawTakesOnlyTheSharedPartsOfAnHTTPRoute(t *testing.T) {
	t.Parallel()
	holder, taker := c.Namespace(t, "holder"), c.Namespace(t, "taker")
	host, own := holder+".test", taker+".test"
	route := func(name, hostnames, rules string) string {
		return fmt.Sprintf("---\n{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %s}, spec: {parentRefs: [{namespace: %s-infra, name: public}], hostnames: [%s], rules: [%s]}}\n", name, holder, hostnames, rules)
	}
	const cart, pay, mine = "{path: {value: /cart}}", "{path: {value: /pay}}", "{path: {value: /mine}}"
	c.Apply(t, holder, route("web", host, "{matches: ["+cart+", "+pay+"]}"))
	letIn(t, taker, route("hosts", host+", "+own, "{matches: ["+cart+"]}")+
		route("matches", host, "{matches: ["+pay+"]}, {matches: ["+cart+", "+mine+"]}")+
		route("tangled", host+", "+own, "{matches: ["+cart+", "+mine+"]}")+
		route("whole", host, "{matches: ["+pay+"]}"))

	got := c.Handover(t.Context(), "", "exception", "revoke", taker, "--withdraw")
	assert.Equal(t, 1, got.ExitCode, got.Stderr)
	assert.Equal(t, 1, strings.Count(got.Stdout, "split the entry first"), got.Stdout)
	var list gatewayv1.HTTPRouteList
	require.NoError(t, c.Client.List(t.Context(), &list, client.InNamespace(taker)))
	left := map[string]string{}
	for _, route := range list.Items {
		left[route.Name] = fmt.Sprint(route.Spec.Hostnames)
		for _, rule := range route.Spec.Rules {
			for _, match := range rule.Matches {
				left[route.Name] += " " + *match.Path.Value
			}
		}
	}
	assert.Equal(t, map[string]string{"hosts": "[" + own + "] /cart", "matches": "[" + host + "] /mine", "tangled": "[" + host + " " + own + "] /cart /mine"}, left)
}

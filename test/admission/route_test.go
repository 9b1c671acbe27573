package admission

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/report/doctor"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
	gw "example.com/handover/test/gatewaytest"
	"example.com/handover/test/program"
)

const sharedGateway = "default/shared"

// The replicas start before the definitions are installed, and go on after they are removed.
func TestGatewayAPI(t *testing.T) {
	resources := []string{"gateways", "httproutes", "grpcroutes", "tcproutes", "listenersets"}
	assert.Equal(t, "ok: Gateway API is not installed; its routes will be judged once it is", doctorOnRoutes(t))
	require.NoError(t, c.InstallGatewayAPI(t.Context(), resources...))
	create(t, gw.Gateway(sharedGateway, "traefik", "web HTTP 80", "db TCP 5432"))
	assert.Equal(t, "ok: duplicate-route: enforce, route-takeover: enforce", doctorOnRoutes(t))
	t.Run("move-order", testMovingRoute)
	t.Run("by default", func(t *testing.T) {
		t.Run("consent", httpRoutes.testConsent)
		t.Run("a ListenerSet", testListenerSet)
		t.Run("a credential in a match", testCredentialIsNotRepeated)
		t.Run("a set that check passes", testAPassedSetIsAdmittedInEveryOrder)
		t.Run("an exception and its record", testRouteException)
		t.Run("a label counts at once", testRouteOfALabelledNamespace)
		t.Run("routes race", testRoutesRace)
		t.Run("a route races an Ingress", testRouteRacesIngress)
		t.Run("a takeover races a route", func(t *testing.T) { raceTakeover(t, httpRoutes, httpRoutes) })
		t.Run("a takeover races an Ingress, in two books", func(t *testing.T) { raceTakeover(t, onTraefik, onTraefik) })
	})
	t.Run("set to warn", testRoutesWarn)
	t.Run("the budget", testRouteBudget)

	a, b, host := teams(t)
	create(t, gw.TCP(a+"/db", sharedGateway))
	assert.Contains(t, denial(t, c.Client.Create(t.Context(), gw.TCP(b+"/db", sharedGateway))), "TCP port 5432 on Gateway default/shared is already served")
	create(t, gw.HTTP(a+"/web", sharedGateway, host))
	require.NoError(t, c.RemoveGatewayAPI(t.Context(), resources...))
	cluster.Eventually(t, "the removed route holds nothing", func(ctx context.Context) error {
		return c.Client.Create(ctx, gw.Ingress(b+"/web", "traefik", host, "/"))
	})
}

// freshClient knows the kinds that are served now.
func freshClient(t *testing.T) client.Client {
	api, err := client.New(c.Config, client.Options{Scheme: kube.Scheme()})
	require.NoError(t, err)
	return api
}

func doctorOnRoutes(t *testing.T) string {
	for _, result := range doctor.Run(t.Context(), doctor.Input{Client: freshClient(t), Namespace: "default", Now: time.Now()}) {
		if result.ID == "routes" {
			return fmt.Sprintf("%s: %s", result.Status, result.Detail)
		}
	}
	return ""
}

func testRoutesWarn(t *testing.T) {
	values, err := os.ReadFile(filepath.Join(program.Root(), "examples", "values-warn.yaml"))
	require.NoError(t, err)
	reinstall(t, string(values))
	settings, err := kube.InstalledSettings(t.Context(), c.Client)
	require.NoError(t, err)
	t.Run("an Ingress", testATakeoverWarnsAndLeavesEvents)
	assert.Equal(t, "ok: duplicate-route: warn, route-takeover: warn", doctorOnRoutes(t))
	a, b, host := teams(t)
	create(t, gw.HTTP(a+"/web", sharedGateway, host))
	// An older version is judged as the newest is.
	old := &unstructured.Unstructured{}
	require.NoError(t, c.Client.Scheme().Convert(gw.HTTP(b+"/web", sharedGateway, host), old, nil))
	old.SetAPIVersion(gatewayv1.GroupName + "/v1beta1")
	want := fmt.Sprintf("duplicate-route: %s/ on Gateway default/shared is already served by HTTPRoute %s/web.", host, a)
	cluster.Eventually(t, "a duplicate is warned of", func(ctx context.Context) error {
		lines := warned(t, func(api client.Client) error { return api.Create(ctx, old.DeepCopy(), client.DryRunAll) })
		if len(lines) != 1 || !strings.HasPrefix(lines[0], want) {
			return fmt.Errorf("the warnings are %q", lines)
		}
		return nil
	})
	create(t, old)

	inventory, err := audit.FromCluster(t.Context(), freshClient(t), settings)
	require.NoError(t, err)
	report, err := audit.Run(t.Context(), inventory, settings, time.Time{}, time.Now())
	require.NoError(t, err)
	assert.Contains(t, report.Findings, audit.Finding{
		Type: "duplicate-route", Severity: audit.Warning, Object: "HTTPRoute/" + b + "/web", Message: strings.TrimPrefix(want, "duplicate-route: "),
		Others: []string{"HTTPRoute/" + a + "/web"},
	})
}

func testRouteBudget(t *testing.T) {
	reinstall(t, "{webhook: {namespaceBudget: 3Ki}, policy: {rules: {duplicate-route: 'off', route-takeover: 'off'}}}")
	a, _, host := teams(t)
	listeners := []string{"a HTTP 80 a." + host, "b HTTP 80 b." + host, "c HTTP 80 c." + host, "d HTTP 80 d." + host}
	for _, object := range []client.Object{
		gw.HTTP(a+"/web", sharedGateway, host, "/a", "/b", "/c"), gw.ListenerSet(a+"/own", sharedGateway, listeners...), gw.Gateway(a+"/own", "other", listeners...),
	} {
		err := c.Client.Create(t.Context(), object)
		assert.True(t, apierrors.IsRequestEntityTooLargeError(err), "%T: %v", object, err)
	}
}

func testMovingRoute(t *testing.T) {
	m := startByHand(t)
	old := gw.HTTP(m.from+"/auth", sharedGateway, m.host, "/", "/admin")
	old.Annotations = map[string]string{policy.AnnotationMovingTo: m.to + "/auth"}
	create(t, old)
	assert.NoError(t, edit(t, old, func(route *gatewayv1.HTTPRoute) { route.Spec.Rules[0].BackendRefs[0].Weight = new(int32(5)) }))
	assert.Contains(t, denial(t, edit(t, old, func(route *gatewayv1.HTTPRoute) { route.Spec.Rules = route.Spec.Rules[:1] })),
		"/admin on Gateway default/shared yet: no HTTPRoute in namespace "+m.to+" holds it")

	grant(t, m.to, time.Hour)
	create(t, gw.HTTP(m.to+"/auth", sharedGateway, m.host, "/"))
	c.Apply(t, m.to, service(80))
	assert.NoError(t, m.try(m.from, "patch", "httproute/auth", "--dry-run=server", "--type=json", "-p", `[{"op":"remove","path":"/spec/rules/0"}]`).Err, "both sides are idle")
	m.startPod(m.from)
	assert.Contains(t, m.denied(m.from, "delete", "httproute/auth"), "its new backend, Service NEW/auth, has no ready endpoint")
	m.startPod(m.to)
	assert.NoError(t, edit(t, old, func(route *gatewayv1.HTTPRoute) { route.Spec.Rules = route.Spec.Rules[1:] }))

	message := denial(t, c.Client.Delete(t.Context(), old))
	_, unmark, _ := strings.Cut(message, "remove the mark first: kubectl ")
	require.NoError(t, c.Kubectl(t.Context(), "", strings.Fields(unmark)...).Err)
	assert.NoError(t, c.Client.Delete(t.Context(), old))
}

func testRouteException(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	create(t, gw.Ingress(a+"/web", "traefik", host, "/"))
	assert.Contains(t, denial(t, c.Client.Create(t.Context(), gw.HTTP(b+"/web", sharedGateway, host, "/login"))), "route-takeover: ")
	grant(t, b, time.Hour)
	create(t, gw.HTTP(b+"/web", sharedGateway, host))
	api := freshClient(t)
	cluster.Eventually(t, "the use is on record as observed", func(ctx context.Context) error {
		var records v1alpha1.ExceptionRecordList
		err := api.List(ctx, &records, client.MatchingLabels{v1alpha1.LabelNamespace: b})
		for _, record := range records.Items {
			if record.Spec.Object.Kind == "HTTPRoute" && record.Status.Phase == v1alpha1.Observed {
				assert.Equal(t, []v1alpha1.Overlap{{
					Rule: policy.RuleDuplicateRoute, Class: "Gateway/" + sharedGateway, Host: host, Path: "/", With: policy.Ref{Namespace: a, Name: "web"},
				}}, record.Spec.Overlaps)
				return nil
			}
		}
		return fmt.Errorf("the records are %+v: %w", records.Items, err)
	})
}

func testRouteOfALabelledNamespace(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	gateway := gw.Gateway(a+"/selective", "other", "web HTTP 80")
	gateway.Spec.Listeners[0].AllowedRoutes.Namespaces = &gatewayv1.RouteNamespaces{
		From: new(gatewayv1.NamespacesFromSelector), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"public": "yes"}},
	}
	create(t, gateway)
	label := func(namespace string) {
		require.NoError(t, c.Kubectl(t.Context(), "", "label", "namespace", namespace, "public=yes").Err)
	}
	label(a)
	create(t, gw.HTTP(a+"/web", a+"/selective", host))
	require.NoError(t, c.Client.Create(t.Context(), gw.HTTP(b+"/web", a+"/selective", host), client.DryRunAll))
	label(b)
	assert.Contains(t, denial(t, c.Client.Create(t.Context(), gw.HTTP(b+"/web", a+"/selective", host))), "duplicate-route: ")
}

func testRoutesRace(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	race(t, "duplicate-route", func(i int) []func() error {
		name, own := fmt.Sprint("/web", i), fmt.Sprintf("h%d.%s", i, host)
		return []func() error{creating(t.Context(), gw.HTTP(a+name, sharedGateway, own)), creating(t.Context(), gw.HTTP(b+name, sharedGateway, own))}
	})
}

func testRouteRacesIngress(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	race(t, "duplicate-route", func(i int) []func() error {
		name, own := fmt.Sprint("/web", i), fmt.Sprintf("h%d.%s", i, host)
		return []func() error{creating(t.Context(), gw.HTTP(a+name, sharedGateway, own)), creating(t.Context(), gw.Ingress(b+name, "traefik", own, "/"))}
	})
}

package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

// cached creates an Ingress and waits until every replica has it. Whether a write is admitted needs
// no such wait, but a warning, a dry run and the list of who is in the way come from the cache alone.
func cached(t *testing.T, object *networkingv1.Ingress) {
	t.Helper()
	rival := create(t, object).DeepCopy()
	rival.ObjectMeta = metav1.ObjectMeta{Namespace: "default", Name: "rival"}
	encoded, err := json.Marshal(rival)
	require.NoError(t, err)
	for _, replica := range webhook.Replicas {
		cluster.Eventually(t, "the replica has the Ingress", func(ctx context.Context) error {
			response, err := post(ctx, replica, review(ingressKind, "CREATE", string(encoded)))
			if err == nil && !strings.Contains(fmt.Sprint(response.Result.Message, response.Warnings), object.Namespace+"/"+object.Name) {
				return errors.New("not yet")
			}
			return err
		})
	}
}

func TestADuplicateIsDeniedWithItsHolderAndARemedy(t *testing.T) {
	t.Parallel()
	b := c.Namespace(t, "b")
	a := create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "a-", Annotations: map[string]string{policy.AnnotationContact: "identity@example.com"},
	}}).Name
	host := a + ".example.com"
	cached(t, ingress(a, "auth-svc", host+"/", host+"/admin"))

	err := c.Client.Create(t.Context(), ingress(b, "auth", "free."+host+"/", host+"/admin/", host+"/"))

	assert.Equal(t, fmt.Sprintf(`duplicate-ingress: %[3]s/ (class nginx) is already served by Ingress %[1]s/auth-svc.
duplicate-ingress: %[3]s/admin (class nginx) is already served by Ingress %[1]s/auth-svc.
Use another host or path, or ask its owner (identity@example.com).
If it is yours and is moving here: handover plan auth-svc --from %[1]s --to %[2]s`, a, b, host), denial(t, err))
}

func TestAnUpdateIsJudgedOnWhatItAdds(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	create(t, ingress(a, "shop", host+"/shop"))
	cached(t, ingress(a, "canary", host+"/shop"))
	blog := create(t, ingress(b, "blog", host+"/blog"))
	rules := func(routes ...string) func(*networkingv1.Ingress) {
		return func(object *networkingv1.Ingress) { object.Spec = ingress(b, "blog", routes...).Spec }
	}

	require.NoError(t, edit(t, blog, rules(host+"/blog", host+"/news")))
	assert.Contains(t, denial(t, edit(t, blog, rules(host+"/blog", host+"/shop"))), "/shop (class nginx) is already served by Ingress "+a+"/canary.")
}

func TestAWriteToTheStatusCannotSlipAClaimIn(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	create(t, ingress(a, "web", host+"/"))
	for key, change := range map[string]struct{ host, class, value string }{
		"kubernetes.io/ingress.class":              {host, "internal", "nginx"},
		"nginx.ingress.kubernetes.io/server-alias": {"other." + host, "nginx", host},
	} {
		object := ingress(b, change.class, change.host+"/")
		object.Spec.IngressClassName = &change.class
		create(t, object).Annotations = map[string]string{key: change.value}

		assert.Contains(t, denial(t, c.Client.Status().Update(t.Context(), object)), "duplicate-ingress: "+host+"/ (class nginx)")
	}
}

func TestAnOverlapThatOutlivesItsExceptionIsFrozenAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	create(t, ingress(a, "web", host+"/"))
	grant(t, b, time.Hour)
	second := ingress(b, "web", host+"/")
	second.Finalizers = []string{"example.com/load-balancer"}
	cached(t, second)
	_, err := exception.Edit(t.Context(), c.Client, b, exception.Remove)
	require.NoError(t, err)

	solver := ingress(b, "cm-acme-http-solver", host+"/.well-known/acme-challenge/token")
	assert.Contains(t, denial(t, c.Client.Create(t.Context(), solver)), "could obtain the certificate")
	assert.Contains(t, denial(t, edit(t, second, func(object *networkingv1.Ingress) { object.Spec = ingress(b, "other", host+"/").Spec })), "can be removed, but not changed")
	require.NoError(t, edit(t, second, func(object *networkingv1.Ingress) { object.Labels = map[string]string{"team": "b"} }))
	require.NoError(t, c.Client.Delete(t.Context(), second))
	second.Finalizers = nil
	require.NoError(t, c.Client.Patch(t.Context(), second, client.RawPatch("application/merge-patch+json", []byte(`{"metadata":{"finalizers":null}}`))))
	assert.True(t, apierrors.IsNotFound(c.Client.Get(t.Context(), client.ObjectKeyFromObject(second), second)))
}

func TestLongWarningsArriveWhole(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	host = strings.Repeat(strings.Repeat("x", 60)+".", 3) + host
	var routes []string
	for i := range 8 {
		routes = append(routes, fmt.Sprintf("%s/%s/%d", host, strings.Repeat("api", 30), i))
	}
	cached(t, ingress(a, "api", routes...))
	grant(t, b, time.Hour)

	got := createWarned(t, ingress(b, "login", routes...))

	require.Greater(t, len(got), 1)
	whole := got[:len(got)-1]
	for _, warning := range whole {
		assert.Regexp(t, `which ends in .*\)\.$`, warning)
	}
	assert.Equal(t, fmt.Sprintf("... and %d more like these.", len(routes)-len(whole)), got[len(whole)])
}

func testATakeoverWarnsAndLeavesEvents(t *testing.T) {
	a, b, host := teams(t)
	api, login := ingress(a, "api", host+"/api"), ingress(b, "login", host+"/api/login")
	cached(t, api)
	problem := fmt.Sprintf("%[1]s/api/login (class nginx) takes traffic from %[1]s/api (class nginx) of Ingress %[2]s/api.", host, a)

	assert.Equal(t, []string{fmt.Sprintf("ingress-takeover: %s Use a host or path outside it, or ask its owner."+
		" Its owner can agree with: kubectl annotate --overwrite ingress api -n %s policy.example.com/share-with=%s", problem, a, b)}, createWarned(t, login))
	awaitEvent(t, login, "PolicyWarning", "ingress-takeover: "+problem)
	awaitEvent(t, api, "RouteShared", "Ingress "+b+"/login was admitted because the rule only warns: "+problem)
}

func TestCreatingAnIngressTwiceHoldsNothing(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	cached(t, ingress(a, "web", host+"/"))

	err := c.Client.Create(t.Context(), ingress(a, "web", host+"/", "new."+host+"/"))

	assert.True(t, apierrors.IsAlreadyExists(err), "%v", err)
	create(t, ingress(b, "web", "new."+host+"/"))
}

func TestADryRunHoldsNothing(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	require.NoError(t, c.Client.Create(t.Context(), ingress(a, "web", host+"/"), client.DryRunAll))
	cached(t, ingress(b, "web", host+"/"))
	assert.Contains(t, denial(t, c.Client.Create(t.Context(), ingress(a, "web", host+"/"), client.DryRunAll)), "duplicate-ingress")
}

func TestAHugeIngressIsJudgedUpToTheLimitAndRefusedPastIt(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	routes := make([]string, policy.MaxRoutes+1)
	for i := range routes {
		routes[i] = fmt.Sprintf("%s/%d", host, i)
	}
	create(t, ingress(a, "web", routes[:1000]...))

	lines := strings.Split(denial(t, c.Client.Create(t.Context(), ingress(b, "web", routes[:1000]...))), "\n")
	shown := strings.Count(strings.Join(lines, "\n"), "is already served by")
	assert.Equal(t, fmt.Sprintf("... and %d more like these.", 1000-shown), lines[len(lines)-1])
	assert.ErrorContains(t, c.Client.Create(t.Context(), ingress(a, "more", routes...)), "claims more than 5000")
}

func TestChartValuesSetModesAndScope(t *testing.T) {
	reinstall(t, "policy: {ingressScope: host, clusterDomain: k8s.corp, helpURL: 'https://wiki.example.com', rules: {externalname-loop: warn}}")
	a, b, host := teams(t)
	create(t, ingress(a, "shop", host+"/shop"))

	assert.Equal(t, fmt.Sprintf(`duplicate-ingress: %[3]s (class nginx) is already served by Ingress %[1]s/shop.
A host belongs to one namespace here. Use another host, or ask its owner.
If it is yours and is moving here: handover plan shop --from %[1]s --to %[2]s
Its owner can agree with: kubectl annotate --overwrite ingress shop -n %[1]s policy.example.com/share-with=%[2]s
Help: https://wiki.example.com`, a, b, host), denial(t, c.Client.Create(t.Context(), ingress(b, "blog", host+"/blog"))))
	assert.Contains(t, createWarned(t, alias(a, "self", "self."+a+".svc.k8s.corp"))[0], "externalname-loop: Service "+a+"/self would close a loop")
}

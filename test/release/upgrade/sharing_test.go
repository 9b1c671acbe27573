//go:build release

package upgrade_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/test/cluster"
	gw "example.com/handover/test/gatewaytest"
	"example.com/handover/test/program"
)

// withRelease starts a control plane that has the released chart, with its defaults.
func withRelease(t *testing.T, release program.Release, namespaces ...string) (*cluster.Cluster, *cluster.Webhook) {
	t.Helper()
	c, err := cluster.Start(t.Context(), cluster.Options{NoKubelet: true})
	require.NoError(t, err)
	t.Cleanup(c.Stop)
	require.NoError(t, c.InstallGatewayAPI(t.Context()))
	for _, name := range namespaces {
		require.NoError(t, c.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	webhook, err := c.InstallWebhook(t.Context(), cluster.WebhookOptions{Replicas: 2, Chart: release.Chart, Program: release.Webhook})
	require.NoError(t, err)
	return c, webhook
}

const wildcardGateway, namedGateway, traefikGateway = "infra/wildcard", "infra/named", "infra/traefik"

// sharedHosts returns what stands on its own, and what lies inside that. A guest may be a later guest's holder.
func sharedHosts() (holders, guests []client.Object) {
	holders = []client.Object{
		gw.Ingress("shop/web", "nginx", "shop.example.com", "/"),
		gw.Ingress("site/web", "nginx", "site.example.com", "/"),
		gw.Ingress("shop/customers", "nginx", "*.customers.example.com", "/"),
		gw.HTTP("shop/staging", wildcardGateway, "staging.example.com", "/"),
		gw.HTTP("site/home", namedGateway, "", "/"),
		gw.Ingress("site/docs", "traefik", "docs.example.com", "/"),
		gw.HTTP("infra/fallback", wildcardGateway, "", "/"),
	}
	guests = []client.Object{
		gw.Ingress("sso/shop", "nginx", "shop.example.com", "/oauth2"),
		gw.Ingress("sso/site", "nginx", "site.example.com", "/oauth2"),
		gw.Ingress("store/api", "nginx", "shop.example.com", "/api"),
		gw.Ingress("pr-1/api", "nginx", "shop.example.com", "=/api/next"),
		gw.Ingress("store/customer", "nginx", "store.customers.example.com", "/"),
		gw.HTTP("pr-1/preview", wildcardGateway, "staging.example.com", "/ x-branch:pr-1"),
		gw.HTTP("pr-2/preview", wildcardGateway, "staging.example.com", "/ x-branch:pr-2"),
		gw.GRPC("store/cart", wildcardGateway, "staging.example.com", "shop.Cart"),
		gw.HTTP("store/store", namedGateway, "", "/store"),
		gw.HTTP("sso/login", namedGateway, "", "/login"),
		gw.HTTP("store/docs", traefikGateway, "docs.example.com", "/store"),
	}
	return holders, guests
}

func TestAfterTheSuggestedCommandsEveryObjectCanBeAppliedAgain(t *testing.T) {
	ctx := t.Context()
	c, webhook := withRelease(t, released(t), "infra", "shop", "site", "store", "sso", "pr-1", "pr-2")
	for _, object := range []client.Object{
		gw.Gateway(wildcardGateway, "envoy", "web HTTP 80 *.example.com"),
		gw.Gateway(namedGateway, "envoy", "web HTTP 80 www.example.org"),
		gw.Gateway(traefikGateway, "traefik", "web HTTP 80"),
	} {
		require.NoError(t, c.Client.Create(ctx, object))
	}
	holders, guests := sharedHosts()
	objects := slices.Concat(holders, guests)
	require.NoError(t, kubectl(t, c, "apply", objects...))

	applyCRDs(t, c)
	suggested := c.Handover(ctx, "", "audit", "--suggest-sharing")
	t.Log(suggested.Stdout)
	require.NoError(t, suggested.Err)
	c.Shell(t, t.TempDir(), suggested.Stdout)
	require.NoError(t, webhook.Upgrade(ctx, cluster.WebhookOptions{Replicas: 2}))

	again := c.Handover(ctx, "", "audit", "--suggest-sharing")
	require.NoError(t, again.Err)
	assert.NotContains(t, again.Stdout, "kubectl")
	audit := c.Handover(ctx, "", "audit")
	assert.NoError(t, audit.Err, audit.Stdout)

	for _, object := range objects {
		copyConsent(t, c, object)
	}
	for _, object := range objects {
		require.NoError(t, kubectl(t, c, "delete", object))
		assert.NoError(t, kubectl(t, c, "apply", object))
	}
	for range 2 {
		slices.Reverse(objects)
		require.NoError(t, kubectl(t, c, "delete", objects...))
		require.NoError(t, kubectl(t, c, "apply", objects...), "all at once, from %s on", objects[0].GetName())
	}

	// The consents are what let each guest in.
	require.NoError(t, kubectl(t, c, "delete", objects...))
	holders, guests = sharedHosts()
	require.NoError(t, kubectl(t, c, "apply", holders...))
	for _, guest := range guests {
		assert.ErrorContains(t, kubectl(t, c, "apply", guest), "Its owner can agree with", "%s/%s", guest.GetNamespace(), guest.GetName())
	}
}

// copyConsent puts the annotations in the manifest, as the suggestion says to.
func copyConsent(t *testing.T, c *cluster.Cluster, manifest client.Object) {
	t.Helper()
	live, _ := manifest.DeepCopyObject().(client.Object)
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(live), live))
	annotations := live.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, "policy.example.com/share-") })
	manifest.SetAnnotations(annotations)
}

func kubectl(t *testing.T, c *cluster.Cluster, verb string, objects ...client.Object) error {
	t.Helper()
	var documents []string
	for _, object := range objects {
		document, err := yaml.Marshal(object)
		require.NoError(t, err)
		documents = append(documents, string(document))
	}
	return c.Kubectl(t.Context(), strings.Join(documents, "---\n"), verb, "-f", "-").Err
}

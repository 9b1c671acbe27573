//go:build release

// Package upgrade_test upgrades the last release to the checkout, in a cluster that is in use.
// It needs Linux and the repository's history.
package upgrade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/handover/test/cluster"
	gw "example.com/handover/test/gatewaytest"
	"example.com/handover/test/internal/podnet"
	"example.com/handover/test/internal/traffic"
	"example.com/handover/test/program"
)

func released(t *testing.T) program.Release {
	t.Helper()
	log.SetLogger(logr.Discard())
	release, err := program.Released(t.Context())
	require.NoError(t, err)
	return release
}

// applyCRDs is the first step of an upgrade, since Helm leaves them as they are.
func applyCRDs(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	crds := c.Helm(t.Context(), "", "show", "crds", cluster.ChartDir())
	require.NoError(t, crds.Err)
	require.NoError(t, c.Kubectl(t.Context(), crds.Stdout, "apply", "--server-side", "--force-conflicts", "-f", "-").Err)
}

// application is the Service auth, its pods and its Ingress, as test/e2e has them.
func application(t *testing.T, host string) (manifest string) {
	t.Helper()
	values := map[string]string{
		"NAME": "auth", "IMAGE": "example.com/testpod", "ARGS": "serve", "HOST": host, "CLASS": traffic.TraefikClass,
		"PORT": strconv.Itoa(podnet.ServicePort), "POD_PORT": strconv.Itoa(podnet.PodPort),
	}
	for _, file := range []string{"workload.yaml", "ingress.yaml"} {
		text, err := os.ReadFile(filepath.Join(program.Root(), "test", "e2e", "testdata", file))
		require.NoError(t, err)
		manifest += "---\n" + os.Expand(string(text), func(key string) string { return values[key] })
	}
	return manifest
}

func TestAnUpgradeFailsNoWriteOfARouteAndLosesNoRequest(t *testing.T) {
	ctx, release := t.Context(), released(t)
	c, err := traffic.Start(ctx)
	require.NoError(t, err)
	t.Cleanup(c.Stop)
	kubectl := func(args ...string) {
		t.Helper()
		require.NoError(t, c.Kubectl(ctx, "", args...).Err)
	}
	releasedCLI := func(args ...string) {
		t.Helper()
		require.NoError(t, c.Exec(ctx, "", release.CLI, args...).Err)
	}
	require.NoError(t, c.Webhook.Uninstall(ctx))
	kubectl("delete", "leases", "--all", "--namespace", cluster.ReleaseNamespace)
	require.NoError(t, c.Webhook.Upgrade(ctx, cluster.WebhookOptions{Replicas: 2, Chart: release.Chart, Program: release.Webhook}))

	from, to, guest := c.Namespace(t, "old"), c.Namespace(t, "new"), c.Namespace(t, "guest")
	host, oldName := from+"."+traffic.Domain, "auth."+from+".svc.cluster.local"
	c.Apply(t, from, application(t, host))
	kubectl("rollout", "status", "deployment/auth", "--namespace", from, "--timeout=3m")
	releasedCLI("move", "auth", "--from", from, "--to", to, "--forward=bridge", "--soak=0s", "--yes")
	releasedCLI("exception", "grant", guest, "--for=1h", "--reason=OPS-1")
	require.NoError(t, c.Client.Create(ctx, ingress(to, "held", "held.example.com")))
	edge := to + "/edge"
	require.NoError(t, c.Client.Create(ctx, gw.Gateway(edge, "unserved", "web HTTP 80")))
	require.NoError(t, c.CheckAddresses(ctx, oldName))

	stop := steadily(t, map[string]action{
		"requests to the old name":  request(c, fmt.Sprintf("http://%s:%d/", oldName, podnet.ServicePort)),
		"requests to the Ingress":   request(c, fmt.Sprintf("http://%s:%d/", host, traffic.IngressPort)),
		"writes of an Ingress":      createAndDelete(c, ingress(guest, "free", "free.example.com")),
		"writes of an HTTPRoute":    createAndDelete(c, gw.HTTP(guest+"/free", edge, "route.example.com")),
		"writes of an alias":        createAndDelete(c, alias(guest, oldName)),
		"writes under an exception": createAndDelete(c, ingress(guest, "overlap", "held.example.com")),
	})
	// The old name answers only for as long as a replica keeps the bridge on the current pods.
	replacePods := func() { // kubectl rollout restart refuses a second run within one second.
		kubectl("patch", "deployment/auth", "--namespace", to, "--patch",
			`{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"`+time.Now().Format(time.RFC3339Nano)+`"}}}}}`)
	}
	awaitPods := func() { kubectl("rollout", "status", "deployment/auth", "--namespace", to, "--timeout=3m") }
	current := cluster.WebhookOptions{Replicas: 2}

	applyCRDs(t, c.Cluster)
	require.NoError(t, c.Webhook.Reconfigure(ctx, current))
	// The changelog warns of this: the old replicas are sent two kinds that they do not know.
	newlyJudged := []action{
		createAndDelete(c, gw.Gateway(guest+"/own", "unserved", "web HTTP 80")),
		createAndDelete(c, gw.ListenerSet(guest+"/own", edge, "web HTTP 80 set.example.com")),
	}
	replacePods()
	awaitPods()
	for _, write := range newlyJudged {
		assert.ErrorContains(t, write(ctx), "handover cannot judge this review")
	}
	replacePods()
	require.NoError(t, c.Webhook.Upgrade(ctx, current))
	awaitPods()
	replacePods()
	awaitPods()
	time.Sleep(10 * time.Second) // The last of the old pods stop.
	stop()

	assert.ErrorContains(t, c.Client.Create(ctx, ingress(from, "overlap", "held.example.com")), "duplicate-ingress: ")
	for _, write := range newlyJudged {
		assert.NoError(t, write(ctx))
	}
	assert.Contains(t, c.Handover(ctx, "", "exception", "list").Stdout, "OPS-1")
	require.NoError(t, c.Handover(ctx, "", "rollback", "auth", "--from", from, "--yes").Err)
}

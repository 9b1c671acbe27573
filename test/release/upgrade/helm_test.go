//go:build release

package upgrade_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

// Real Helm leaves the webhook configured by Service name, whose address must never be dialled.
// So this test has a control plane to itself, and writes nothing that the webhook would judge.
func TestHelmKeepsTheUsersValuesAndTakesTheNewDefaults(t *testing.T) {
	ctx, release := t.Context(), released(t)
	c, err := cluster.Start(ctx, cluster.Options{})
	require.NoError(t, err)
	t.Cleanup(c.Stop)
	helm := func(stdin, verb, chart string, args ...string) error {
		return c.Helm(ctx, stdin, append([]string{verb, "handover", chart, "--namespace", cluster.ReleaseNamespace, "--wait"}, args...)...).Err
	}
	settings := func() string {
		return c.Kubectl(ctx, "", "get", "configmap", "handover", "--namespace", cluster.ReleaseNamespace, "--output=jsonpath={.data}").Stdout
	}
	require.NoError(t, helm(string(c.CA.PEM), "install", release.Chart,
		"--create-namespace", "--set=tls.secretName=mine", "--set-file=tls.caBundle=-", "--set=policy.maxExceptionDuration=8h"))
	before := settings()
	applyCRDs(t, c)

	// That flag would keep the release's defaults, and with them rules that only warn.
	err = helm("", "upgrade", cluster.ChartDir(), "--reuse-values")
	t.Log(err)
	assert.ErrorContains(t, err, "confined")
	assert.Equal(t, before, settings())

	require.NoError(t, helm("", "upgrade", cluster.ChartDir(), "--reset-then-reuse-values"))
	for _, want := range []string{"maxExceptionDuration: 8h", "duplicate-route: enforce", "ingress-takeover: enforce", "route-takeover: enforce", "9600h"} {
		assert.Contains(t, settings(), want)
	}

	require.NoError(t, helm("", "rollback", "1"))
	assert.Equal(t, before, settings())
}

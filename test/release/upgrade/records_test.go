//go:build release

package upgrade_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/test/cluster"
	gw "example.com/handover/test/gatewaytest"
)

func TestReleasedRecordsOpenWhole(t *testing.T) {
	ctx, release := t.Context(), released(t)
	c, webhook := withRelease(t, release, "shop", "guest", "gone")
	granter, actions := c.As(t, "granter", "system:masters"), []string{}
	recorded := func(action string, err error) {
		t.Helper()
		require.NoError(t, err)
		actions = append(actions, action)
		awaitRecords(t, c, actions)
	}
	exception := func(args ...string) error {
		return granter.Exec(ctx, "", release.CLI, append([]string{"exception"}, args...)...).Err
	}
	const host, edge = "shop.example.com", "shop/edge"
	require.NoError(t, kubectl(t, c, "apply",
		gw.Gateway(edge, "envoy", "web HTTP 80"), gw.Ingress("shop/web", "nginx", host, "/"), gw.HTTP("shop/web", edge, host)))
	recorded("granted", exception("grant", "guest", "--for=1h", "--reason=OPS-1", "--host="+host, "--path="+host+"/", "--peer=shop"))
	recorded("used", kubectl(t, c, "apply", gw.Ingress("guest/web", "nginx", host, "/")))
	recorded("used", kubectl(t, c, "apply", gw.HTTP("guest/web", edge, host)))
	recorded("changed", exception("grant", "guest", "--for=2h", "--reason=OPS-2"))
	recorded("revoked", exception("revoke", "guest"))
	recorded("granted", exception("grant", "gone", "--for=1h", "--reason=OPS-3"))
	recorded("namespace-deleted", granter.Kubectl(ctx, "", "delete", "namespace", "gone", "--wait=false").Err)
	before, told := awaitRecords(t, c, actions), history(t, c.Exec(ctx, "", release.CLI, "audit", "-o", "json"))
	require.Len(t, told, len(actions))

	applyCRDs(t, c)
	require.NoError(t, webhook.Upgrade(ctx, cluster.WebhookOptions{Replicas: 2}))

	stored := awaitRecords(t, c, actions)
	assert.Equal(t, before, stored)
	for _, record := range stored {
		var opened v1alpha1.ExceptionRecord
		assert.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(record.Object, &opened, true))
	}
	recorded("granted", granter.Handover(ctx, "", "exception", "grant", "guest", "--for=1h", "--reason=OPS-4").Err)
	entries := history(t, c.Handover(ctx, "", "audit", "-o", "json"))
	require.Len(t, entries, len(actions))
	for i, entry := range told {
		assert.Subset(t, entries[i], entry, "audit says all that the release's did")
	}
}

// awaitRecords returns the records of stored writes, once there is one for each action.
func awaitRecords(t *testing.T, c *cluster.Cluster, actions []string) (observed []unstructured.Unstructured) {
	t.Helper()
	cluster.Eventually(t, "each write is recorded", func(ctx context.Context) error {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(v1alpha1.GroupVersion().WithKind("ExceptionRecordList"))
		if err := c.Client.List(ctx, &list); err != nil {
			return err
		}
		var found []string
		observed = nil
		for _, record := range list.Items {
			if phase, _, _ := unstructured.NestedString(record.Object, "status", "phase"); phase == string(v1alpha1.Observed) {
				action, _, _ := unstructured.NestedString(record.Object, "spec", "action")
				observed, found = append(observed, record), append(found, action)
			}
		}
		if slices.Sort(found); !slices.Equal(found, slices.Sorted(slices.Values(actions))) {
			return fmt.Errorf("there are %q, not %q", found, actions)
		}
		return nil
	})
	return observed
}

// history passes over the exit code, which is 1 for what the exception let in.
func history(t *testing.T, audit cluster.Result) []map[string]any {
	t.Helper()
	var report struct{ History []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(audit.Stdout), &report), audit.Stderr)
	return report.History
}

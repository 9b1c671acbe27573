package gatekeeper_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/refusal"
	"example.com/handover/test/cluster"
)

func TestBesideGatekeeperTheWebhookGivesTheVerdictsOfTheCorpusOnce(t *testing.T) {
	install(t, both)
	letInOnRecord(t, ingress("lapsed/outlived", "public", "outlived.test/"))
	assertCorpus(t, refusal.Webhook)
}

// letInOnRecord makes a stored route again under an exception that then lapses, since the webhook goes by its records.
func letInOnRecord(t *testing.T, route client.Object) {
	t.Helper()
	require.NoError(t, c.Client.Delete(t.Context(), route))
	require.NoError(t, c.Client.Patch(t.Context(), excepted(route.GetNamespace(), time.Hour), client.Merge))
	require.NoError(t, c.Client.Create(t.Context(), route))
	require.NoError(t, c.Client.Patch(t.Context(), excepted(route.GetNamespace(), -time.Minute), client.Merge))
}

func TestBesideTheWebhookGatekeeperAudits(t *testing.T) {
	install(t, both)
	// Neither side of the overlap that has an active exception is among them.
	want := []string{
		"Ingress holder/outlived", "Ingress holder/twin", "Ingress lapsed/outlived", "Ingress other/twin",
		"Namespace /bare", "Namespace /far", "Service holder/ping", "Service holder/pong",
	}
	cluster.Eventually(t, "the audit has run", func(ctx context.Context) error {
		deny := constraint("HandoverRules", "handover-deny")
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(deny), deny); err != nil {
			return err
		}
		violations, _, _ := unstructured.NestedSlice(deny.Object, "status", "violations")
		var got []string
		for _, item := range violations {
			violation, _ := item.(map[string]any)
			namespace, _ := violation["namespace"].(string)
			got = append(got, fmt.Sprintf("%s %s/%s", violation["kind"], namespace, violation["name"]))
		}
		if slices.Sort(got); !slices.Equal(want, got) {
			return fmt.Errorf("it reports %q", got)
		}
		return nil
	})
}

func TestBesideTheWebhookAMoveSucceeds(t *testing.T) {
	install(t, both)
	assertMoveAndRollback(t)
}

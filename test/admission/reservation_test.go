package admission

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/admission/reservation"
	"example.com/handover/test/cluster"
)

func TestAWriteThatAQuotaRefusesHoldsItsRouteForAStatedTime(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	c.Apply(t, a, `---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {count/ingresses.networking.k8s.io: "0"}}}`)
	hoard := func(ctx context.Context, options ...client.CreateOption) error {
		return c.Client.Create(ctx, ingress(a, "web", host+"/web"), options...)
	}
	cluster.Eventually(t, "the quota counts", func(ctx context.Context) error {
		if err := hoard(ctx, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "quota") {
			return fmt.Errorf("the answer is %w", err)
		}
		return nil
	})
	start := time.Now()
	require.ErrorContains(t, hoard(t.Context()), "quota")

	err := c.Client.Create(t.Context(), ingress(b, "web", host+"/web"))
	assert.True(t, apierrors.IsServiceUnavailable(err), "a Conflict would make kubectl apply --force delete the object")
	assert.Regexp(t, `duplicate-ingress: a write to Ingress `+a+`/web, which could clash with this one, was admitted but is not stored yet.
Please retry; it is in the way for at most \d+s more.$`, err.Error())
	create(t, ingress(b, "beside", host+"/other"))

	cluster.Eventually(t, "the route is free, however often the refused write is repeated", func(ctx context.Context) error {
		if time.Since(start) < reservation.Lifetime/2 {
			assert.ErrorContains(t, hoard(ctx), "goes first because this namespace kept it waiting")
		}
		return c.Client.Create(ctx, ingress(b, "web", host+"/web"))
	})
	assert.Greater(t, time.Since(start), 34*time.Second, "the first write could still have landed")
}

func TestAThousandPathsTakeABoundedNumberOfWrites(t *testing.T) {
	a, _, host := teams(t)
	var writes atomic.Int32
	for _, replica := range webhook.Replicas {
		replica.Proxy.OnRequest(func(request cluster.Request) cluster.Action {
			if request.IsWrite() && strings.HasPrefix(request.Name, "handover-routes-") {
				writes.Add(1)
			}
			return cluster.Forward
		})
		defer replica.Proxy.OnRequest(nil)
	}
	var routes []string
	for i := range 1000 {
		routes = append(routes, fmt.Sprintf("h%d.%s/%d", i, host, i))
	}

	create(t, ingress(a, "web", routes...))

	cluster.Eventually(t, "the reservations are swept", func(ctx context.Context) error {
		var leases coordinationv1.LeaseList
		if err := c.Client.List(ctx, &leases, client.HasLabels{"policy.example.com/reservations"}); err != nil {
			return err
		}
		assert.Len(t, leases.Items, 21)
		for _, lease := range leases.Items {
			if strings.Contains(lease.Annotations["policy.example.com/reservations"], a) {
				return fmt.Errorf("%s still has one", lease.Name)
			}
		}
		return nil
	})
	// Each of 16 shards is written to reserve and to sweep, and either may meet the other replica's sweep.
	assert.GreaterOrEqual(t, writes.Load(), int32(32))
	assert.LessOrEqual(t, writes.Load(), int32(16*6))
}

func TestATenantCannotTouchTheReservations(t *testing.T) {
	t.Parallel()
	a := c.Namespace(t, "a")
	require.NoError(t, c.Kubectl(t.Context(), "", "create", "rolebinding", "all", "-n", a, "--clusterrole=cluster-admin", "--user="+a).Err)
	tenant := c.As(t, a)
	var leases coordinationv1.LeaseList
	require.NoError(t, c.Client.List(t.Context(), &leases, client.HasLabels{"policy.example.com/reservations"}))
	shard := &leases.Items[0]

	assert.True(t, apierrors.IsForbidden(tenant.Client.Update(t.Context(), shard)))
	assert.True(t, apierrors.IsForbidden(tenant.Client.Delete(t.Context(), shard)))
	cluster.Eventually(t, "the tenant makes a look-alike in its own namespace", func(ctx context.Context) error {
		return tenant.Client.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
			Namespace: a, Name: "handover-aliases-0", Labels: map[string]string{"policy.example.com/reservations": "aliases"},
			Annotations: map[string]string{"policy.example.com/reservations": "unreadable"},
		}})
	})
	create(t, alias(a, "db", "db.example.com"))
}

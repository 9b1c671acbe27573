package admission

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/test/cluster"
)

// underSteadyWrites has two namespaces race for one new route after another while the fault happens.
// It requires that no route ends up in both, and returns the failures other than denials.
func underSteadyWrites(t *testing.T, fault func(progress func())) (failures []error) {
	a, b, host := teams(t)
	const mostRounds = 5000
	var stop atomic.Bool
	var won atomic.Int32
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := 0; i < mostRounds && !stop.Load(); i++ {
			name, route := fmt.Sprint("web", i), fmt.Sprintf("h%d.%s/", i, host)
			admitted, refusals := atOnce(creating(t.Context(), ingress(a, name, route)), creating(t.Context(), ingress(b, name, route)))
			won.Add(int32(admitted))
			for _, err := range refusals {
				if !apierrors.IsForbidden(err) {
					failures = append(failures, err)
				}
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
	progress := func() {
		goal := won.Load() + 10
		cluster.Eventually(t, "writes get through", func(context.Context) error {
			if won.Load() < goal {
				return errors.New("too few")
			}
			return nil
		})
	}
	func() {
		defer writer.Wait()
		defer stop.Store(true)
		progress()
		fault(progress)
		progress()
	}()

	holders := map[string]int{}
	for _, namespace := range []string{a, b} {
		var stored networkingv1.IngressList
		require.NoError(t, c.Client.List(t.Context(), &stored, client.InNamespace(namespace)))
		for _, object := range stored.Items {
			holders[object.Name]++
			assert.Equal(t, 1, holders[object.Name], "both hold the route of %s", object.Name)
		}
	}
	t.Logf("%d routes, %d failed writes", len(holders), len(failures))
	return failures
}

func TestARollingRestartFailsNoWrite(t *testing.T) {
	assert.Empty(t, underSteadyWrites(t, func(progress func()) {
		for _, replica := range webhook.Replicas {
			require.NoError(t, replica.Terminate(t.Context()))
			require.NoError(t, replica.Restart())
			require.NoError(t, replica.WaitReady(t.Context()))
			progress()
		}
	}))
}

func TestAKilledReplicaLetsNoDuplicateIn(t *testing.T) {
	underSteadyWrites(t, func(progress func()) {
		for _, replica := range webhook.Replicas {
			replica.Kill()
			progress()
			require.NoError(t, replica.Restart())
			require.NoError(t, replica.WaitReady(t.Context()))
		}
	})
}

func TestAnAPIServerRestartLetsNoDuplicateIn(t *testing.T) {
	underSteadyWrites(t, func(func()) { require.NoError(t, c.RestartAPIServer(t.Context())) })
	for _, replica := range webhook.Replicas {
		require.NoError(t, replica.WaitReady(t.Context()))
	}
}

func TestAReplicaWithAStalledWatchStepsAside(t *testing.T) {
	stalled := webhook.Replicas[0]
	failures := underSteadyWrites(t, func(progress func()) {
		defer stalled.Proxy.StallWatches("ingresses")()
		progress()
		// Left alone, the replica would keep up by listing.
		stalled.Proxy.OnRequest(func(request cluster.Request) cluster.Action {
			if request.Verb == "list" && request.Resource == "ingresses" {
				return cluster.Cut
			}
			return cluster.Forward
		})
		defer stalled.Proxy.OnRequest(nil)
		cluster.Eventually(t, "the replica is not ready", func(ctx context.Context) error {
			if stalled.Ready(ctx) == nil {
				return errors.New("it is")
			}
			return nil
		})
	})
	for _, err := range failures {
		assert.ErrorContains(t, err, "retry")
	}
	require.NoError(t, stalled.WaitReady(t.Context()))
}

func TestAWriteThatCannotBeReservedIsNotAdmitted(t *testing.T) {
	a, _, host := teams(t)
	for _, replica := range webhook.Replicas {
		replica.Proxy.OnRequest(func(request cluster.Request) cluster.Action {
			if request.Resource == "leases" && request.IsWrite() {
				return cluster.Fail(http.StatusInternalServerError)
			}
			return cluster.Forward
		})
		defer replica.Proxy.OnRequest(nil)
	}
	assert.ErrorContains(t, c.Client.Create(t.Context(), ingress(a, "web", host+"/")), "handover has no verdict yet; retry in a few seconds")
}

// The cached Namespace would admit both writes without any finding.
func TestWhatANamespaceHasLostCountsWhileTheCacheLags(t *testing.T) {
	a, b, host := teams(t)
	holder := ingress(a, "web", host+"/", "shared."+host+"/")
	holder.Annotations = map[string]string{"policy.example.com/share-with-selector": "guest=true"}
	cached(t, holder)
	guest := c.Namespace(t, "guest")
	label := func(value string) {
		require.NoError(t, c.Client.Patch(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: guest}},
			client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{"guest":%q}}}`, value))))
	}
	label("true")
	grant(t, b, time.Hour)
	cached(t, ingress(b, "web", host+"/"))
	solver := ingress(b, "cm-acme-http-solver", host+"/.well-known/acme-challenge/token")
	beside := ingress(guest, "api", "shared."+host+"/api")
	for _, admitted := range []*networkingv1.Ingress{solver, beside} {
		require.NoError(t, c.Client.Create(t.Context(), admitted.DeepCopy(), client.DryRunAll))
	}

	for _, replica := range webhook.Replicas {
		defer replica.Proxy.StallWatches("namespaces")()
		replica.Proxy.OnRequest(func(request cluster.Request) cluster.Action {
			if request.Resource == "namespaces" {
				time.Sleep(500 * time.Millisecond) // The rules answer first.
			}
			return cluster.Forward
		})
		defer replica.Proxy.OnRequest(nil)
	}
	label("false")
	_, err := exception.Edit(t.Context(), c.Client, b, exception.Remove)
	require.NoError(t, err)

	assert.Contains(t, denial(t, c.Client.Create(t.Context(), solver)), "could obtain the certificate")
	assert.Contains(t, denial(t, c.Client.Create(t.Context(), beside)), "ingress-takeover: ")
}

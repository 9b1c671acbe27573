package admission

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/exception"
)

var rounds = flag.Int("rounds", 100, "rounds of each race")

// atOnce makes the writes at the same moment, and returns how many succeeded.
func atOnce(writes ...func() error) (admitted int, refusals []error) {
	start, results := make(chan struct{}), make([]error, len(writes))
	var writers sync.WaitGroup
	for i, write := range writes {
		writers.Go(func() {
			<-start
			results[i] = write()
		})
	}
	close(start)
	writers.Wait()
	for _, err := range results {
		if err != nil {
			refusals = append(refusals, err)
		}
	}
	return len(writes) - len(refusals), refusals
}

func creating(ctx context.Context, object client.Object) func() error {
	return func() error { return c.Client.Create(ctx, object) }
}

// race runs rounds of writes of which all but one can be admitted, and requires that of nearly every round.
func race(t *testing.T, rule string, round func(i int) []func() error) {
	before := reviewsByReplica(t)
	exact := 0
	for i := range *rounds {
		writes := round(i)
		admitted, refusals := atOnce(writes...)
		require.NotEmpty(t, refusals, "round %d admitted every write", i)
		if admitted == len(writes)-1 && strings.Contains(refusals[0].Error(), rule+": ") {
			exact++
		} else {
			t.Logf("round %d: %v", i, refusals)
		}
	}
	t.Logf("%d rounds: exactly one write was refused in %d", *rounds, exact)
	assert.GreaterOrEqual(t, exact*100, *rounds*99)
	for i, after := range reviewsByReplica(t) {
		assert.NotEqual(t, before[i], after, "replica %d took no part", i)
	}
}

func reviewsByReplica(t *testing.T) (counts [][]string) {
	for _, replica := range webhook.Replicas {
		lines, err := replica.Metrics(t.Context(), "handover_admission_requests_total")
		require.NoError(t, err)
		counts = append(counts, lines)
	}
	return counts
}

func TestConcurrentCreatesOfOneRoute(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	race(t, "duplicate-ingress", func(i int) []func() error {
		name, route := fmt.Sprint("web", i), fmt.Sprintf("h%d.%s/", i, host)
		return []func() error{creating(t.Context(), ingress(a, name, route)), creating(t.Context(), ingress(b, name, route))}
	})
}

func TestATakeoverRacesItsVictimsFirstIngress(t *testing.T) { raceTakeover(t, ingresses, ingresses) }

// raceTakeover wants what one order would give: the taker is denied, or else it came first and the victim is told so.
func raceTakeover(t *testing.T, victims, takers maker) {
	t.Parallel()
	a, b, domain := teams(t)
	takerFirst := 0
	for i := range *rounds {
		name, under := fmt.Sprint("/web", i), fmt.Sprintf(".h%d.%s", i, domain)
		victim := victims.make(a+name, []string{"www", "*"}[i%2]+under, "/")
		taker := takers.make(b+name, "www"+under, "/login")
		var warnings []string
		_, refusals := atOnce(func() error { warnings = createWarned(t, victim); return nil }, creating(t.Context(), taker))
		if len(refusals) > 0 {
			require.Contains(t, denial(t, refusals[0]), "-takeover: ", "round %d", i)
			continue
		}
		takerFirst++
		require.Contains(t, strings.Join(warnings, " "), " surrounds ", "round %d", i)
		require.Less(t, revision(t, taker), revision(t, victim), "round %d", i)
	}
	t.Logf("%d rounds: the taker came first in %d, and was denied in the rest", *rounds, takerFirst)
	assert.NotContains(t, []int{0, *rounds}, takerFirst, "one order never came up")
}

// revision orders writes of any kind, since the test's API server has one etcd.
func revision(t *testing.T, object client.Object) int {
	number, err := strconv.Atoi(object.GetResourceVersion())
	require.NoError(t, err)
	return number
}

func TestConcurrentUpdatesToOneRoute(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	sides := []*networkingv1.Ingress{create(t, ingress(a, "web", host+"/a")), create(t, ingress(b, "web", host+"/b"))}
	race(t, "duplicate-ingress", func(i int) (writes []func() error) {
		wanted := ingress("", "web", fmt.Sprintf("h%d.%s/", i, host)).Spec
		for _, side := range sides {
			writes = append(writes, func() error { return edit(t, side, func(object *networkingv1.Ingress) { object.Spec = wanted }) })
		}
		return writes
	})
}

func TestCyclesClosedAtOnce(t *testing.T) {
	t.Parallel()
	a, b, _ := teams(t)
	race(t, "externalname-loop", func(i int) (writes []func() error) {
		length := []int{2, 2, 3, 5}[i%4]
		place := func(n int) (string, string) { return []string{a, b}[n%length%2], fmt.Sprintf("r%d-%d", i, n%length) }
		for n := range length {
			namespace, name := place(n)
			writes = append(writes, creating(t.Context(), alias(namespace, name, fullName(place(n+1)))))
		}
		return writes
	})
}

func TestADeletedRouteIsFreeAtOnce(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	for i := range 101 {
		held := create(t, ingress([]string{a, b}[i%2], "web", host+"/"))
		require.NoError(t, c.Client.Delete(t.Context(), held))
	}
}

func TestAGrantAndARevocationCountAtOnce(t *testing.T) {
	t.Parallel()
	a, b, host := teams(t)
	create(t, ingress(a, "web", host+"/"))
	for range 100 {
		grant(t, b, time.Hour)
		require.NoError(t, c.Client.Delete(t.Context(), create(t, ingress(b, "web", host+"/"))))

		_, err := exception.Edit(t.Context(), c.Client, b, exception.Remove)
		require.NoError(t, err)
		require.Contains(t, denial(t, c.Client.Create(t.Context(), ingress(b, "web", host+"/"))), "duplicate-ingress: ")
	}
}

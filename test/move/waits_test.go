package move

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

// countRequests has the CLI run through a proxy. What it returns takes the counts so far, by verb and resource.
func (s *scene) countRequests() (take func() map[string]int) {
	proxy, err := s.Proxy(s.Access)
	require.NoError(s, err)
	var mu sync.Mutex
	counts := map[string]int{}
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		mu.Lock()
		defer mu.Unlock()
		counts[r.Verb+" "+r.Resource]++
		return cluster.Forward
	})
	s.user = proxy.Access
	return func() (taken map[string]int) {
		mu.Lock()
		defer mu.Unlock()
		taken, counts = counts, map[string]int{}
		return taken
	}
}

func TestAWaitWatchesAndEndsWhenTheRolloutHasFailed(t *testing.T) {
	t.Parallel()
	readsUntilFailure := func(deadline string) int {
		s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
		s.create(s.to, strings.Replace(workloadOf("auth", "example.com/auth:never-ready"), "spec:\n", "spec:\n  progressDeadlineSeconds: "+deadline+"\n", 1))
		take := s.countRequests()
		got := s.expect(1, "move").stderr
		assert.Contains(t, got, "the rollout has failed")
		assert.NotContains(t, got, "gave up after")
		counts := take()
		return counts["get deployments"] + counts["list deployments"]
	}
	// Reading five times a second would add more than fifty.
	assert.Less(t, readsUntilFailure("15")-readsUntilFailure("1"), 10)
}

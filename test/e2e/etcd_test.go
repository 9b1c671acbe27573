//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/internal/caller"
	"example.com/handover/test/internal/podnet"
	"example.com/handover/test/internal/traffic"
)

const etcdMembers = 3

func TestOwnClusterDatabaseEtcdKeepsTwoMembersUp(t *testing.T) { moveEtcd(t, traffic.ShortTTL) }

func TestSlowOwnClusterDatabaseEtcdWithTheUsualTTL(t *testing.T) { moveEtcd(t, traffic.TTL) }

// The members know each other by their old names throughout, as etcd keeps those in its data. So does the writer.
func moveEtcd(t *testing.T, ttl time.Duration) {
	requireOwnCluster(t)
	t.Parallel()
	s := emptyScene(t)
	s.selection, s.host = "store", ""
	var peers []string
	for i := range etcdMembers {
		relay, err := own.Relay(ttl, memberHost("store", i, "store", s.from), podnet.ServicePort)
		require.NoError(t, err)
		peers = append(peers, fmt.Sprintf("store-%d=http://%s", i, relay))
	}
	s.deployDatabase("store", render("etcd.yaml", map[string]string{"PEERS": strings.Join(peers, ",")}))
	store := etcdClient{clientWith(ttl)}
	puts := s.startWriter(func(ctx context.Context, n int) error {
		return store.put(ctx, memberHost("store", n%etcdMembers, "store", s.from), strconv.Itoa(n))
	})

	restart := puts.longestGap(func() { s.restartSet("store") })
	ranIn := []string{s.from, s.from}
	for _, step := range []struct{ verb, serving string }{{"move", s.to}, {"rollback", s.from}} {
		time.Sleep(ttl) // Each stretch starts with no stale answer left from the last.
		gap := puts.longestGap(func() { s.swap(step.verb, ttl) })
		s.note("%s: the longest gap between writes was %s, and %s in a rolling restart", step.verb, gap, restart)
		for i := range etcdMembers {
			puts.assertKept(memberHost("store", i, "store", step.serving), store.keys)
		}
		ranIn = append(ranIn, step.serving)
		s.assertOneDownAtATime(s.livesByMember(etcdMembers, ranIn...))
	}
}

// assertOneDownAtATime looks at each member's last restart. It is down from the signal until it answers with a quorum.
func (s *scene) assertOneDownAtATime(byMember map[string][]traffic.Life) {
	s.Helper()
	var outages []caller.Span
	for member, lives := range byMember {
		down := caller.Span{From: lives[len(lives)-2].Stopped, To: lives[len(lives)-1].Ready}
		require.True(s, !down.From.IsZero() && !down.To.IsZero(), "%s was not asked to stop, or is not ready: %+v", member, lives)
		for _, other := range outages {
			assert.True(s, down.To.Before(other.From) || other.To.Before(down.From), "two members were down at once: %v and %v", down, other)
		}
		outages = append(outages, down)
	}
}

// clientWith looks the name up and connects for each request.
func clientWith(ttl time.Duration) *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: own.Dialer(ttl).DialContext, DisableKeepAlives: true}}
}

// etcdClient uses etcd's JSON gateway.
type etcdClient struct{ *http.Client }

func (e etcdClient) put(ctx context.Context, host, key string) error {
	return post(ctx, e.Client, podURL(host)+"v3/kv/put", map[string][]byte{"key": []byte(key)}, nil)
}

func (e etcdClient) keys(ctx context.Context, host string) (keys []string, err error) {
	var found struct{ KVs []struct{ Key []byte } }
	err = post(ctx, e.Client, podURL(host)+"v3/kv/range", map[string][]byte{"key": {0}, "range_end": {0}}, &found)
	for _, pair := range found.KVs {
		keys = append(keys, string(pair.Key))
	}
	return keys, err
}

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"example.com/handover/test/internal/rows"
	"example.com/handover/test/internal/traffic"
)

func TestOwnClusterDatabasePostgreSQLLosesNoInsert(t *testing.T) {
	requireOwnCluster(t)
	t.Parallel()
	for run := range *runs {
		t.Run(fmt.Sprint(run+1), func(t *testing.T) {
			t.Parallel()
			repeatIfStarved(t, movePostgreSQL)
		})
	}
}

func movePostgreSQL(t testing.TB) {
	s := emptyScene(t)
	s.selection = "--all"
	s.deployDatabase("db", join(render("postgres.yaml", map[string]string{}), s.workload("-database=db"), s.ingress()))
	s.awaitRollout(s.from)
	withoutDatabase := s.startCallers("first", s.from)
	inserts := s.startWriter(func(ctx context.Context, n int) error {
		return post(ctx, own.Inside, serviceURL(serviceHost("auth", s.from))+"rows/"+strconv.Itoa(n), nil, nil)
	})

	// The proxy applies changes once a second, so one restart alone says little.
	var restarts []time.Duration
	for range 3 {
		restarts = append(restarts, inserts.longestGap(func() { s.restartSet("db") }))
		withoutDatabase.assertNoFailure("a restart")
	}
	slices.Sort(restarts)
	ranIn := slices.Repeat([]string{s.from}, 1+len(restarts))
	for _, step := range []struct{ verb, serving, idle string }{{"move", s.to, s.from}, {"rollback", s.from, s.to}} {
		pause := inserts.longestGap(func() { s.swap(step.verb, traffic.ShortTTL) })
		s.awaitPods(step.idle, 0)
		sent := 0
		for _, tally := range withoutDatabase.assertNoFailure("the " + step.verb) {
			sent += tally.Sent()
		}
		s.note("%s: inserts paused for %s, %.1f times the median of restarts %v; %d calls needed no database",
			step.verb, pause, float64(pause)/float64(restarts[1]), restarts, sent)
		inserts.assertKept(memberHost("db", 0, "db-pods", s.to), listRows)
		inserts.assertKept(memberHost("db", 0, "db-pods", s.from), listRows)
		ranIn = append(ranIn, step.serving)
		s.livesByMember(1, ranIn...)
	}
	lives := own.Lives(s.from, s.to)
	for i, next := range lives[1:] {
		s.note("%s to %s: the server took %d ms to end, none ran for %d ms, and the next took %d ms to get ready", lives[i].Namespace, next.Namespace,
			lives[i].Ended.Sub(lives[i].Stopped).Milliseconds(), next.Started.Sub(lives[i].Ended).Milliseconds(), next.Ready.Sub(next.Started).Milliseconds())
	}
}

func listRows(ctx context.Context, host string) ([]string, error) {
	table, err := rows.Open(own.Dialer(traffic.ShortTTL), host)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	return table.IDs(ctx)
}

// Package mortal runs the verbs of a move so that they die after a chosen write: it lands, and nothing more
// reaches the API server.
package mortal

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/view"
	"example.com/handover/test/cluster"
)

// A Verb is what a command of the CLI does.
type Verb func(context.Context, *migrate.Mover) error

func Move(ctx context.Context, m *migrate.Mover) error { return MoveUntil("")(ctx, m) }

func MoveUntil(step string) Verb {
	return func(ctx context.Context, m *migrate.Mover) error {
		plan, err := m.Plan(ctx)
		if err == nil {
			_, err = m.Move(ctx, plan, step)
		}
		return err
	}
}

func RollBack(ctx context.Context, m *migrate.Mover) error {
	j, _, err := m.PlanRollback(ctx)
	if err == nil {
		_, err = m.Rollback(ctx, j)
	}
	return err
}

func CleanUp(ctx context.Context, m *migrate.Mover) error {
	j, _, err := m.PlanCleanup(ctx, migrate.CleanupOptions{})
	if err == nil {
		_, err = m.Cleanup(ctx, j, migrate.CleanupOptions{})
	}
	return err
}

// CLI runs the verbs of one move.
type CLI struct {
	// Proxy carries their requests.
	Proxy *cluster.Proxy

	tb       testing.TB
	admin    client.Client
	settings migrate.Settings
}

func New(tb testing.TB, c *cluster.Cluster, settings migrate.Settings) *CLI {
	proxy, err := c.Proxy(c.Access)
	require.NoError(tb, err)
	return &CLI{Proxy: proxy, tb: tb, admin: c.Client, settings: settings}
}

// DieAfter returns the last write, or "" if the verb ended with fewer. The first write takes the lock.
func (m *CLI) DieAfter(writes int, verb Verb) string {
	m.tb.Helper()
	var count atomic.Int64
	return m.DieAt(func(cluster.Request) bool { return int(count.Add(1)) == writes }, verb)
}

// DieAt is DieAfter for the first write that isLast chooses, just before it is sent.
func (m *CLI) DieAt(isLast func(cluster.Request) bool, verb Verb) string {
	m.tb.Helper()
	ctx, die := context.WithCancel(m.tb.Context())
	defer die()
	var last atomic.Pointer[string]
	m.Proxy.OnRequest(func(r cluster.Request) cluster.Action {
		switch {
		case last.Load() != nil:
			return cluster.Cut
		case r.IsWrite() && isLast(r):
			last.Store(new(fmt.Sprintf("%s %s %s/%s", r.Verb, r.Resource, r.Namespace, r.Name)))
			return cluster.CutAfter(die)
		}
		return cluster.Forward
	})
	// The term is so long that no renewal counts as a write.
	err := verb(ctx, &migrate.Mover{
		Settings: m.settings, Client: m.Proxy.Client, Progress: silent{}, Now: time.Now, LockTerm: time.Hour, GateRetry: 50 * time.Millisecond,
	})
	if last.Load() == nil {
		require.NoError(m.tb, err)
		return ""
	}
	// This stands in for waiting out the lock.
	move, err := m.Journal().Object()
	require.NoError(m.tb, err)
	require.NoError(m.tb, client.IgnoreNotFound(m.admin.Patch(m.tb.Context(), move, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"lock":null}}`)))))
	return *last.Load()
}

// DieAfterEachWrite lets each run take the lock and make one more write, until the journal is in the phase end.
func (m *CLI) DieAfterEachWrite(verb Verb, end journal.Phase, died func(write string)) {
	m.tb.Helper()
	const mostWrites = 160
	for range mostWrites {
		died(m.DieAfter(2, verb))
		if m.Journal().Phase == end {
			return
		}
	}
	require.Fail(m.tb, "the runs make no progress")
}

// Journal returns the move's record.
func (m *CLI) Journal() *journal.Journal {
	j, err := journal.Find(view.New(m.tb.Context(), m.admin), m.settings.From, m.settings.Selected(), false)
	require.NoError(m.tb, err)
	return j
}

type silent struct{}

func (silent) Begin(string)   {}
func (silent) Waiting(string) {}
func (silent) Note(string)    {}
func (silent) End(error)      {}

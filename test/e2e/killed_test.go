//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/mortal"
)

func (s *scene) mortal() *mortal.CLI {
	settings := migrate.DefaultSettings()
	settings.Service, settings.From, settings.To = "auth", s.from, s.to
	settings.Soak, settings.Timeout = 0, model.Duration(cluster.Patience)
	return mortal.New(s, c, settings)
}

// lieDead leaves a write in force for longer than kube-proxy and Traefik take to apply it.
func (s *scene) lieDead(write string) {
	if !strings.Contains(write, " moves ") {
		s.note("died after %s", write)
		time.Sleep(2500 * time.Millisecond)
	}
}

func TestKilledAfterEveryWriteAndRunAgain(t *testing.T) {
	t.Parallel()
	repeatIfStarved(t, func(t testing.TB) {
		s := newScene(t)
		original, cli, first := s.specs(s.from), s.mortal(), s.startCallers("first", s.from)

		cli.DieAfterEachWrite(mortal.Move, journal.Moved, s.lieDead)
		first.assertNoFailure("the move")
		first.assertAnsweredBy(s.to, "after the move")

		cli.DieAfterEachWrite(mortal.RollBack, journal.RolledBack, s.lieDead)
		s.awaitPods(s.to, 0)
		first.assertNoFailure("the rollback")
		first.assertAnsweredBy(s.from, "after the rollback")
		assert.Equal(t, original, s.specs(s.from))
	})
}

func TestSlowKilledAfterEachWriteInTurnAndRolledBack(t *testing.T) {
	t.Parallel()
	whole := newScene(t).mortal()
	require.Empty(t, whole.DieAfter(0, mortal.Move))
	require.Greater(t, whole.Proxy.Writes(), 20)
	for n := 1; n <= whole.Proxy.Writes(); n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			repeatIfStarved(t, func(t testing.TB) {
				s := newScene(t)
				original, callers := s.specs(s.from), s.startCallers("first", s.from)
				// A write that meets a conflict is made twice, so this move may have fewer, and reach its end.
				s.lieDead(s.mortal().DieAfter(n, mortal.Move))
				s.handover(0, "rollback")
				s.awaitPods(s.to, 0)
				callers.assertNoFailure("the move and its rollback")
				callers.assertAnsweredBy(s.from, "after the rollback")
				assert.Equal(t, original, s.specs(s.from))
			})
		})
	}
}

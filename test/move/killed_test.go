package move

import (
	"context"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/mortal"
)

// mortalScene is a scene whose verbs die.
type mortalScene struct {
	*scene
	*mortal.CLI
	way string
}

func newMortal(t *testing.T, way string) *mortalScene {
	s := newScene(t)
	settings := migrate.Settings{Service: "auth", From: s.from, To: s.to, Forward: way}
	settings.Timeout = model.Duration(cluster.Patience)
	return &mortalScene{s, mortal.New(t, c, settings), way}
}

// gaps dies after each write, and returns those after which the old name or address led nowhere.
func (m *mortalScene) gaps(verb mortal.Verb, end journal.Phase) (gaps []string) {
	m.DieAfterEachWrite(verb, end, func(write string) {
		m.Log("died after", write)
		assert.True(m, m.ingress(m.from, "auth") != nil || m.ingress(m.to, "auth") != nil, "no Ingress after %s", write)
		for _, target := range []string{m.nameIn(m.from), m.address} {
			if service := m.service(m.from, "auth"); m.way == "alias" && service.Spec.ClusterIP != "" {
				m.eventuallyReaches(target, m.from) // An alias's own slices return a moment after its address.
			}
			found, err := m.reaches(m.Context(), target)
			require.NoError(m, err)
			assert.NotContains(m, found, "dead", "%s after %s", target, write)
			if len(found) == 0 {
				gaps = append(gaps, target+" after "+write)
			}
		}
	})
	return gaps
}

func TestKilledAfterEveryWriteAndRunAgain(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		m := newMortal(t, way)
		var onward, back []string
		if way == "alias" {
			onward = []string{m.address + " after patch services " + m.from + "/auth"}
			back = []string{m.address + " after patch services " + m.to + "/auth-from-" + m.from}
		}
		assert.Equal(t, onward, m.gaps(mortal.Move, journal.Moved))
		m.assertMoved()
		assert.Equal(t, back, m.gaps(mortal.RollBack, journal.RolledBack))
		m.assertRolledBack()
	})
}

// A rollback leaves a scene as it was, so one scene and one plan serve many deaths.
func TestKilledAfterEachWriteInTurnAndRolledBack(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		whole := newMortal(t, way)
		first := 1
		if way == "alias" && !*full { // Until forward, the two ways take the same steps.
			require.Empty(t, whole.DieAfter(0, mortal.MoveUntil("switch-ingress")))
			first = whole.Proxy.Writes() - 1
		}
		require.Empty(t, whole.DieAfter(0, mortal.Move))
		last := whole.Proxy.Writes()
		require.Greater(t, last, 20)
		const lanes = 2
		for lane := range lanes {
			t.Run(fmt.Sprint(lane), func(t *testing.T) {
				t.Parallel()
				m := newMortal(t, way)
				var plan *migrate.Plan
				move := func(ctx context.Context, mover *migrate.Mover) (err error) {
					if plan == nil {
						plan, err = mover.Plan(ctx)
					}
					if err == nil {
						_, err = mover.Move(ctx, plan, "")
					}
					return err
				}
				for n := first + lane; n <= last && !t.Failed(); n += lanes {
					t.Log("died after write", n, m.DieAfter(n, move))
					require.Empty(t, m.DieAfter(0, mortal.RollBack))
					m.assertRolledBack()
					m.forgetTheMove()
				}
			})
		}
	})
}

func (m *mortalScene) forgetTheMove() {
	m.forgetMoves()
	for _, list := range []client.ObjectList{&appsv1.ReplicaSetList{}, &corev1.PodList{}, &discoveryv1.EndpointSliceList{}} {
		m.eventuallyNone(m.to, list)
	}
}

func TestASecondRunIsRefusedUntilTheFirstIsKilled(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	first := exec.CommandContext(t.Context(), cluster.Binary(t, "handover"), s.args("move", "auth", "--soak=1h", "--kubeconfig", s.Kubeconfig)...)
	require.NoError(t, first.Start())
	s.expect(0, "status", "--wait", "overlap")

	assert.Contains(t, s.expect(1, "rollback").stderr, "another run of this move is under way, by ")
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())
	assert.Contains(t, s.expect(0, "move").stderr, "It is taken over after 10s without a sign of life.")
	s.assertMoved()
}

func TestARunThatWasTakenOverWritesNoMore(t *testing.T) {
	t.Parallel()
	namespace := c.Namespace(t, "lock")
	j := &journal.Journal{Name: "auth", Attempt: 1, Selection: journal.Selection{Names: []string{"auth"}}, From: namespace, To: "elsewhere"}
	j.Phase = journal.Moving
	locker := journal.Locker{Client: c.Client, Term: 100 * time.Millisecond, Waiting: func(string) {}}
	suspended, err := locker.Lock(t.Context(), j)
	require.NoError(t, err)
	successor, err := locker.Lock(t.Context(), j)
	require.NoError(t, err)

	require.ErrorIs(t, suspended.Confirm(t.Context()), journal.ErrLocked)
	require.ErrorIs(t, suspended.Save(t.Context(), j), journal.ErrLocked)
	require.ErrorIs(t, suspended.Unlock(t.Context()), journal.ErrLocked)
	require.NoError(t, successor.Save(t.Context(), j))
}

func TestAnAddressThatIsTakenInTheGapIsReportedAtOnce(t *testing.T) {
	t.Parallel()
	m := newMortal(t, "alias")
	for m.service(m.from, "auth").Spec.Type != corev1.ServiceTypeExternalName {
		m.DieAfter(2, mortal.Move)
	}
	m.create(m.to, "{apiVersion: v1, kind: Service, metadata: {name: newcomer}, spec: {ports: [{port: 80}], clusterIP: "+m.address+"}}")

	paused := m.expect(1, "move", "--timeout=1s").stderr
	assert.Contains(t, paused, "Address "+m.address+" is not free, and callers that hold it are failing now")
	assert.Contains(t, paused, "address "+m.address+" is lost")
	m.expect(0, "move")
	m.assertReaches(m.nameIn(m.from), m.to)
	m.expect(0, "rollback")
	m.assertReaches(m.nameIn(m.from), m.from)
}

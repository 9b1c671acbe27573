package move

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

func TestARepairLeavesTheOnlyCronJobRunning(t *testing.T) {
	s := newChangesScene(t, modelCronJob("report"))
	s.must("move")
	back := changesScene{new(*s.scene)}
	back.from, back.to = s.to, s.from
	back.must("move")
	require.True(t, s.isScheduled(s.from))

	assert.Empty(t, s.modelStatusOf("--all").Drift)
	s.must("move")
	s.must("cleanup")
	assert.True(t, s.isScheduled(s.from))

	onward := changesScene{new(*s.scene)}
	onward.to = s.Namespace(t, "third")
	onward.expectOf("cronjob/report", 0, "move")
	s.refuses("rollback", "--accept", "differences")
	assert.False(t, s.isScheduled(s.from))
}

func TestARepairStopsNoWorkerWhoseCopyIsStopped(t *testing.T) {
	s := newChangesScene(t, modelCronJob("report"))
	s.must("move")
	s.patch(s.cronJob(s.to), `{"spec":{"suspend":true}}`)
	s.patch(s.cronJob(s.from), `{"spec":{"suspend":false}}`)
	s.refuses("move", "--accept", "differences")
	assert.True(t, s.isScheduled(s.from))
}

func TestARepairKeepsTheOnlyIngress(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move")
	require.NoError(t, s.Client.Delete(t.Context(), s.ingress(s.to, "auth")))
	s.create(s.from, ingressOf("auth", s.host, "/=auth"))

	assert.Contains(t, s.expect(1, "move").stdout, "to take its traffic")
	assert.NotNil(t, s.ingress(s.from, "auth"))
}

func TestASecondRollbackSignsWhatItAccepts(t *testing.T) {
	s := newChangesScene(t, strings.Replace(strings.Split(workloadOf("leader", "mysql"), "---\napiVersion: v1")[0], "spec:\n", "spec:\n  strategy: {type: Recreate}\n", 1))
	s.must("move", "--accept=empty-dir")
	s.patch(s.deployment(s.to, "leader"), `{"metadata":{"labels":{"changed":"true"}}}`) // So the copy stays.
	s.must("rollback", "--accept=differences")
	s.patch(s.deployment(s.to, "leader"), `{"spec":{"replicas":1}}`)

	s.must("rollback")
}

func TestARepairDoesNotWaitForANewSideThatIsStopped(t *testing.T) {
	s := newChangesScene(t, changesWeb)
	s.must("move")
	s.patch(s.deployment(s.to, "web"), `{"spec":{"replicas":0}}`)
	cluster.Eventually(t, "status refuses the repair", func(context.Context) error {
		if status := s.modelStatusOf("--all"); !strings.Contains(strings.Join(status.Refused, ""), "move: Nothing runs behind Service "+s.to+"/web") {
			return fmt.Errorf("it says %+v", status)
		}
		return nil
	})

	assert.Contains(t, s.expectOf("--all", 1, "move").stdout, "Start its workload again, or roll back.")
	s.patch(s.deployment(s.to, "web"), `{"spec":{"replicas":1}}`)
	s.must("move")
	s.eventuallyReaches(serviceName("web", s.from), s.to)
}

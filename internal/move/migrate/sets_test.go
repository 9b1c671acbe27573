package migrate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

const besideWeb = `
{apiVersion: v1, kind: Service, metadata: {name: api, namespace: old}, spec: {selector: {app: api}, ports: [{port: 80}]}}
{apiVersion: apps/v1, kind: Deployment, metadata: {name: api, namespace: old}, spec: {replicas: 2, template: {metadata: {labels: {app: api}}}}}
{apiVersion: apps/v1, kind: Deployment, metadata: {name: solo, namespace: old}, spec: {replicas: 1, strategy: {type: Recreate}, template: {metadata: {labels: {app: solo}}}}}
{apiVersion: batch/v1, kind: CronJob, metadata: {name: report, namespace: old}, spec: {schedule: "@daily", jobTemplate: {spec: {template: {metadata: {labels: {app: report}}}}}}}`

var (
	apiService = workload.Ref{Kind: workload.KindService, Name: "api"}
	api        = workload.Ref{Kind: workload.KindDeployment, Name: "api"}
	solo       = workload.Ref{Kind: workload.KindDeployment, Name: "solo"}
	report     = workload.Ref{Kind: "CronJob", Name: "report"}
)

func setOf(t *testing.T, more string) *stage.State {
	s := stateOf(t, Bridge, application+besideWeb+more)
	s.Journal = journalOf(journal.Selection{All: true}, Bridge, "api", "web")
	s.Journal.Named = []workload.Ref{report, solo}
	return s
}

func afterMove(t *testing.T, s *stage.State) *stage.State {
	p := previewMove(s)
	require.NoError(t, p.blocked())
	p.state.Journal.Phase = journal.Moved
	return p.state
}

func scaleIn(s *stage.State, namespace string, ref workload.Ref) int {
	return int(workload.ScaleOf(s.View.Get(ref.In(namespace))))
}

func TestASingletonThatAlreadyRunsInTheTargetBlocksTheMove(t *testing.T) {
	s := setOf(t, `
{apiVersion: batch/v1, kind: CronJob, metadata: {name: report, namespace: new}, spec: {schedule: "@daily", jobTemplate: {spec: {template: {metadata: {labels: {app: report}}}}}}}`)
	require.ErrorContains(t, previewMove(s).blocked(), "CronJob new/report runs beside the one in namespace old")
	set(t, s, "CronJob", "new", "report", true, "spec", "suspend")
	assert.Equal(t, 1, scaleIn(afterMove(t, s), "new", report))
}

func TestASingletonsAdoptedCopyWaitsWhateverItsOwnStrategy(t *testing.T) {
	s := afterDeploy(setOf(t, `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: solo, namespace: new}, spec: {replicas: 0, template: {metadata: {labels: {app: solo}}}}}`))
	assert.Equal(t, 0, scaleIn(s, "new", solo))
	assert.Equal(t, 1, scaleIn(afterMove(t, s), "new", solo))
}

func TestARollbackLeavesNoSingletonRunningTwiceAndStopsNoStrangers(t *testing.T) {
	s := afterDeploy(setOf(t, ""))
	set(t, s, "CronJob", "new", "report", false, "spec", "suspend")
	undone := previewRollback(s).state
	assert.Equal(t, []int{1, 0}, []int{scaleIn(undone, "old", report), scaleIn(undone, "new", report)})

	set(t, s, "CronJob", "new", "report", map[string]any{}, "metadata", "annotations")
	require.ErrorContains(t, previewRollback(s).blocked(), "CronJob new/report would run beside the one in namespace old")
	set(t, s, "CronJob", "new", "report", true, "spec", "suspend")
	require.NoError(t, previewRollback(s).blocked())

	p := previewRollback(afterMove(t, s))
	require.NoError(t, p.blocked(), "the move started this one")
	assert.Equal(t, []int{1, 0}, []int{scaleIn(p.state, "old", report), scaleIn(p.state, "new", report)})
}

func TestWorkersShowThatAJournalWasEditedToRolledBack(t *testing.T) {
	s := setOf(t, "")
	s.Journal.SetMembers(nil)
	s.Journal.Unverified = true
	s = afterMove(t, s)
	undone := previewRollback(s).state
	s.Journal.Phase, undone.Journal.Phase = journal.RolledBack, journal.RolledBack
	assert.True(t, correct(s))
	assert.False(t, correct(undone))
}

func TestARollbackRunsASingletonAsTheNewSideDid(t *testing.T) {
	s := setOf(t, "")
	set(t, s, "CronJob", "old", "report", true, "spec", "suspend")
	s = afterMove(t, s)
	set(t, s, "CronJob", "new", "report", false, "spec", "suspend")
	set(t, s, "Deployment", "new", "solo", int64(3), "spec", "replicas")
	undone := previewRollback(s).state
	assert.Equal(t, []int{1, 3}, []int{scaleIn(undone, "old", report), scaleIn(undone, "old", solo)})
	assert.Equal(t, []int{0, 0}, []int{scaleIn(undone, "new", report), scaleIn(undone, "new", solo)})
}

func TestWhatIsDeletedMidMoveLeavesTheSet(t *testing.T) {
	s := afterDeploy(setOf(t, ""))
	for _, ref := range []workload.Ref{report, api, apiService} {
		s.View.Delete(ref.In("old"))
	}
	s = afterMove(t, s)
	for _, ref := range []workload.Ref{report, api, apiService} {
		assert.Nil(t, s.View.Get(ref.In("new")), ref)
	}
	assert.Equal(t, []workload.Ref{solo, {Kind: workload.KindService, Name: "web"}}, s.Journal.Parts())
	require.NoError(t, previewRollback(s).blocked())
}

func TestAMissingCopyIsMadeAgainBeforeTheSingletonsStart(t *testing.T) {
	s := afterDeploy(setOf(t, ""))
	start := stageNamed("start-singletons")
	assert.False(t, start.Plan(s, false).Switches)
	s.View.Delete(report.In("new"))
	assert.True(t, start.Plan(s, false).Switches)
}

func TestAServiceIsNeverLeftWithoutPodsUnasked(t *testing.T) {
	s := afterDeploy(setOf(t, ""))
	s.View.Delete(api.In("old"))
	require.ErrorContains(t, previewMove(s).blocked(), "Deployment old/api has been deleted or stopped, and its copy cannot follow: nothing else would answer Service new/api")
	s.Accept = []string{stage.AcceptDifferences}
	assert.Equal(t, 2, scaleIn(afterMove(t, s), "new", api))
}

func TestASetGoesOnWithoutAServiceThatBothSidesHaveDeleted(t *testing.T) {
	s := afterMove(t, setOf(t, ""))
	for _, key := range []view.Key{apiService.In("old"), apiService.In("new"), api.In("new")} {
		s.View.Delete(key)
	}
	correct(s)
	assert.Equal(t, []string{"web"}, s.Journal.Services())
	assert.Contains(t, copies.DeleteIdle(s, stage.Onward).Notes, "Deployment old/api stays: namespace new has none.")
}

func TestCleanupKeepsAWorkerWhoseCopyIsStopped(t *testing.T) {
	s := afterMove(t, setOf(t, ""))
	set(t, s, "Deployment", "new", "solo", int64(0), "spec", "replicas")
	s.Simulate(copies.DeleteIdle(s, stage.Onward))
	assert.NotNil(t, s.View.Get(solo.In("old")))
	assert.Nil(t, s.View.Get(report.In("old")))
}

// asAnotherMove stores the state's journal, and gives the state that of a move which has yet to begin.
func asAnotherMove(t *testing.T, s *stage.State, service string, workers ...workload.Ref) *stage.State {
	stored, err := s.Journal.Object()
	require.NoError(t, err)
	s = s.Fork()
	s.View.Put(stored)
	if s.Journal = journalOf(journal.Selection{Names: []string{service}}, Bridge, service); service == "" {
		s.Journal = journalOf(journal.Selection{Selector: "team=a"}, Bridge)
		s.Journal.Named = workers
	}
	return s
}

func TestAWorkloadWhoseServiceForwardsIsNoWorkerForAnotherMove(t *testing.T) {
	s := asAnotherMove(t, afterMove(t, stateOf(t, Bridge, application)), "", workload.Ref{Kind: workload.KindDeployment, Name: "web"})
	assert.Contains(t, inOtherMoves(s)[0].says, "Deployment old/web is part of another move")
}

func TestWhatAnotherMovesRollbackLeftIsNotServedAsARelease(t *testing.T) {
	s := previewRollback(afterMove(t, setOf(t, ""))).state
	s.Journal.Phase = journal.RolledBack
	set(t, s, "Deployment", "old", "api", "2", "spec", "template", "metadata", "labels", "version")
	require.ErrorContains(t, previewMove(asAnotherMove(t, s, "", solo)).blocked(), "Deployment new/solo already exists and belongs to the move of old/set.all")
	s.View.Delete(apiService.In("new"))
	require.ErrorContains(t, previewMove(asAnotherMove(t, s, "api")).blocked(), "Deployment new/api is a copy from the move of old/set.all, and its original has changed since")
}

func purged(s *stage.State) (names []string) {
	s.Simulate(copies.DeleteIdle(s, stage.Onward))
	for _, edit := range copies.Purge(s).Edits {
		names = append(names, edit.Key.Name)
	}
	return names
}

func TestAPurgeKeepsWhatIsStillNeeded(t *testing.T) {
	const job = `
{apiVersion: batch/v1, kind: Job, metadata: {name: later, namespace: old}, spec: {suspend: true, template: {spec: {containers: [{name: main, envFrom: [{configMapRef: {name: settings}}]}]}}}}`
	const token = `
{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: ci, namespace: old, annotations: {kubernetes.io/service-account.name: web}}}`
	moved := func(t *testing.T, more string) *stage.State {
		s := stateOf(t, Bridge, application+more+`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: old}}`)
		set(t, s, "Deployment", "old", "web", "web", "spec", "template", "spec", "serviceAccountName")
		return afterMove(t, s)
	}
	assert.ElementsMatch(t, []string{"settings", "web"}, purged(moved(t, "")))
	assert.Equal(t, []string{"web"}, purged(moved(t, job)), "a Job that has yet to run")
	assert.Equal(t, []string{"settings"}, purged(moved(t, token)), "an account with a token")

	s := moved(t, "")
	set(t, s, "ConfigMap", "new", "settings", "lax", "data", "mode")
	assert.Contains(t, purged(s), "settings", "a release to the new side")
	set(t, s, "ConfigMap", "old", "settings", "off", "data", "mode")
	assert.NotContains(t, purged(s), "settings", "data that only the old side has")
}

func TestAPurgeKeepsTheCertificateOfAnotherMovesWayBack(t *testing.T) {
	s := stateOf(t, Bridge, strings.Replace(application, "ingressClassName: edge,", "tls: [{secretName: wild}],", 1)+`
{apiVersion: v1, kind: Secret, metadata: {name: wild, namespace: old}}`)
	s = afterMove(t, s)
	require.Contains(t, purged(s.Fork()), "wild")
	second := asAnotherMove(t, s, "api")
	second.Journal.Copies = s.Journal.Copies
	assert.NotContains(t, purged(second), "wild")
}

package move

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/test/internal/mortal"
)

func TestChangesThatDeleteARouteOutlastARollback(t *testing.T) {
	installModelGateway(t)
	s := newChangesScene(t, changesWeb+modelIngress("site", "web", "HOST")+modelHTTPRoute("api", "web", "HOST"))
	s.must("move", "--weights=100")
	s.remove(s.ingress(s.to, "site"))
	s.remove(s.httpRoute(s.to))

	got := s.try("rollback")
	assert.Contains(t, []int{0, 1}, got.code, got)
	assert.Nil(t, s.ingress(s.from, "site"))
	assert.Nil(t, s.httpRoute(s.from))
}

func TestChangesThatSuspendACronJobStopARollback(t *testing.T) {
	s := newChangesScene(t, modelCronJob("report"))
	s.must("move")
	s.patch(s.cronJob(s.to), `{"spec":{"suspend":true}}`)

	s.refuses("rollback")
	assert.False(t, s.isScheduled(s.from))
	s.must("rollback", "--accept", "differences")
}

func TestChangesToAnAdoptedWorkloadStopARollback(t *testing.T) {
	s := newChangesScene(t, changesWeb)
	s.deploy(s.to, changesWeb)
	s.must("move")
	released := s.deployment(s.to, "web")
	released.Spec.Template.Spec.Containers[0].Image = "example.com/app:2"
	require.NoError(t, s.Client.Update(t.Context(), released))
	s.awaitRollouts(s.to, changesWeb)

	s.refuses("rollback")
	s.eventuallyReaches(serviceName("web", s.from), s.to)
	s.must("rollback", "--accept", "differences")
	assert.Equal(t, "example.com/app:2", s.image(s.to, "web"))
}

func TestChangesToACarriedPolicyStopARollback(t *testing.T) {
	s := newChangesScene(t, changesWeb+modelPolicy("web", "web"))
	s.must("move", "--carry", "network-policy")
	s.patch(get[networkingv1.NetworkPolicy](s.scene, s.to, "web"), `{"spec":{"ingress":null}}`)

	s.refuses("rollback")
	s.assertReaches(serviceName("web", s.from), s.to)
	s.remove(s.deployment(s.to, "web"))
	s.refuses("rollback")
}

func TestChangesByALaterMoveStopARollbackForGood(t *testing.T) {
	s := newChangesScene(t, changesWeb+modelCronJob("report"))
	s.must("move")
	onward := &scene{TB: t, Cluster: c, user: s.user, from: s.to, to: s.Namespace(t, "third")}
	modelDeleteLater(t, onward.to)
	onward.expectOf("cronjob/report", 0, "move")

	s.refuses("rollback")
	s.refuses("rollback", "--accept", "differences")
	assert.False(t, s.isScheduled(s.from))
	assert.True(t, s.isScheduled(onward.to))
}

func TestChangesThatStartASingletonAfterARollbackAreDrift(t *testing.T) {
	// A Service that has been called keeps the stopped copies in the target.
	s := newChangesScene(t, changesWeb+changesLeader)
	s.must("move")
	s.must("rollback")
	s.patch(s.deployment(s.to, "leader"), `{"spec":{"replicas":1}}`)

	status := s.modelStatusOf("--all")
	assert.Equal(t, 1, status.code)
	require.NotEmpty(t, status.Drift)
	s.must("rollback")
	assert.False(t, s.runs(s.to, "leader"))
	assert.True(t, s.runs(s.from, "leader"))
	assert.Zero(t, s.modelStatusOf("--all").code)
}

func TestChangesToACopyOutlastARollback(t *testing.T) {
	s := newChangesScene(t, changesWeb)
	s.must("move", "--until", "deploy")
	s.patch(s.secret(s.to), `{"stringData":{"password":"only-here"}}`)
	s.patch(s.service(s.to, "web"), `{"spec":{"sessionAffinity":"ClientIP"}}`)

	s.must("rollback")
	assert.NotNil(t, s.service(s.to, "web"))
	require.NotNil(t, s.secret(s.to))
	assert.Equal(t, "only-here", string(s.secret(s.to).Data["password"]))
	assert.Equal(t, "first-password", string(s.secret(s.from).Data["password"]))
}

func TestChangesToACarriedPolicyThatWereAcceptedOutlastARollback(t *testing.T) {
	s := newChangesScene(t, changesWeb+modelPolicy("web", "web"))
	s.must("move", "--until", "deploy", "--carry", "network-policy")
	s.patch(get[networkingv1.NetworkPolicy](s.scene, s.to, "web"), `{"metadata":{"annotations":{"only":"here"}}}`)
	s.must("move", "--accept", "differences")

	s.must("rollback", "--accept", "differences")
	s.must("cleanup")
	assert.NotNil(t, get[networkingv1.NetworkPolicy](s.scene, s.to, "web"))
}

func TestACopyThatWasNeverMadeDoesNotStopARollback(t *testing.T) {
	site := changesWeb + modelIngress("site", "web", "HOST")
	s := newChangesScene(t, site+changesLeader)
	s.allowOverlaps(s.to)
	s.deploy(s.to, site)
	s.dieWhen(mortal.Move, hasNotedCopies)
	require.Nil(t, s.deployment(s.to, "leader"))

	s.must("rollback")
}

func TestChangesToRoutesThatHaveReturnedOutlastAResumedRollback(t *testing.T) {
	installModelGateway(t)
	s := newChangesScene(t, changesWeb+modelIngress("site", "web", "HOST")+modelHTTPRoute("api", "web", "HOST"))
	s.must("move", "--weights=100", "--until", "switch-ingress")
	s.dieWhen(mortal.RollBack, func(j *journal.Journal) bool { return !j.Step("switch-ingress").UndoneAt.IsZero() })
	s.remove(s.ingress(s.from, "site"))
	s.dieWhen(mortal.RollBack, func(j *journal.Journal) bool { return !j.Step("overlap").UndoneAt.IsZero() })
	s.remove(s.httpRoute(s.from))

	s.must("rollback")
	for _, namespace := range []string{s.from, s.to} {
		assert.Nil(t, s.ingress(namespace, "site"))
		assert.Nil(t, s.httpRoute(namespace))
	}
}

package move

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

const (
	ownAlias   = "---\n{apiVersion: v1, kind: Service, metadata: {name: bank}, spec: {type: ExternalName, externalName: bank.example.com}}\n"
	noSelector = "---\n{apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {ports: [{port: 80}]}}\n"
)

// podless has each way in which a Service comes to lack endpoints, beside auth, which serves one of its two ports.
var podless = strings.Replace(workloadOf("auth", "example.com/auth:1"), "8080}", "8080}, {name: debug, port: 81, targetPort: debug}", 1) +
	strings.Replace(serviceOf("metrics", "auth", ""), "port: 80", "port: 80, targetPort: metrics", 1) +
	podsOf("Deployment", "reports", "replicas: 0,", "") + serviceOf("reports", "reports", "") +
	strings.Replace(podsOf("DaemonSet", "gpu", "", ""), "tolerations:", "nodeSelector: {gpu: large}, tolerations:", 1) + serviceOf("gpu", "gpu", "") +
	strings.Replace(cronJob, "schedule:", "suspend: true, schedule:", 1) + serviceOf("nobody", "nobody", "") + ownAlias

func (s *scene) scaleIn(namespace, workload, replicas string) {
	s.mustKubectl("scale", workload, "--namespace", namespace, "--replicas", replicas)
}

func (s *scene) assertNoDrift(selection string) {
	s.Helper()
	status := s.expectOf(selection, 0, "status", "-o", "json").stdout
	assert.Contains(s, status, `"drift": []`)
	assert.NotContains(s, status, `"retired"`)
}

func TestServicesWithoutPodsMoveWithTheRest(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		s := emptyScene(t, c)
		s.start(podless + ingressOf("site", s.host, "/=auth", "/reports=reports", "/bank=bank"))
		s.expectOf("--all", 0, "move", "--forward", way)
		s.assertNoDrift("--all")
		s.expectOf("--all", 0, "rollback")
		s.expectOf("--all", 0, "cleanup", "--remove-alias")
		assert.Equal(t, s.original, s.snapshot(s.from))
		assert.Empty(t, s.snapshot(s.to))

		s.expectOf("--all", 0, "move", "--forward", way, "--until=deploy")
		s.patch(s.service(s.from, "bank"), `{"spec":{"externalName":"other.example.com"}}`)
		s.expectOf("--all", 0, "move")
		s.eventuallyRuns(s.to, map[string]int{"auth": 1})
		assert.Len(t, s.ingress(s.to, "site").Spec.Rules[0].HTTP.Paths, 3)
		assert.Nil(t, s.ingress(s.from, "site"))
		assert.Equal(t, "other.example.com", s.service(s.to, "bank").Spec.ExternalName)
		assert.Contains(t, s.expectOf("-l !other", 2, "plan").stderr, "no Service or workload that could move", "what the move has left is passed over")

		s.expectOf("--all", 0, "cleanup", "--purge")
		s.assertNoDrift("--all")
		s.scaleIn(s.to, "deployment/reports", "1")
		s.eventuallyReaches(serviceName("reports", s.from), s.to)
		s.expectOf("--all", 0, "cleanup", "--remove-alias")
		assert.Empty(t, s.snapshot(s.from))
		assert.Empty(t, s.namesOf("daemonsets,cronjobs", s.from))
		assert.Equal(t, "gpu report", s.namesOf("daemonsets,cronjobs", s.to))
	})
}

func TestARollbackKeepsTheCopyOfAnExternalNameForUnseenCallers(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.create(s.from, ownAlias)
	for range 2 {
		s.expectOf("bank", 0, "move")
		s.expectOf("bank", 0, "rollback")
		require.Equal(t, "bank", s.namesOf("services", s.to))
	}
	s.expectOf("bank", 0, "cleanup", "--remove-alias")
	assert.Empty(t, s.namesOf("services", s.to))
}

func (s *scene) namesOf(kinds, namespace string) string {
	got := s.Kubectl(s.Context(), "", "get", kinds, "--namespace", namespace, "--output", "jsonpath={.items[*].metadata.name}")
	require.NoError(s, got.Err)
	return got.Stdout
}

func idleScene(t *testing.T, workload string) *scene {
	s := emptyScene(t, c)
	s.create(s.from, workload+serviceOf("auth", "auth", "")+ingressOf("auth", s.host, "/=auth"))
	return s
}

func TestAnIdleServiceThatIsScaledUpIsFollowed(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"deploy", "forward"} {
		t.Run("on the old side after "+step, func(t *testing.T) {
			t.Parallel()
			s := idleScene(t, podsOf("Deployment", "auth", "replicas: 0,", ""))
			s.expect(0, "move", "--until", step)
			s.scaleIn(s.from, "deployment/auth", "2")
			s.expect(0, "move")
			s.assertReaches(s.nameIn(s.from), s.to)
			s.eventuallyRuns(s.to, map[string]int{"auth": 2})
			s.eventuallyRuns(s.from, map[string]int{})
		})
	}
	t.Run("in the target, and then rolled back", func(t *testing.T) {
		t.Parallel()
		s := idleScene(t, podsOf("Deployment", "auth", "replicas: 0,", ""))
		s.expect(0, "move")
		s.scaleIn(s.to, "deployment/auth", "2")
		s.eventuallyReaches(s.nameIn(s.from), s.to)
		s.assertNoDrift("auth")
		s.expect(0, "rollback")
		s.assertReaches(s.nameIn(s.from), s.from)
		s.eventuallyRuns(s.from, map[string]int{"auth": 2})
	})
}

func TestAServiceWhosePodsAreNotReadyIsNotIdle(t *testing.T) {
	t.Parallel()
	s := idleScene(t, strings.Replace(podsOf("Deployment", "auth", "", ""), "auth:1", "auth:never-ready", 1))
	s.eventuallyRuns(s.from, map[string]int{"auth": 1})
	assert.Contains(t, s.expect(1, "move", "--timeout=3s", "--accept=rollout").stderr, "0 of 1 replicas available")
	assert.NotEmpty(t, s.service(s.from, "auth").Spec.Selector)
	assert.NotNil(t, s.ingress(s.from, "auth"))
}

func TestAnIdleWorkloadKeepsItsData(t *testing.T) {
	t.Parallel()
	store := podsOf("StatefulSet", "auth", "replicas: 0, volumeClaimTemplates: [{metadata: {name: data}, "+claimSpec+"}],", "")
	mounting := strings.Replace(podsOf("Deployment", "auth", "replicas: 0,", ""), "tolerations:", "volumes: [{name: data, persistentVolumeClaim: {claimName: data-auth-0}}], tolerations:", 1)
	for name, workload := range map[string]string{"statefulset": store, "deployment": mounting} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := idleScene(t, workload)
			rows := s.disk(s.from, "data-auth-0")
			s.create(s.from, claimOf(rows.claim, ""))
			s.awaitBound(rows)
			s.expect(0, "move", "--accept=downtime")
			s.assertNoDrift("auth")
			s.expect(0, "rollback")
			s.assertIntact(rows)
			s.expect(0, "move", "--accept=downtime")
			s.expect(0, "cleanup")
			assert.Empty(t, s.running(s.to))
			assert.Empty(t, s.namesOf(name, s.from))
			s.scaleIn(s.to, name+"/auth", "1")
			s.eventuallyReaches(s.nameIn(s.from), s.to)
			s.assertIntact(disk{s.to, rows.claim, rows.folder})
		})
	}
	t.Run("that gets its first claim during the move", func(t *testing.T) {
		t.Parallel()
		s := idleScene(t, store)
		rows := s.disk(s.from, "data-auth-0")
		s.expect(0, "move", "--accept=downtime", "--until=deploy")
		s.scaleIn(s.from, "statefulset/auth", "1")
		s.eventuallyReaches(s.nameIn(s.from), s.from)
		s.expect(0, "move")
		s.assertReaches(s.nameIn(s.from), s.to)
		s.assertIntact(disk{s.to, rows.claim, rows.folder})
	})
}

func TestAServiceWithoutASelectorBlocksUntilItIsLeft(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create(s.from, noSelector)
	blocker := s.blockers("--all", "workload")[0]
	assert.Contains(t, blocker.Found, "outside has no selector")
	s.expectOf("--all", 0, "move", "--accept", blocker.Key(), "--neighbour=outside")
	s.assertReaches(s.nameIn(s.from), s.to)
	assert.Equal(t, corev1.ServiceTypeClusterIP, s.service(s.from, "outside").Spec.Type)
	assert.Equal(t, serviceName("outside", s.from), s.service(s.to, "outside").Spec.ExternalName)
}

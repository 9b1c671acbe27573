package move

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/test/cluster"
)

// moveStatus is what these tests read of handover status.
type moveStatus struct {
	Phase, StartedBy     string
	Drift, Next, Refused []string
	code                 int
}

func (s *scene) status() (status moveStatus) {
	s.Helper()
	got := s.run("", s.args("status", "auth", "-o", "json")...)
	require.NoError(s, json.Unmarshal([]byte(got.stdout), &status), got)
	status.code = got.code
	return status
}

func (s *scene) addRoute(namespace, ingress, path, service string) {
	s.Helper()
	require.NoError(s, s.tryRoute(namespace, ingress, path, service))
}

func (s *scene) tryRoute(namespace, ingress, path, service string) error {
	patch := fmt.Sprintf(`[{"op":"add","path":"/spec/rules/0/http/paths/-","value":{"path":%q,"pathType":"Prefix","backend":{"service":{"name":%q,"port":{"number":80}}}}}]`, path, service)
	return s.Kubectl(s.Context(), "", "patch", "ingress", ingress, "-n", namespace, "--type=json", "-p", patch).Err
}

func TestARollbackTakesBackRouteByRoute(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start(workloadOf("auth", "example.com/auth:1") + ingressOf("auth", s.host, "/login=auth"))
	s.expect(0, "move")
	s.create(s.to, workloadOf("pay", "example.com/pay:1"))
	s.addRoute(s.to, "auth", "/pay", "pay")
	s.addRoute(s.to, "auth", "/logout", "auth")

	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	s.user = proxy.Access
	var tried atomic.Bool
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Verb == "create" && r.Resource == "ingresses" && !r.DryRun && !tried.Swap(true) {
			theft := s.Kubectl(t.Context(), ingressOf("theft", s.host, "/pay=auth"), "create", "-n", s.from, "-f", "-")
			assert.Contains(t, theft.Stderr, "duplicate-ingress: ", "the rollback's exception covers only its own routes")
		}
		return cluster.Forward
	})
	s.expect(0, "rollback")
	assert.True(t, tried.Load())
	assert.Equal(t, []string{"/login=auth", "/logout=auth"}, s.routes(s.from, "auth"))
	assert.Equal(t, []string{"/pay=pay"}, s.routes(s.to, "auth"))

	s.expect(0, "move")
	assert.ElementsMatch(t, []string{"/login=auth", "/logout=auth", "/pay=pay"}, s.routes(s.to, "auth"))
}

func callerOf(name, callee string) string {
	return strings.Replace(workloadOf(name, "example.com/"+name+":1"), "name: main,", "name: main, env: [{name: URL, value: 'http://"+callee+":80'}],", 1)
}

func TestARollbackKeepsANameThatAMovedCallerUses(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1") + callerOf("web", "auth"))
	s.expect(0, "move", "--until", "deploy")
	s.expectOf("web", 0, "move")
	s.expect(0, "rollback")
	s.assertReaches(s.nameIn(s.to), s.from)
	assert.Contains(t, s.expect(1, "cleanup", "--remove-alias").stderr, "such as Deployment/web in namespace "+s.to)
}

func TestAUsersOwnAliasIsReplacedWhenItsServiceArrives(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1") + callerOf("web", "auth"))
	s.create(s.to, "{apiVersion: v1, kind: Service, metadata: {name: auth}, spec: {type: ExternalName, externalName: auth."+s.from+".svc.cluster.local}}")
	s.expectOf("web", 0, "move")

	s.expect(0, "move")
	s.assertReaches(s.nameIn(s.to), s.to)
	s.assertReaches(s.address, s.to)
	s.expect(0, "rollback")
	s.assertReaches(s.nameIn(s.to), s.from)
}

func TestAJournalEditedToRolledBackDeletesNothing(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		s := newScene(t)
		s.expect(0, "move", "--forward", way)
		j := s.journal()
		j.Phase, j.Members[0].New, j.Steps = journal.RolledBack, j.Members[0].Old, nil
		s.replant(j)

		s.expect(1, "cleanup")
		s.expect(1, "cleanup", "--remove-alias", "--accept", "consumers,unseen")
		s.assertReaches(s.address, s.to)
		assert.Equal(t, 1, s.status().code)
		s.follow("rollback", s.from)
		s.assertRolledBack()
	})
}

func TestARollbackAfterHelmUninstallIsRefusedUpFront(t *testing.T) {
	t.Parallel()
	s := newRelease(t, helm4, "withCart=true") // The release stays, since only a part of it moves.
	s.expect(0, "move")
	s.must(s.from, "uninstall", "shop")
	assert.Contains(t, s.expect(1, "rollback").stderr, "Deployment "+s.from+"/auth has been deleted, so there is nothing to roll back to")
	assert.Equal(t, journal.Moved, s.journal().Phase)
	assert.Equal(t, []string{"handover cleanup auth --from " + s.from}, s.status().Next)

	// The released CLI would have begun, and stopped here.
	j := s.journal()
	j.Phase = journal.RollingBack
	s.store(j)
	s.follow("move", s.to)
	s.assertReaches(s.address, s.to)
	s.follow("cleanup", s.from)
}

func TestAMoveFinishesAfterItsOldReleaseIsUninstalled(t *testing.T) {
	t.Parallel()
	s := newRelease(t, helm4)
	s.expect(0, "move", "--until", "overlap")
	s.must(s.from, "uninstall", "shop")
	assert.Len(t, s.status().Next, 1)
	s.follow("move", "--accept differences")
	s.assertReaches(s.nameIn(s.from), s.to)
}

func TestTwoServicesOnOneDeploymentRollBackInAnyOrder(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1") +
		"---\n{apiVersion: v1, kind: Service, metadata: {name: admin}, spec: {selector: {app: auth}, ports: [{name: http, port: 80}]}}")
	s.expect(0, "move", "--accept", "shared-pods", "--until", "observe")
	s.expectOf("admin", 0, "move", "--accept", "shared-pods")
	s.expect(0, "move")

	s.expect(0, "rollback")
	s.assertReaches(s.address, s.from)
	s.assertReaches(serviceName("admin", s.from), s.to)
	s.expectOf("admin", 0, "status")
	s.expectOf("admin", 0, "rollback")
	s.assertReaches(serviceName("admin", s.from), s.from)
}

func TestCleanupKeepsTheOnlyPublicAddress(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.patch(s.service(s.from, "auth"), `{"metadata":{"annotations":{"policy.example.com/move-bridge-overlap":"0s"}},"spec":{"type":"LoadBalancer"}}`)
	s.expect(0, "move")
	assert.Contains(t, s.expect(1, "cleanup", "--remove-alias").stderr, "holds an address for callers outside the cluster")
	assert.NotNil(t, s.deployment(s.from, "auth"), "a verb that cannot finish changes nothing")
	s.expect(0, "cleanup", "--remove-alias", "--accept", "external-address")
	assert.Nil(t, s.service(s.from, "auth"))
}

// Each move's first write of the shared name waits for the other's, so both have planned on its absence.
func TestOfTwoTeamsMovingOneNameAtOnceOneIsBlocked(t *testing.T) {
	t.Parallel()
	for resource, second := range map[string]string{"configmaps": "shop", "services": "auth"} {
		t.Run(resource, func(t *testing.T) {
			t.Parallel()
			teams, names := []*scene{emptyScene(t, c), emptyScene(t, c)}, []string{"auth", second}
			teams[1].to = teams[0].to
			var arrived, done sync.WaitGroup
			arrived.Add(len(teams))
			codes := make([]int, len(teams))
			for i, s := range teams {
				manifest := workloadOf(names[i], "example.com/"+s.from)
				if resource == "configmaps" {
					manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {team: " + s.from + "}}\n" +
						strings.Replace(manifest, "name: main,", "name: main, envFrom: [{configMapRef: {name: settings}}],", 1)
				}
				s.create(s.from, manifest)
				s.eventuallyReaches(serviceName(names[i], s.from), s.from)
				proxy, err := c.Proxy(c.Access)
				require.NoError(t, err)
				arrive := sync.OnceFunc(arrived.Done)
				proxy.OnRequest(func(r cluster.Request) cluster.Action {
					if r.Verb == "create" && r.Resource == resource && r.Namespace == s.to && !r.DryRun {
						arrive()
						arrived.Wait()
					}
					return cluster.Forward
				})
				s.user = proxy.Access
				done.Go(func() {
					defer arrive()
					codes[i] = s.run("", s.args("move", names[i])...).code
				})
			}
			done.Wait()

			require.ElementsMatch(t, []int{0, 1}, codes)
			won := codes[0]
			winner, loser := teams[won], teams[1-won]
			loser.expectOf(names[1-won], 0, "rollback")
			loser.assertReaches(serviceName(names[1-won], loser.from), loser.from)
			winner.assertReaches(serviceName(names[won], winner.from), winner.to)
			assert.Equal(t, "example.com/"+winner.from, winner.image(winner.to, names[won]))
			if resource == "configmaps" {
				assert.Equal(t, winner.from, get[corev1.ConfigMap](winner, winner.to, "settings").Data["team"])
			}
		})
	}
}

func TestAFailedReadOfTheInstallationIsAnError(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	s.user = proxy.Access
	for _, name := range []string{"handover", "handover-webhook"} {
		proxy.OnRequest(func(r cluster.Request) cluster.Action {
			if r.Verb == "get" && r.Name == name && r.Namespace == "" {
				return cluster.Fail(http.StatusInternalServerError)
			}
			return cluster.Forward
		})
		assert.Contains(t, s.expect(2, "plan").stderr, "Handover's webhook")
	}
}

func TestManyRoutesAndALongNameMoveAndTheJournalNamesTheUser(t *testing.T) {
	t.Parallel()
	s, long := emptyScene(t, c), strings.Repeat("a", 253)
	manifest := workloadOf("auth", "example.com/auth:1") + workloadOf("shop", "example.com/shop:1") + ingressOf(long, s.host, "/login=auth", "/cart=shop")
	ingresses := map[bool]int{true: 43, false: 3}[*full]
	for i := range ingresses {
		var routes []string
		for path := range 50 {
			routes = append(routes, fmt.Sprintf("/%s-%d=auth", strings.Repeat("p", 300), path))
		}
		s.create(s.from, ingressOf(fmt.Sprint("site-", i), fmt.Sprintf("n%d.%s", i, s.host), routes...))
	}
	s.start(manifest)
	s.user = s.As(t, "release-manager", "system:masters")
	s.expect(0, "move")
	assert.Equal(t, []string{"/cart=shop"}, s.routes(s.from, long))
	assert.Equal(t, "release-manager", s.status().StartedBy)
	s.expect(0, "rollback")
	s.assertRolledBack()
}

package move

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
)

// routes lists an Ingress's routes as path=service.
func (s *scene) routes(namespace, name string) (routes []string) {
	if ingress := s.ingress(namespace, name); ingress != nil {
		for _, route := range policy.NewIngress(ingress).Routes {
			routes = append(routes, route.Path+"="+route.Backend)
		}
	}
	return routes
}

func (s *scene) exceptionOn(namespace string) (exception.Terms, bool) {
	return exception.Active(s.namespace(namespace), time.Now())
}

func TestASharedIngressGivesUpOnlyTheServicesRoutes(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start(workloadOf("auth", "example.com/auth:1") + workloadOf("shop", "example.com/shop:1") +
		ingressOf("site", s.host, "/cart=shop", "/login=auth", "/pay=shop") + ingressOf("auth", "auth."+s.host, "/=auth"))
	s.expect(0, "move")
	s.assertMoved()
	assert.Equal(t, []string{"/cart=shop", "/pay=shop"}, s.routes(s.from, "site"))
	assert.Equal(t, []string{"/login=auth"}, s.routes(s.to, "site-auth"))
	assert.Empty(t, s.ingress(s.from, "site").Annotations, "its other owners are free again")

	s.expect(0, "rollback")
	s.assertRolledBack()
}

func TestServicesOfOneIngressMoveAtOnce(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start(workloadOf("auth", "example.com/auth:1") + workloadOf("shop", "example.com/shop:1") + workloadOf("blog", "example.com/blog:1") +
		ingressOf("site", s.host, "/login=auth", "/cart=shop", "/news=blog"))
	var running sync.WaitGroup
	each := func(verb string, services ...string) {
		for _, service := range services {
			running.Go(func() { s.expectOf(service, 0, verb) })
		}
		running.Wait()
	}

	s.expect(0, "move", "--until", "overlap")
	each("move", "shop", "blog")
	terms, active := s.exceptionOn(s.to)
	assert.True(t, active, "one move still needs it")
	assert.Equal(t, []string{s.host}, terms.Hosts)
	assert.Equal(t, []string{s.from}, terms.Peers)
	each("move", "auth")
	assert.Nil(t, s.ingress(s.from, "site"))
	s.assertNoException()

	each("rollback", "auth", "shop", "blog")
	assert.ElementsMatch(t, []string{"/login=auth", "/cart=shop", "/news=blog"}, s.routes(s.from, "site"))
	s.assertNoException()
}

func TestARollbackLeavesACopyThatAnotherMoveUses(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	both := workloadOf("auth", "example.com/auth:1") + workloadOf("shop", "example.com/shop:1")
	both += "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {maxUnavailable: 1, selector: {}}}"
	s.start("{apiVersion: v1, kind: ConfigMap, metadata: {name: common}}\n" + strings.ReplaceAll(both, "name: main,", "name: main, envFrom: [{configMapRef: {name: common}}],"))
	s.expect(0, "move", "--until", "deploy")
	s.expectOf("shop", 0, "move")
	assert.Contains(t, s.expect(0, "rollback").stderr, "ConfigMap "+s.to+"/common stays: Deployment "+s.to+"/shop uses it.")
	assert.NotNil(t, get[corev1.ConfigMap](s, s.to, "common"))
	assert.Nil(t, s.deployment(s.to, "auth"))

	s.expectOf("shop", 0, "cleanup")
	assert.Nil(t, s.deployment(s.from, "shop"))
	for _, namespace := range []string{s.from, s.to} {
		assert.NotNil(t, get[policyv1.PodDisruptionBudget](s, namespace, "all"), "the other Service's pods are under it in %s", namespace)
	}
}

func TestARollbackLeavesACopyThatABareReplicaSetUses(t *testing.T) {
	t.Parallel()
	const uses = "name: main, envFrom: [{configMapRef: {name: common}}],"
	s := emptyScene(t, c)
	s.start("{apiVersion: v1, kind: ConfigMap, metadata: {name: common}}\n" + strings.Replace(workloadOf("auth", "example.com/auth:1"), "name: main,", uses, 1))
	s.expect(0, "move", "--until", "deploy")
	s.create(s.to, strings.NewReplacer("name: main,", uses, "Deployment", "ReplicaSet").Replace(workloadOf("shop", "example.com/shop:1")))
	s.eventuallyReaches(serviceName("shop", s.to), s.to)
	assert.Contains(t, s.expect(0, "rollback").stderr, "ConfigMap "+s.to+"/common stays: Pod "+s.to+"/shop-")
}

func TestALapsedExceptionIsGrantedAgainOpenly(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move", "--until", "overlap")
	s.patch(s.namespace(s.to), `{"metadata":{"annotations":{"`+policy.AnnotationExpires+`":"2020-01-01T00:00:00Z"}}}`)
	require.NoError(t, s.Client.Delete(t.Context(), s.ingress(s.to, "auth")))

	assert.Contains(t, s.expect(0, "move").stderr, "Granted an exception on namespace "+s.to+" until ")
	s.assertMoved()
}

func TestWhatAPipelineDeployedIsAdopted(t *testing.T) {
	oneWay(t, "bridge", func(t *testing.T, way string) {
		s := shopScene(t)
		s.create(s.to, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: lax}}\n"+`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: auth-v3}
spec:
  selector: {matchLabels: {app: auth}}
  template:
    metadata: {labels: {app: auth}}
    spec: {containers: [{name: main, image: "example.com/auth:3"}]}
---
apiVersion: v1
kind: Service
metadata: {name: auth, annotations: {`+policy.AnnotationMovingTo+`: `+s.to+`}} # One manifest goes to both namespaces.
spec: {selector: {app: auth}, ports: [{name: http, port: 80, targetPort: 3000}, {name: prometheus, port: 9090}]}
`)
		deployed := s.snapshot(s.to)
		assert.Contains(t, s.expect(0, "move", "--forward", way, "--verbose").stderr, "adopt Deployment "+s.to+"/auth-v3 as it is")
		s.assertMoved()
		assert.Nil(t, s.deployment(s.to, "auth"))
		assert.Equal(t, "lax", get[corev1.ConfigMap](s, s.to, "settings").Data["mode"])

		assert.Contains(t, s.expect(0, "rollback").stderr, "keeps its own pods, since the move did not create it")
		s.expect(0, "cleanup", "--remove-alias")
		assert.Equal(t, s.original, s.snapshot(s.from))
		assert.Equal(t, deployed, s.snapshot(s.to))
	})
}

func TestAnAdoptedIngressOutlivesARollbackAndIsReported(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	require.NoError(t, exception.Grant(t.Context(), s.Client, s.to, exception.Terms{Expires: time.Now().Add(time.Hour), Reason: "OPS-4"}))
	s.create(s.to, ingressOf("public", s.host, "/=auth"))
	assert.Contains(t, s.expect(0, "move", "--forward", "alias", "--verbose").stderr, "adopt Ingress "+s.to+"/public as it is")
	assert.Nil(t, s.ingress(s.to, "auth"))

	assert.Contains(t, s.expect(0, "rollback").stderr, "until you run: kubectl delete ingress public --namespace "+s.to)
	assert.Contains(t, s.expect(1, "status").stdout, "Ingress "+s.to+"/public still holds the routes")
	s.assertReaches(s.nameIn(s.to), s.to)
}

func TestARollbackBeforeForwardLeavesAnAdoptedIngressABackend(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		s := newScene(t)
		require.NoError(t, exception.Grant(t.Context(), s.Client, s.to, exception.Terms{Expires: time.Now().Add(time.Hour), Reason: "OPS-5"}))
		s.create(s.to, ingressOf("public", s.host, "/=auth"))
		s.expect(0, "move", "--forward", way, "--until", "switch-ingress")
		s.expect(0, "rollback")
		s.assertReaches(s.nameIn(s.to), map[string]string{"alias": s.to, "bridge": s.from}[way])
	})
}

func TestADifferentObjectOfTheSameNameBlocksTheMove(t *testing.T) {
	t.Parallel()
	s := shopScene(t)
	s.create(s.to, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: lax}}\n---\n"+
		"{apiVersion: v1, kind: Secret, metadata: {name: auth-tls}, stringData: {tls.key: theirs}}\n"+
		strings.ReplaceAll(workloadOf("auth", "example.com/other:1"), "app: auth", "app: other")+ingressOf("auth", "other."+s.host, "/=auth"))
	theirs := s.snapshot(s.to)
	got := s.expect(1, "move").stdout
	for _, obstacle := range []string{
		"ConfigMap " + s.to + "/settings already exists and holds other data",
		"Secret " + s.to + "/auth-tls already exists and holds other data",
		"Service " + s.to + "/auth already exists and lacks port 9090/TCP",
		"Ingress " + s.to + "/auth already exists and does not hold all the routes",
	} {
		assert.Contains(t, got, "OBSTACLE "+obstacle)
	}
	assert.Equal(t, theirs, s.snapshot(s.to))
	assert.Equal(t, s.original, s.snapshot(s.from))
}

func TestAServiceWithTheNameThatAnAliasNeedsBlocksOnlyAnAlias(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create(s.to, "{apiVersion: v1, kind: Service, metadata: {name: auth-from-"+s.from+"}, spec: {ports: [{port: 80}]}}")
	s.create(s.from, "{apiVersion: v1, kind: Service, metadata: {name: auth-from-"+s.to+"}, spec: {ports: [{port: 80}]}}")
	blocked := s.expect(1, "plan", "--forward", "alias").stdout
	assert.Contains(t, blocked, "OBSTACLE Service "+s.to+"/auth-from-"+s.from+" already exists, and an alias needs that name")
	assert.Contains(t, blocked, "OBSTACLE Service "+s.from+"/auth-from-"+s.to+" already exists, and an alias needs that name")
	s.expect(0, "plan", "--forward", "bridge")
}

func TestAStrangersWorkloadOfTheSameNameIsNotAdopted(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create(s.to, strings.ReplaceAll(workloadOf("auth", "example.com/other:1"), "app: auth", "app: other"))
	assert.Contains(t, s.expect(1, "move").stdout, "OBSTACLE Service "+s.to+"/auth already exists and selects other pods")
}

func TestAnEditedJournalDeletesNothingOfOthers(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create(s.to, "{apiVersion: v1, kind: Secret, metadata: {name: theirs}}")
	s.expect(0, "move", "--until", "deploy")
	j := s.journal()
	j.Copies = append(j.Copies, journal.Copy{Ref: workload.Ref{Kind: "Secret", Name: "theirs"}})
	s.replant(j)

	s.expect(0, "rollback")
	assert.NotNil(t, get[corev1.Secret](s, s.to, "theirs"))
}

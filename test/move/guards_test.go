package move

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/migrate"
	"example.com/handover/test/cluster"
)

func (s *scene) template(patch string) {
	s.Helper()
	require.NoError(s, s.Client.Patch(s.Context(), s.deployment(s.from, "auth"), client.RawPatch(types.StrategicMergePatchType, []byte(`{"spec":{"template":{"spec":`+patch+`}}}`))))
}

func (s *scene) mustKubectl(args ...string) string {
	s.Helper()
	got := s.Kubectl(s.Context(), "", args...)
	require.NoError(s, got.Err, got.Stderr)
	return got.Stdout
}

// afterCopying runs an edit once, while the CLI is at work and has made its copies.
func (s *scene) afterCopying(edit func()) {
	proxy, err := s.Proxy(s.Access)
	require.NoError(s, err)
	once := sync.OnceFunc(edit)
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Verb == "create" && r.Resource == "ingresses" && !r.DryRun {
			once()
		}
		return cluster.Forward
	})
	s.user = proxy.Access
}

const denyAll = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}, policyTypes: [Ingress]}}"

func TestAnEditThatWouldGainPausesTheMove(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ patch, id, says string }{
		"a Secret of the target":   {`{"containers":[{"name":"main","envFrom":[{"secretRef":{"name":"theirs","optional":true}}]}]}`, "target-only,differences", "names Secret theirs, which only"},
		"an account of the target": {`{"serviceAccountName":"deployer"}`, "rbac-gain,privileges", "/deployer do what"},
		"a wider security context": {`{"containers":[{"name":"main","securityContext":{"privileged":true}}]}`, "privileges", "have gained privileged."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.create(s.from, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}")
			s.mustKubectl("create", "secret", "generic", "theirs", "-n", s.to)
			s.mustKubectl("create", "rolebinding", "deployer", "-n", s.to, "--clusterrole", "admin", "--serviceaccount", s.to+":deployer")
			s.afterCopying(func() { s.template(c.patch) })

			// To accept a check at the start passes nothing that it finds later.
			assert.Contains(t, s.expect(1, "move", "--accept", c.id).stderr, c.says)
			assert.Contains(t, s.expect(1, "move").stdout, c.says)
			assert.NotRegexp(t, "theirs|deployer|Privileged:\\*true", s.deployment(s.to, "auth").Spec.Template.String())
			s.assertReaches(s.address, s.from)

			s.expect(0, "move", "--accept", c.id)
			assert.Equal(t, s.deployment(s.from, "auth").Spec.Template, s.deployment(s.to, "auth").Spec.Template)
			s.assertMoved()
		})
	}
}

func TestAGuardThatIsLoosenedDuringAMovePausesIt(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create(s.from, denyAll)
	s.afterCopying(func() {
		s.create(s.to, "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: open}, spec: {podSelector: {}, ingress: [{}]}}")
	})
	assert.Contains(t, s.expect(1, "move", "--carry", "network-policy").stderr, "NetworkPolicy "+s.to+"/open allows ingress that the policies in "+s.from+" do not: anyone.")
	assert.NotNil(t, s.ingress(s.from, "auth"))

	s.mustKubectl("delete", "networkpolicy", "open", "-n", s.to)
	s.expect(0, "move")
	s.assertMoved()
}

func TestACarriedRoleDoesNotWidenUnapproved(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.mustKubectl("create", "serviceaccount", "auth", "-n", s.from)
	s.mustKubectl("create", "role", "read", "-n", s.from, "--verb", "get", "--resource", "configmaps,pods")
	s.mustKubectl("create", "rolebinding", "read", "-n", s.from, "--role", "read", "--serviceaccount", s.from+":auth")
	s.template(`{"serviceAccountName":"auth"}`)
	reads := func(resources string) {
		s.patch(get[rbacv1.Role](s, s.from, "read"), `{"rules":[{"apiGroups":[""],"verbs":["get"],"resources":[`+resources+`]}]}`)
	}
	s.expect(0, "move", "--carry", "rbac", "--until", "deploy")
	reads(`"configmaps"`)
	s.expect(0, "move", "--until", "overlap")

	reads(`"secrets"`)
	assert.Contains(t, s.expect(1, "move").stdout, "Since the move was approved, what is carried has changed: Role "+s.to+"/read")
	assert.Equal(t, []string{"configmaps"}, get[rbacv1.Role](s, s.to, "read").Rules[0].Resources)
	s.expect(0, "move", "--accept", "privileges")
	assert.Equal(t, []string{"secrets"}, get[rbacv1.Role](s, s.to, "read").Rules[0].Resources)
}

func TestARollbackGoesBackToTheGuardsThatWereApprovedAndNoLooser(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	enforce := func(namespace, level string) {
		s.mustKubectl("label", "--overwrite", "namespace", namespace, "pod-security.kubernetes.io/enforce="+level)
	}
	enforce(s.from, "privileged")
	enforce(s.to, "baseline")
	s.expect(0, "move")

	s.mustKubectl("create", "rolebinding", "admin", "-n", s.from, "--clusterrole", "admin", "--serviceaccount", s.from+":default")
	s.create(s.to, denyAll)
	refused := s.expect(1, "rollback").stderr
	assert.Contains(t, refused, "RoleBinding "+s.from+"/admin lets ServiceAccount "+s.from+"/default do what "+s.to+"/default may not")
	assert.Contains(t, refused, "NetworkPolicy "+s.to+"/deny limits the pods' ingress, and no policy in "+s.from+" does.")
	assert.NotContains(t, refused, "Pod Security")
	s.assertMoved()

	s.mustKubectl("delete", "rolebinding", "admin", "-n", s.from)
	s.create(s.from, denyAll)
	s.expect(0, "rollback")
	s.assertRolledBack()
}

func TestOnlyAReleasedTemplateIsCopied(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move", "--until", "overlap")
	s.mustKubectl("rollout", "pause", "deployment/auth", "-n", s.from)
	s.template(`{"containers":[{"name":"main","image":"example.com/auth:unreleased"}]}`)
	assert.Contains(t, s.expect(1, "move").stdout, "BLOCKER rollout:Deployment/"+s.from+"/auth")

	s.template(`{"containers":[{"name":"main","image":"example.com/auth:never-ready"}]}`)
	s.mustKubectl("rollout", "resume", "deployment/auth", "-n", s.from)
	assert.Contains(t, s.expect(1, "move", "--timeout=2s").stderr, "waiting for the rollout of Deployment "+s.from+"/auth to finish")
	assert.Equal(t, "example.com/auth:1", s.deployment(s.to, "auth").Spec.Template.Spec.Containers[0].Image)
}

// guardedScene has an old namespace with every guard, and no new one.
func guardedScene(t *testing.T) *scene {
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.to += "-absent"
	s.mustKubectl("label", "namespace", s.from, "pod-security.kubernetes.io/enforce=baseline", "istio-injection=enabled", "team=auth")
	s.mustKubectl("annotate", "namespace", s.from, "scheduler.alpha.kubernetes.io/node-selector=pool=tenants")
	s.mustKubectl("create", "quota", "room", "-n", s.from, "--hard", "pods=5,services=5")
	s.create(s.from, "{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}")
	s.patch(get[corev1.ServiceAccount](s, s.from, "default"), `{"automountServiceAccountToken":false}`)
	return s
}

func (s *scene) assertAsGuarded() {
	s.Helper()
	assert.Equal(s, map[string]string{corev1.LabelMetadataName: s.to, "pod-security.kubernetes.io/enforce": "baseline", "istio-injection": "enabled"}, s.namespace(s.to).Labels)
	assert.Equal(s, "pool=tenants", s.namespace(s.to).Annotations["scheduler.alpha.kubernetes.io/node-selector"])
	assert.Equal(s, get[corev1.ResourceQuota](s, s.from, "room").Spec, get[corev1.ResourceQuota](s, s.to, "room").Spec)
	assert.Equal(s, new(false), get[corev1.ServiceAccount](s, s.to, "default").AutomountServiceAccountToken)
	for refusal, container := range map[string]corev1.Container{
		"violates PodSecurity": {SecurityContext: &corev1.SecurityContext{Privileged: new(true)}},
		"maximum cpu usage":    {Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("2")}}},
	} {
		container.Name, container.Image = "main", "trial"
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.to, Name: "trial"}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
		assert.ErrorContains(s, s.Client.Create(s.Context(), pod, client.DryRunAll), refusal)
	}
}

func TestACreatedNamespaceIsAsGuardedAsTheOldOne(t *testing.T) {
	t.Parallel()
	s := guardedScene(t)
	s.create(s.from, denyAll)
	proxy, err := s.Proxy(s.Access)
	require.NoError(t, err)
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Verb == "create" && r.Resource == "limitranges" {
			return cluster.Fail(http.StatusBadRequest)
		}
		return cluster.Forward
	})
	s.user = proxy.Access
	assert.Contains(t, s.expect(1, "move", "--carry", "network-policy").stderr, "CARRY NetworkPolicy "+s.to+"/handover-default-deny isolates every pod")
	require.NotNil(t, s.namespace(s.to), "the first run ends with the namespace half made")

	s.user = s.Access
	s.expect(0, "move")
	s.assertAsGuarded()
	s.expect(0, "rollback")
	s.expect(0, "cleanup", "--remove-alias")
	s.assertAsGuarded()
	assert.Equal(t, `handover-default-deny {"podSelector":{},"policyTypes":["Ingress"]}`, s.mustKubectl("get", "networkpolicies", "-n", s.to, "-o", "jsonpath={.items[*].metadata.name} {.items[*].spec}"))
}

func TestAMoverWhoMayCreateOnlyABareNamespaceIsGivenTheCommand(t *testing.T) {
	t.Parallel()
	s := guardedScene(t)
	s.mustKubectl("create", "clusterrolebinding", s.from, "--clusterrole", "handover-mover", "--user", s.from)
	s.user = s.As(t, s.from)
	cluster.Eventually(t, "the binding holds", func(ctx context.Context) error { return s.user.Client.List(ctx, &corev1.LimitRangeList{}) })

	var plan migrate.Plan
	require.NoError(t, json.Unmarshal([]byte(s.expect(1, "plan", "-o", "json").stdout), &plan))
	require.Equal(t, "namespace-labels:create", plan.Findings[0].Key())
	s.Shell(t, "", plan.Findings[0].Commands[0])
	s.expect(0, "move")
	s.assertAsGuarded()
}

func TestAMoverWhoCannotSeeTheWebhookGetsNoAlias(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.forbid("validatingwebhookconfigurations")
	assert.Contains(t, s.expect(1, "plan").stdout, "COULD NOT LOOK (blocks) unseen:webhook")
	assert.Contains(t, s.expect(0, "move", "--accept", "unseen").stdout, "by bridge: moved")
	assert.Equal(t, s.address, s.service(s.from, "auth").Spec.ClusterIP)
}

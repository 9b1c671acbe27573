package move

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/migrate"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

func TestMoveCopiesAllThatThePodsNeedAndRollsBack(t *testing.T) {
	oneWay(t, "bridge", func(t *testing.T, way string) {
		s := shopScene(t)
		moved := s.expect(0, "move", "--forward", way, "--reason", "OPS-1")
		t.Log(moved)
		s.assertMoved()
		for _, step := range migrate.StepNames() {
			assert.Equal(t, step != "swap", strings.Contains(moved.stderr, "\n✔ "+step+" ("), step)
		}
		assert.NotContains(t, moved.stderr, "\x1b", "plain lines off a terminal")
		assert.Contains(t, moved.stdout, "by "+way+": moved\n")

		assert.EqualValues(t, 2, *s.deployment(s.to, "auth").Spec.Replicas)
		assert.Zero(t, *s.deployment(s.from, "auth-next").Spec.Replicas)
		assert.Equal(t, "database-s3cret", string(get[corev1.Secret](s, s.to, "database").Data["password"]))
		assert.Equal(t, "example", get[corev1.Secret](s, s.to, "auth-tls").Annotations["cert-manager.io/issuer-name"])
		assert.NotNil(t, get[corev1.Secret](s, s.to, "registry"))
		assert.NotNil(t, get[corev1.ConfigMap](s, s.to, "settings"))
		assert.NotNil(t, get[autoscalingv2.HorizontalPodAutoscaler](s, s.to, "auth"))
		assert.NotNil(t, get[policyv1.PodDisruptionBudget](s, s.to, "auth"))
		assert.Nil(t, get[corev1.ConfigMap](s, s.to, "unrelated"))
		stored := fmt.Sprint(s.moves())
		assert.NotRegexp(t, `s3cret|czNjcmV0|MzY3Jld|zM2NyZX`, stored, "a secret, plain or in base64")
		for _, namespace := range []string{s.from, s.to} {
			assert.NotContains(t, stored, get[corev1.Secret](s, namespace, "database").UID, "the salt of a Secret's digest")
		}
		assert.NotContains(t, stored, "renewals")

		// With the CLI gone, the old address follows the pods.
		require.NoError(t, s.Client.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace(s.to), client.GracePeriodSeconds(0)))
		s.eventuallyReaches(s.address, s.to)

		t.Log(s.expect(0, "rollback"))
		assert.Zero(t, *s.deployment(s.to, "auth").Spec.Replicas)
		s.assertRolledBack()
		assert.Nil(t, get[corev1.Secret](s, s.to, "database"))
		assert.Nil(t, get[corev1.Secret](s, s.to, "registry"))
		assert.Nil(t, get[corev1.ServiceAccount](s, s.to, "auth"))
	})
}

func TestMoveAgainAfterARollback(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		s := newScene(t)
		s.expect(0, "move", "--forward", way)
		newAddress := s.service(s.to, "auth").Spec.ClusterIP
		s.expect(0, "rollback")
		s.expect(0, "rollback")
		s.patch(s.deployment(s.from, "auth"), `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"example.com/auth:fixed"}]}}}}`)

		s.expect(0, "move", "--forward", way)
		s.assertMoved()
		s.assertReaches(newAddress, s.to)
		assert.Equal(t, "example.com/auth:fixed", s.deployment(s.to, "auth").Spec.Template.Spec.Containers[0].Image)
	})
}

func TestPlanWritesNothingAndMoveAsksFirst(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.to += "-absent"
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	s.user = proxy.Access

	var plan migrate.Plan
	require.NoError(t, json.Unmarshal([]byte(s.expect(0, "plan", "-o", "json").stdout), &plan))
	assert.Equal(t, "bridge", plan.Forward)
	assert.Contains(t, plan.Changes, migrate.Change{Step: "scale-down", Do: "scale Deployment " + s.from + "/auth to zero, and keep it", Undo: "scale it back, and wait until it is ready"})
	assert.Contains(t, s.expect(0, "plan").stdout, "Forwarding: bridge, since the webhook's Deployment runs the bridge controller")
	assert.Contains(t, s.expect(0, "plan", "--forward", "alias").stdout, "NOTE An alias can fail requests")

	ask := append(s.args("move", "auth"), "--yes=false")
	assert.Equal(t, 1, s.run("n\n", ask...).code)
	unanswered := s.run("", ask...)
	assert.Equal(t, 2, unanswered.code)
	assert.Contains(t, unanswered.stderr, "pass --yes")
	s.expect(0, "move", "--until", "preflight")
	assert.Zero(t, proxy.Writes())

	agreed := s.run("y\r\n", ask...)
	require.Zero(t, agreed.code, agreed)
	s.assertMoved()
	before := s.journal()
	s.expect(0, "move")
	assert.Equal(t, before, s.journal(), "a finished move is left alone")
}

func TestMoveWithoutTheWebhookOrAnIngress(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, bareCluster(t)).start(workloadOf("auth", "example.com/auth:1"))
	plan := s.expect(0, "plan").stdout
	assert.Contains(t, plan, "Forwarding: alias, since a bridge needs Handover's webhook, which is not installed.")
	assert.Contains(t, plan, "Without the webhook, nothing refuses a step out of order")
	assert.Contains(t, s.expect(1, "move", "--forward", "bridge").stdout, "A bridge needs the controller")

	s.expect(0, "move")
	s.assertReaches(s.address, s.to)
	s.assertReaches(s.nameIn(s.from), s.to)
	s.expect(0, "rollback")
	s.assertRolledBack()
}

// No webhook is there to refuse it.
func TestARollbackSendsNothingToAnOldSideWithoutPods(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"switch-ingress", "observe"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			s := emptyScene(t, bareCluster(t))
			s.start(workloadOf("auth", "example.com/auth:1") + ingressOf("auth", s.host, "/=auth"))
			s.expect(0, "move", "--until", step)
			s.patch(s.deployment(s.from, "auth"), `{"spec":{"replicas":0,"template":{"spec":{"containers":[{"name":"main","image":"example.com/never-ready:2"}]}}}}`)
			cluster.Eventually(t, "the old pod has gone", func(ctx context.Context) error {
				pods := &corev1.PodList{}
				found, err := s.reaches(ctx, s.address)
				if err := cmp.Or(err, s.Client.List(ctx, pods, client.InNamespace(s.from))); err != nil || len(pods.Items) == 0 && !slices.Contains(found, "dead") {
					return err
				}
				return errors.New("not yet")
			})

			assert.Contains(t, s.expect(1, "rollback", "--timeout=1s", "--accept", "differences").stderr, "0 of 1 replicas available")
			assert.Contains(t, s.expect(1, "rollback", "--timeout=1s", "--accept", "differences,capacity").stderr, "of waiting for a ready ")
			assert.Nil(t, s.ingress(s.from, "auth"))
			assert.NotNil(t, s.ingress(s.to, "auth"))
			if step == "observe" {
				s.assertReaches(s.address, s.to)
			}
		})
	}
}

func TestBridgeKeepsANodePortThatBlocksAnAlias(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.patch(s.service(s.from, "auth"), `{"spec":{"type":"NodePort"}}`)
	ports := s.service(s.from, "auth").Spec.Ports
	assert.Contains(t, s.expect(1, "move", "--forward", "alias").stdout, "BLOCKER external-address")
	s.expect(0, "move")
	s.assertMoved()
	assert.Equal(t, ports, s.service(s.from, "auth").Spec.Ports)
}

func TestStatusShowsWhatAStalePipelineBroughtBack(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move", "--until", "overlap")
	assert.Contains(t, s.expect(0, "status", "--wait", "deploy").stdout, "moving, done with overlap")
	assert.Contains(t, s.expect(1, "status", "--wait", "forward", "--timeout", "1ms").stderr, "the journal to reach forward; it is moving at overlap")
	assert.Contains(t, s.expect(1, "cleanup").stderr, "the move is unfinished")
	assert.Contains(t, s.expect(1, "move", "--forward", "alias").stderr, "has a move to "+s.to+" with --forward bridge")
	s.expect(0, "move")
	assert.Regexp(t, `auth +`+s.from+` +`+s.to+` +bridge +moved +-`, s.run("", "status", "--from", s.from).stdout)
	assert.Contains(t, s.expect(1, "plan", "--from", s.to, "--to", s.from).stdout,
		"NOTE The Service was moved here from "+s.from+". If a pipeline still deploys there, point it at "+s.to+". To send the Service back: handover rollback auth --from "+s.from)

	s.patch(s.deployment(s.from, "auth"), `{"spec":{"replicas":1}}`)
	assert.Contains(t, s.expect(1, "status").stdout, "The old workload has come back: expected Deployment "+s.from+"/auth to be scaled to zero; it has 1 replica")
	assert.Contains(t, s.expect(1, "cleanup").stderr, "has come back with 1 replica")
}

func TestCleanupDeletesTheOldSideAndThenTheAlias(t *testing.T) {
	oneWay(t, "alias", func(t *testing.T, way string) {
		s := shopScene(t)
		s.expect(0, "move", "--forward", way)
		cleaned := s.expect(0, "cleanup")
		assert.Contains(t, cleaned.stderr, "After this, the move cannot be rolled back.")
		assert.Contains(t, cleaned.stderr, "These stay in namespace "+s.from)
		assert.Contains(t, cleaned.stdout, ": moved, cleaned up\n")
		assert.Nil(t, s.deployment(s.from, "auth"))
		assert.Nil(t, get[autoscalingv2.HorizontalPodAutoscaler](s, s.from, "auth"))
		assert.NotNil(t, get[corev1.ConfigMap](s, s.from, "settings"))
		s.assertReaches(s.address, s.to)
		assert.Contains(t, s.expect(1, "rollback").stderr, "nothing to roll back to")

		s.create(s.to, "{apiVersion: v1, kind: ConfigMap, metadata: {name: caller}, data: {url: 'http://"+s.nameIn(s.from)+"'}}")
		assert.Contains(t, s.expect(1, "cleanup", "--remove-alias").stderr, "still has 1 consumer, such as ConfigMap/caller")
		require.NoError(t, s.Client.Delete(t.Context(), get[corev1.ConfigMap](s, s.to, "caller")))
		assert.Contains(t, s.expect(0, "cleanup", "--remove-alias").stdout, ": moved, cleaned up, no longer forwarding\n")
		assert.Empty(t, s.snapshot(s.from))
		s.assertReaches(s.address)
		s.assertReaches(s.nameIn(s.to), s.to)
		assert.NotContains(t, s.service(s.to, "auth").Annotations, policy.AnnotationMovedFrom)
	})
}

func TestBadInputIsNamed(t *testing.T) {
	t.Parallel()
	s := &scene{TB: t, Cluster: c, user: c.Access}
	for line, message := range map[string]string{
		"move":                                        "missing the Service",
		"move auth --to b":                            "missing --from",
		"move auth --from a":                          "missing --to",
		"move auth a/extra --from a":                  `"a/extra": for a Service, give its name alone`,
		"move auth --from a --to a":                   "--from and --to are both a",
		"move auth --from a --to B":                   `--to is "B"`,
		"move auth --from a --to b":                   `Service a/auth does not exist`,
		"move auth --until soon":                      `there is no step "soon"`,
		"move auth --soak -1s":                        `invalid argument "-1s" for "--soak"`,
		"move auth --gate-query up":                   "does not end in a threshold",
		"move auth --from a --to b --forward tunnel":  "use alias or bridge",
		"move auth --from a --to b --probe a.test/x":  "--probe number 1: use a whole URL",
		"move auth --from a --to b --accept all":      "no check has that id",
		"move auth --from a --to b --gate-query a<=1": "a query needs --prometheus",
		"rollback auth --from a":                      "no move is recorded for Service a/auth",
		"cleanup auth --from a":                       "no move is recorded for Service a/auth",
		"status auth --from a --wait undo-all":        `there is no step "all"`,
	} {
		got := s.run("", strings.Fields(line)...)
		assert.Equal(t, 2, got.code, line)
		assert.Contains(t, got.stderr, message, line)
	}
}

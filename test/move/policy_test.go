package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

func (s *scene) assertDenied(problem, remedy string, args ...string) {
	s.Helper()
	got := s.Kubectl(s.Context(), "", args...)
	require.Error(s, got.Err, args)
	assert.Contains(s, got.Stderr, "move-order: ")
	assert.Contains(s, got.Stderr, problem)
	assert.Contains(s, got.Stderr, remedy)
}

func TestStepsOutOfOrderAreDenied(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		s := newScene(t)
		rollback, retire := "handover rollback auth --from "+s.from, "handover cleanup auth --from "+s.from+" --remove-alias"
		patch := func(patch string) []string {
			return []string{"patch", "service", "auth", "-n", s.from, "--type=merge", "-p", patch}
		}
		s.expect(0, "move", "--forward", way, "--until", "deploy")
		s.assertDenied("no Ingress in namespace "+s.to+" holds it", rollback, "delete", "ingress", "auth", "-n", s.from)
		s.assertDenied("still routes to it", rollback, patch(`{"spec":{"type":"ExternalName","externalName":"`+s.nameIn(s.to)+`"}}`)...)

		s.expect(0, "move")
		s.assertDenied("selects no ready pod", rollback, patch(`{"spec":{"type":"ClusterIP","externalName":null,"selector":{"app":"auth"}}}`)...)
		s.assertDenied("callers of the old name would fail", retire, "delete", "service", "auth", "-n", s.from)
		s.assertDenied("answers for the old name or address", retire, "delete", "service", "auth", "-n", s.to)
		if way == "alias" {
			s.assertDenied("answers for the old name or address", retire, "delete", "service", "auth-from-"+s.from, "-n", s.to)
		}

		// After a rollback the remedy names the other namespace, and works as printed.
		s.expect(0, "rollback")
		s.assertDenied("callers of the old name would fail", "handover cleanup auth --from "+s.to+" --remove-alias", "delete", "service", "auth", "-n", s.to)
		s.expect(0, "cleanup", "--from", s.to, "--remove-alias")
		assert.Empty(t, s.snapshot(s.to))
	})
}

func TestAMarkPinsNobodyElsesService(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create(s.to, workloadOf("auth", "example.com/other:1"))
	s.create(s.from, fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: claim, annotations: {%s: %s/auth, %s: %[2]s/auth}}, spec: {type: ExternalName, externalName: %[4]s}}",
		policy.AnnotationMovingTo, s.to, policy.AnnotationMovedFrom, s.nameIn(s.to)))
	require.NoError(t, s.Client.Delete(t.Context(), s.service(s.to, "auth")))
}

// bind makes the user a planner with a role in the two namespaces, and returns once that holds.
func (s *scene) bind(inNamespaces string) {
	name := "mover-" + s.from
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}}
	role := func(name string) rbacv1.RoleRef { return rbacv1.RoleRef{Kind: "ClusterRole", Name: name} }
	require.NoError(s, s.Client.Create(s.Context(), &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: name}, Subjects: subjects, RoleRef: role("handover-planner")}))
	s.user = s.As(s, name)
	for _, namespace := range []string{s.from, s.to} {
		require.NoError(s, s.Client.Create(s.Context(), &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Subjects: subjects, RoleRef: role(inNamespaces)}))
		cluster.Eventually(s, "the binding holds", func(ctx context.Context) error {
			review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
				ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "create", Resource: "services"},
			}}
			if err := s.user.Client.Create(ctx, review); err != nil || review.Status.Allowed {
				return err
			}
			return errors.New("not yet")
		})
	}
}

func TestTheMoverRoleNeedsOnlyAnApproversGrant(t *testing.T) {
	oneWay(t, "alias", func(t *testing.T, way string) {
		s := shopScene(t)
		s.bind("handover-mover")
		approve := func(namespace, peer string) exception.Terms {
			terms := exception.Terms{Expires: time.Now().Add(time.Hour).UTC().Truncate(time.Second), Reason: "OPS-3", Hosts: []string{s.host}, Peers: []string{peer}}
			require.NoError(t, exception.Grant(t.Context(), s.Client, namespace, terms))
			return terms
		}
		waiting := s.expect(1, "move", "--forward", way).stderr
		assert.NotContains(t, waiting, "could not look")
		assert.Contains(t, waiting, "Ask an approver to run: handover exception grant "+s.to)
		granted := approve(s.to, s.from)
		s.expect(0, "move")
		s.assertLeadsToNew()
		after, _ := s.exceptionOn(s.to)
		assert.Equal(t, granted, after, "what a person granted is theirs to end")

		paused := s.expect(1, "rollback").stderr
		assert.Contains(t, paused, "Ask an approver to run: handover exception grant "+s.from+" --for 1h --reason 'move "+s.from+"/auth to "+s.to+", rollback' --peer "+s.to+" --host "+s.host)
		assert.Contains(t, paused, "Nothing was changed.")
		s.assertLeadsToNew()
		approve(s.from, s.to)
		s.expect(0, "rollback")
		assert.Contains(t, s.expect(1, "cleanup", "--remove-alias").stderr, "add --accept unseen")
		s.expect(0, "cleanup", "--remove-alias", "--accept", "unseen")
		assert.Equal(t, s.original, s.snapshot(s.from))
		assert.Empty(t, s.snapshot(s.to))
	})
}

func TestAnAdminOfBothNamespacesNeedsNoRightToEndpointSlices(t *testing.T) {
	oneWay(t, "bridge", func(t *testing.T, way string) {
		s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
		s.bind("admin")
		s.expect(0, "move", "--forward", way)
		s.assertReaches(s.address, s.to)
		s.expect(0, "rollback")
		s.eventuallyReaches(s.address, s.from)
	})
}

func TestAForgedJournalEarnsNoException(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c).start(workloadOf("auth", "example.com/auth:1"))
	s.create(s.to, ingressOf("theirs", s.host, "/=auth"))
	theirs, err := json.Marshal(s.ingress(s.to, "theirs").Spec)
	require.NoError(t, err)
	s.plant(fmt.Sprintf(`"phase": "moving", "steps": [{"name": "switch-ingress"}], "ingresses": [{"name": "auth", "newName": "theirs", "original": {"spec": %s}}]`, theirs))
	assert.Contains(t, s.expect(1, "rollback").stderr, "duplicate-ingress: ")
	s.assertNoException()
}

func TestAnEditedJournalTakesNoOtherRouteBack(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move", "--until", "switch-ingress")
	s.create(s.to, ingressOf("bank", "bank."+s.host, "/=bank"))
	j := s.journal()
	entry := &j.Ingresses[0]
	stolen := entry.Original.Spec.Rules[0]
	stolen.Host = "bank." + s.host
	entry.Hosts, entry.Original.Spec.Rules = append(entry.Hosts, stolen.Host), append(entry.Original.Spec.Rules, stolen)
	s.replant(j)

	s.expect(0, "rollback")
	assert.Equal(t, s.original["Ingress/auth"], s.snapshot(s.from)["Ingress/auth"])
	assert.NotNil(t, s.ingress(s.to, "bank"))
	s.assertNoException()
}

// forbid has the CLI run as an administrator who is refused one resource.
func (s *scene) forbid(resource string) {
	proxy, err := s.Proxy(s.Access)
	require.NoError(s, err)
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Resource == resource {
			return cluster.Fail(http.StatusForbidden)
		}
		return cluster.Forward
	})
	s.user = proxy.Access
}

func TestStatusSaysWhatItMayNotRead(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.plant(`"phase": "rolled-back", "ingresses": [{"name": "auth", "newName": "auth"}]`)
	s.user = s.As(t, "nobody")
	assert.Contains(t, s.expect(2, "status", "--wait", "deploy").stderr, "forbidden")

	s.forbid("ingresses")
	assert.Contains(t, s.expect(1, "status").stdout, "The rollback cannot be checked: ")
}

func TestARollbackWithTheWebhookDownPrintsTheWayOut(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move", "--forward", "alias")
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	// The other tests need the webhook, so the API server's answer is played here.
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Verb != "patch" || !slices.Contains([]string{"services", "ingresses"}, r.Resource) {
			return cluster.Forward
		}
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusInternalServerError)
			_, _ = fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"InternalError","code":500,`+
				`"message":"Internal error occurred: failed calling webhook \"services.handover.policy.example.com\": connection refused"}`)
		}
	})
	s.user = proxy.Access
	assert.Contains(t, s.expect(1, "rollback").stderr, "\n  kubectl delete validatingwebhookconfiguration handover\n")
	s.assertReaches(s.address, s.to)
}

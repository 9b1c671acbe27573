package move

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/test/cluster"
)

func TestAResumingUserWhoSeesLessCopiesNothing(t *testing.T) {
	t.Parallel()
	s := shopScene(t)
	s.expect(0, "move", "--until", "deploy")
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Resource == "secrets" && r.Name == "auth-tls" {
			return cluster.Fail(http.StatusForbidden)
		}
		return cluster.Forward
	})
	s.user = proxy.Access
	assert.Contains(t, s.expect(1, "move").stdout, "OBSTACLE What is to be moved cannot all be read: ")
	assert.Nil(t, s.ingress(s.to, "auth"), "it would serve without its certificate")
}

func TestAResumedMoveIsBlockedByWhatHasComeUpSince(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	selecting := func(name string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: " + name + "}, spec: {selector: {app: auth}, ports: [{port: 80}]}}"
	}
	key := func(name string) string { return "shared-pods:Service/" + s.from + "/" + name }
	s.create(s.from, selecting("early"))
	s.expect(0, "move", "--until", "deploy", "--accept", "shared-pods")

	s.create(s.from, selecting("late"))
	blocked := s.expect(1, "move").stdout
	assert.Contains(t, blocked, "BLOCKER "+key("late"))
	assert.NotContains(t, blocked, key("early"))
	assert.Nil(t, s.ingress(s.to, "auth"))

	s.expect(0, "move", "--until", "overlap", "--accept", key("late"))
	assert.Equal(t, []string{key("early"), key("late")}, s.journal().Accepted())
	s.expect(0, "move")
	s.assertMoved()
}

func TestAResumedPlanNamesTheCopiesThatHaveFallenBehind(t *testing.T) {
	t.Parallel()
	s := shopScene(t)
	s.expect(0, "move", "--until", "deploy")
	assert.NotContains(t, s.expect(0, "plan").stdout, "  update ")

	s.patch(s.deployment(s.from, "auth"), `{"spec":{"template":{"metadata":{"annotations":{"release":"2"}}}}}`)
	s.patch(get[corev1.ConfigMap](s, s.from, "settings"), `{"data":{"mode":"newer"}}`)
	plan := s.expect(0, "plan").stdout
	assert.Contains(t, plan, "update Deployment "+s.to+"/auth, since Deployment "+s.from+"/auth has changed")
	assert.Contains(t, plan, "update ConfigMap "+s.to+"/settings, since")
	assert.Equal(t, 2, strings.Count(plan, "  update "))
}

// refusing is an administrator who may not read one resource.
func (s *scene) refusing(resource string) *cluster.Access {
	proxy, err := s.Proxy(s.Access)
	require.NoError(s, err)
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Resource == resource {
			return cluster.Fail(http.StatusForbidden)
		}
		return cluster.Forward
	})
	return proxy.Access
}

func TestAnArgoCDOutOfSightDoesNotBlockAResumedMove(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move", "--until", "deploy")
	s.patch(s.service(s.from, "auth"), `{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"auth:/Service:`+s.from+`/auth"}}}`)
	assert.Contains(t, s.expect(0, "plan").stdout, "WARNING argo-cd:Application/auth")
}

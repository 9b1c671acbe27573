package move

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/shared/exception"
)

const allowList = "nginx.ingress.kubernetes.io/whitelist-source-range"

func (s *scene) release(namespace, name, image string) {
	s.Helper()
	require.NoError(s, s.Kubectl(s.Context(), "", "set", "image", "-n", namespace, "deployment/"+name, "*="+image).Err)
}

func (s *scene) image(namespace, name string) string {
	return s.deployment(namespace, name).Spec.Template.Spec.Containers[0].Image
}

func TestTheCopiesFollowWhatIsReleasedDuringTheMove(t *testing.T) {
	t.Parallel()
	s := shopScene(t)
	s.expect(0, "move", "--until", "overlap")
	s.patch(s.ingress(s.from, "auth"), `{"metadata":{"annotations":{"`+allowList+`":"192.0.2.0/24","example.com/note":null}}}`)
	var once sync.Once
	soak := serve(t, func(http.ResponseWriter, *http.Request) {
		if s.ingress(s.from, "auth") == nil {
			once.Do(func() {
				s.release(s.from, "auth", "example.com/auth:7")
				s.patch(s.deployment(s.from, "auth"), `{"spec":{"replicas":4}}`)
				s.patch(get[corev1.ConfigMap](s, s.from, "settings"), `{"data":{"mode":"newer"}}`)
			})
		}
	})

	s.expect(0, "move", "--probe", soak)
	s.assertMoved()
	assert.Equal(t, "example.com/auth:7", s.image(s.to, "auth"))
	assert.EqualValues(t, 4, s.deployment(s.to, "auth").Status.AvailableReplicas)
	assert.Equal(t, "newer", get[corev1.ConfigMap](s, s.to, "settings").Data["mode"])
	assert.Equal(t, "192.0.2.0/24", s.ingress(s.to, "auth").Annotations[allowList])
	assert.NotContains(t, s.ingress(s.to, "auth").Annotations, "example.com/note")
}

func TestACopyThatSomeoneHasChangedIsNeitherOverwrittenNorServedUnasked(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move", "--until", "deploy")
	s.release(s.to, "auth", "example.com/auth:2")
	assert.Contains(t, s.expect(1, "move").stdout, "they differ in spec.template.spec.containers[0].image")
	assert.Nil(t, s.ingress(s.to, "auth"))

	s.follow("move", "--accept differences")
	s.assertMoved()
	assert.Equal(t, "example.com/auth:2", s.image(s.to, "auth"))
	assert.Equal(t, []string{"differences"}, s.journal().Accepted())
}

// follow runs the command for a verb that status prints, which must end as given.
func (s *scene) follow(verb, ending string) {
	s.Helper()
	for _, command := range s.status().Next {
		if words := strings.Fields(command); words[1] == verb && strings.HasSuffix(command, ending) {
			got := s.run("", s.args(verb, words[2], words[3:]...)...)
			require.Zero(s, got.code, got)
			return
		}
	}
	require.Failf(s, "status does not offer it", "%s ... %s: %+v", verb, ending, s.status())
}

func TestARollbackTakesNoReleaseBackUnasked(t *testing.T) {
	t.Parallel()
	s := shopScene(t)
	s.expect(0, "move")
	s.release(s.to, "auth", "example.com/auth:3")
	s.patch(get[corev1.ConfigMap](s, s.to, "settings"), `{"data":{"mode":"newer"}}`)
	before := s.snapshot(s.from)
	refused := s.expect(1, "rollback").stderr
	assert.Contains(t, refused, "they differ in spec.template.spec.containers[0].image")
	assert.Contains(t, refused, "ConfigMap "+s.from+"/settings is not like the one in namespace "+s.to)
	assert.Equal(t, before, s.snapshot(s.from))

	s.release(s.from, "auth", "example.com/auth:3")
	s.patch(get[corev1.ConfigMap](s, s.from, "settings"), `{"data":{"mode":"newer"}}`)
	s.patch(s.deployment(s.to, "auth"), `{"spec":{"replicas":4}}`)
	s.patch(s.ingress(s.to, "auth"), `{"metadata":{"annotations":{"`+allowList+`":"192.0.2.0/24"}}}`)
	s.expect(0, "rollback")
	s.assertReaches(s.address, s.from)
	assert.EqualValues(t, 4, s.deployment(s.from, "auth").Status.AvailableReplicas)
	assert.Equal(t, "192.0.2.0/24", s.ingress(s.from, "auth").Annotations[allowList])
}

func TestAnIdleCopyThatHasShrunkTakesNoTraffic(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start(strings.Replace(workloadOf("auth", "example.com/auth:1"), "spec:\n", "spec:\n  replicas: 3\n", 1) + ingressOf("auth", s.host, "/=auth"))
	s.expect(0, "move", "--until", "deploy")
	s.patch(s.deployment(s.to, "auth"), `{"spec":{"replicas":1}}`)
	probe := serve(t, func(http.ResponseWriter, *http.Request) {
		if s.ingress(s.to, "auth") != nil {
			assert.EqualValues(t, 3, s.deployment(s.to, "auth").Status.AvailableReplicas)
		}
	})
	s.expect(0, "move", "--probe", probe)
	s.assertMoved()
}

func TestAnIngressWithoutTheGuardsIsNotAdopted(t *testing.T) {
	t.Parallel()
	s := shopScene(t)
	s.allowOverlaps(s.to)
	s.create(s.to, ingressOf("public", s.host, "/=auth"))
	assert.Contains(t, s.expect(1, "move").stdout, "OBSTACLE Ingress "+s.to+"/public holds the routes of Ingress "+s.from+"/auth, but has no TLS for "+s.host)
	s.patch(s.ingress(s.to, "public"), `{"spec":{"tls":[{"hosts":["`+s.host+`"],"secretName":"theirs"}]}}`)
	assert.Contains(t, s.expect(1, "plan").stdout, "but differs in the annotations example.com/note")
	s.patch(s.ingress(s.to, "public"), `{"metadata":{"annotations":{"example.com/note":"kept"}}}`)
	assert.Contains(t, s.expect(1, "plan").stdout, "but uses Secret "+s.to+"/theirs, which does not exist")
	s.create(s.to, "{apiVersion: v1, kind: Secret, metadata: {name: theirs}}")
	s.expect(0, "plan")
	assert.Equal(t, s.original, s.snapshot(s.from))
	assert.Empty(t, s.moves())
}

func (s *scene) allowOverlaps(namespace string) {
	require.NoError(s, exception.Grant(s.Context(), s.Client, namespace, exception.Terms{Expires: time.Now().Add(time.Hour), Reason: "OPS-6"}))
}

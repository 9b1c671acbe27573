package move

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/admission/mirror"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/shared/bridge"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

func marks(key, other string, request bool) string {
	return fmt.Sprintf(`{"metadata":{"labels":{%q:"true"},"annotations":{%q:"%s/auth",%q:"%t"}}}`, bridge.LabelWatch, key, other, bridge.Annotation, request)
}

func TestABridgeNeedsBothSidesMarks(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create(s.to, workloadOf("auth", "example.com/other:1"))
	s.eventuallyReaches(s.nameIn(s.to), s.to)
	// witness shows that the controller has been through its queue.
	witness := func() {
		w := newScene(t)
		w.expect(0, "move", "--until", "forward")
	}

	s.patch(s.service(s.from, "auth"), marks(policy.AnnotationMovingTo, s.to, true))
	witness()
	s.assertReaches(s.address, s.from)
	s.patch(s.service(s.to, "auth"), marks(policy.AnnotationMovedFrom, "someone-else", false))
	witness()
	s.assertReaches(s.address, s.from)

	s.patch(s.service(s.to, "auth"), marks(policy.AnnotationMovedFrom, s.from, false))
	s.eventuallyReaches(s.address, s.to, s.from)
	s.patch(s.service(s.to, "auth"), `{"metadata":{"annotations":null,"labels":null}}`)
	s.eventuallyReaches(s.address, s.from)
}

func TestABridgeFollowsASecondMove(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.expect(0, "move")
	second := &scene{TB: t, Cluster: c, user: c.Access, from: s.to, to: c.Namespace(t, "newer")}
	second.expect(0, "move")
	s.eventuallyReaches(s.address, second.to)
	assert.Contains(t, second.expect(1, "cleanup", "--remove-alias").stderr, "such as Service/auth in namespace "+s.from)
	s.assertReaches(s.address, second.to)

	assert.Contains(t, s.expect(1, "rollback").stderr,
		"Service "+s.to+"/auth has since begun a move to "+second.to+". Undo that one first: handover rollback auth --from "+s.to)
	assert.Equal(t, journal.Moved, s.journal().Phase)
	second.expect(0, "rollback")
	s.eventuallyReaches(s.address, s.to)
	s.expect(0, "rollback")
	s.assertReaches(s.address, s.from)
	assert.NotNil(t, s.ingress(s.from, "auth"))
}

// runBridgeController runs one in this process, so that a proxy can come between its reads.
func runBridgeController(t *testing.T, access *cluster.Access) {
	var running sync.WaitGroup
	running.Go(func() {
		assert.NoError(t, mirror.Run(t.Context(), access.Config, "kube-system", logr.Discard(), &mirror.Lag{}))
	})
	t.Cleanup(running.Wait)
}

func TestABridgeSparesTheSlicesOfASelectorThatHasJustComeBack(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, bareCluster(t))
	s.create(s.from, strings.Replace(workloadOf("auth", "example.com/auth:1"), "spec: {selector: {app: auth}, ", "spec: {", 1))
	s.create(s.to, workloadOf("auth", "example.com/auth:1"))
	s.eventuallyReaches(s.nameIn(s.to), s.to)
	s.patch(s.service(s.from, "auth"), marks(policy.AnnotationMovingTo, s.to, true))
	s.patch(s.service(s.to, "auth"), marks(policy.AnnotationMovedFrom, s.from, false))

	proxy, err := s.Proxy(s.Access)
	require.NoError(t, err)
	var reads, deletes atomic.Int32
	restored := make(chan struct{})
	awaitReads := func(count int32) {
		cluster.Eventually(t, "the controller has read the Service", func(context.Context) error {
			if reads.Load() < count {
				return errors.New("not yet")
			}
			return nil
		})
	}
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Namespace == s.from && r.Verb == "delete" {
			deletes.Add(1)
		}
		if r.Namespace != s.from || r.Resource != "services" || r.Verb != "get" {
			return cluster.Forward
		}
		return func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			answer := httptest.NewRecorder()
			apiServer.ServeHTTP(answer, r)
			reads.Add(1)
			select {
			case <-restored:
			case <-r.Context().Done():
			}
			maps.Copy(w.Header(), answer.Header())
			_, _ = answer.Body.WriteTo(w)
		}
	})
	runBridgeController(t, proxy.Access)

	awaitReads(1)
	s.patch(s.service(s.from, "auth"), `{"spec":{"selector":{"app":"auth"}}}`)
	s.eventuallyReaches(s.nameIn(s.from), s.from)
	close(restored)
	awaitReads(2) // Its first round is over.
	s.eventuallyReaches(s.nameIn(s.from), s.to, s.from)
	s.eventuallyInEndpoints(s.from)
	assert.Zero(t, deletes.Load())
}

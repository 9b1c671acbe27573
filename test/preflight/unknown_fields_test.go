package preflight_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/handover/internal/move/preflight"
	"example.com/handover/test/cluster"
)

// asNewer answers as a later Kubernetes would, with one more field in a Service's spec, a pod's spec and a status.
func asNewer(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
	answer := httptest.NewRecorder()
	r.Header.Del("Accept-Encoding")
	apiServer.ServeHTTP(answer, r)
	w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	more := strings.NewReplacer(`"sessionAffinity":`, `"tier":1,"sessionAffinity":`, `"dnsPolicy":`, `"sandbox":true,"dnsPolicy":`, `"status":{"`, `"status":{"mood":"fine","`)
	_, _ = io.WriteString(w, more.Replace(answer.Body.String()))
}

func TestOnlyAFieldThatTheMoveWouldLoseBlocks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	input := w.input(proxy.Access)
	proxy.OnRequest(func(request cluster.Request) cluster.Action {
		if request.Resource == "services" && request.Namespace == w.from {
			return asNewer
		}
		return cluster.Forward
	})
	w.requireFindings(`blocker Service/$FROM/auth: Service $FROM/auth is newer than this release of handover: unknown field "spec.tier".`,
		only("unknown-fields", preflight.Run(input)))
}

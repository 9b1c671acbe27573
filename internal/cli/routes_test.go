package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/internal/report/check"
	"example.com/handover/internal/shared/manifest"
	"example.com/handover/test/program"
)

func TestGatewayAPIsConformanceManifests(t *testing.T) {
	dir, err := program.ModuleDir(t.Context(), "sigs.k8s.io/gateway-api/conformance@v1.6.3")
	require.NoError(t, err)
	// The suite has a route like this in gateway-conformance-web-backend. The Gateway selects namespaces by label.
	const rival = `{apiVersion: gateway.networking.k8s.io/v1beta1, kind: HTTPRoute, metadata: {name: rival, namespace: %s},
  spec: {parentRefs: [{name: backend-namespaces, namespace: gateway-conformance-infra}]}}`
	tree{
		"admitted.yaml": fmt.Sprintf(rival, "gateway-conformance-app-backend"), "rejected.yaml": fmt.Sprintf(rival, "gateway-conformance-infra"),
	}.enter(t)

	got := runOffline(t, fmt.Sprintf("check -o json -f %[1]s/base -f %[1]s/tests -f %[1]s/mesh -f rejected.yaml -f admitted.yaml", dir))

	require.Equal(t, 1, got.code, got.stderr)
	var report check.Report
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &report))
	assert.Empty(t, report.Errors)
	var spoken []string
	for _, warning := range slices.Concat(report.Violations, report.Warnings) {
		// Upstream applies one file at a time, and so uses some names again.
		if warning.Rule != manifest.DefinedTwice {
			spoken = append(spoken, fmt.Sprint(warning.Rule, " ", warning.Object))
		}
	}
	assert.Equal(t, []string{
		"duplicate-route HTTPRoute/gateway-conformance-web-backend/cross-namespace", "duplicate-route HTTPRoute/gateway-conformance-app-backend/rival",
	}, spoken)
}

func TestTheGatewayAPIExample(t *testing.T) {
	t.Chdir(filepath.Join(program.Root(), "examples"))
	const problem = "*.example.com/login on Gateway infra/public could take traffic from shop.example.com/ of HTTPRoute shop/web."
	for _, line := range []string{"check -f gateway-api/login.yaml --against gateway-api/cluster.yaml", "audit -f gateway-api"} {
		got := runOffline(t, line)
		assert.Equal(t, 1, got.code, got.stderr)
		assert.Contains(t, got.stdout, problem)
	}
}

package move

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (s changesScene) httpRoute(namespace string) *unstructured.Unstructured {
	return s.modelRead(schema.GroupVersionKind{Group: "gateway.networking.k8s.io", Version: "v1", Kind: "HTTPRoute"}, namespace, "api")
}

func TestChangesByAStalePipelineDoNotReachTheRouteThatServes(t *testing.T) {
	installModelGateway(t)
	stale := strings.Replace(modelHTTPRoute("api", "web", "HOST"), "rules: [", "rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}, ", 1)
	s := newChangesScene(t, changesWeb+stale)
	s.must("move", "--weights=100")
	removal := client.RawPatch(types.JSONPatchType, []byte(`[{"op":"remove","path":"/spec/rules/0"}]`))
	require.NoError(t, s.Client.Patch(t.Context(), s.httpRoute(s.to), removal))
	serving := s.httpRoute(s.to).Object["spec"]
	s.allowOverlaps(s.from)
	s.create(s.from, strings.ReplaceAll(stale, "HOST", s.host))

	status := s.modelStatusOf("--all")
	assert.True(t, s.runPrinted("move"), "status offers no repair: %+v", status)
	assert.Equal(t, serving, s.httpRoute(s.to).Object["spec"])
	assert.Nil(t, s.httpRoute(s.from), "the stale route stays")
}

func TestChangesThatLeaveASingletonUnreadyStopACleanup(t *testing.T) {
	s := newChangesScene(t, changesLeader)
	s.must("move")
	s.failPods(s.to, "leader")

	s.refuses("cleanup")
	assert.NotNil(t, s.deployment(s.from, "leader"))
}

func TestChangesThatDropAServiceTakeItOutOfTheSet(t *testing.T) {
	s := newChangesScene(t, changesWeb+modelService("dropped", "web", ""))
	s.must("move")
	// The webhook guards a Service that forwards, and prints this way round.
	s.patch(s.service(s.from, "dropped"), `{"metadata":{"annotations":{"policy.example.com/moving-to":null}}}`)
	s.remove(s.service(s.from, "dropped"))
	s.remove(s.service(s.to, "dropped"))

	status := s.modelStatusOf("--all")
	assert.Empty(t, status.Drift)
	require.True(t, s.runPrinted("cleanup"), "%+v", status)
	require.True(t, s.runPrinted("cleanup"), "status does not offer to remove the alias")
	assert.Empty(t, s.modelStatusOf("--all").Next)
	assert.Nil(t, s.deployment(s.from, "web"))
	assert.Nil(t, s.service(s.from, "web"))
	assert.Nil(t, s.service(s.to, "dropped"))
	s.assertReaches(serviceName("web", s.to), s.to)
}

func TestChangesThatACopyWentWithoutOutlastACleanup(t *testing.T) {
	s := newChangesScene(t, changesWeb)
	s.must("move", "--until", "deploy")
	s.patch(s.deployment(s.from, "web"), `{"spec":{"revisionHistoryLimit":3}}`)
	s.patch(s.deployment(s.to, "web"), `{"spec":{"revisionHistoryLimit":4}}`)
	s.must("move", "--accept", "differences")

	s.must("cleanup")
	require.NotNil(t, s.deployment(s.from, "web"))
	assert.EqualValues(t, 3, *s.deployment(s.from, "web").Spec.RevisionHistoryLimit)
}

func TestChangesToACopyAloneDoNotKeepItsOriginal(t *testing.T) {
	s := newChangesScene(t, changesWeb)
	s.must("move", "--until", "deploy")
	s.patch(s.deployment(s.to, "web"), `{"spec":{"revisionHistoryLimit":4}}`)
	s.must("move", "--accept", "differences")

	s.must("cleanup")
	assert.Nil(t, s.deployment(s.from, "web"))
}

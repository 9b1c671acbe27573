package gateway_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/router/gateway"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/test/gatewaytest"
)

// bothSides are the Service web and its copy, each with a ready pod.
const bothSides = `
{apiVersion: v1, kind: Namespace, metadata: {name: old, labels: {edge: "yes"}}}
{apiVersion: v1, kind: Namespace, metadata: {name: new}}
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: old}, spec: {selector: {app: web}, ports: [{port: 80}]}}
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: new, annotations: {policy.example.com/moved-from: old/web}}, spec: {selector: {app: web}, ports: [{port: 80}]}}
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: web, namespace: new, labels: {kubernetes.io/service-name: web, endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}}, ports: [{name: "", port: 80}], endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}}]}`

// scene takes the routers' stages in a view, as a plan does.
type scene struct {
	*stage.State
	t *testing.T
	// says are the plan's lines, and obstacles what would stop it.
	says, obstacles []string
	// after, if set, is called after each stage that writes.
	after func(stageName string)
}

func decode(t *testing.T, manifests string) (objects []client.Object) {
	for line := range strings.Lines(strings.TrimSpace(manifests)) {
		object := &view.Object{}
		require.NoError(t, yaml.Unmarshal([]byte(line), object), line)
		objects = append(objects, object)
	}
	return objects
}

func newScene(t *testing.T, manifests string, objects ...client.Object) *scene {
	objects = slices.Concat(decode(t, bothSides), []client.Object{gatewaytest.Gateway("infra/edge", "any", "web HTTP 80")}, decode(t, manifests), objects)
	j := &journal.Journal{Name: "web", Attempt: 1, Selection: journal.Selection{Names: []string{"web"}}, From: "old", To: "new", Progress: journal.Progress{Phase: journal.Moving}}
	j.SetMembers([]journal.Member{{Name: "web"}})
	return &scene{t: t, State: &stage.State{
		View: view.Of(objects...), Options: &stage.Options{Weights: stage.DefaultWeights()}, Now: time.Unix(1e9, 0), LongestException: time.Hour,
		Journal: j,
	}}
}

// route is an HTTPRoute for a.test on the scene's Gateway.
func route(id, rules string) string {
	namespace, name, _ := strings.Cut(id, "/")
	return "\n{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: " + name + ", namespace: " + namespace + "}, " +
		"spec: {parentRefs: [{name: edge, namespace: infra}], hostnames: [a.test], rules: [" + rules + "]}}"
}

const toWeb = "backendRefs: [{name: web, port: 80, weight: 1}]"

// rule sends a path to a Service.
func rule(path, service string) string {
	return "{matches: [{path: {value: " + path + "}}], backendRefs: [{name: " + service + ", port: 80, weight: 1}]}"
}

// stages are those of a move that concern routes.
func stages() []stage.Stage {
	return append([]stage.Stage{{Name: stage.Deploy, Do: gateway.RecordRoutes}}, slices.DeleteFunc(migrate.Sequence(stage.DefaultWeights()...), func(st stage.Stage) bool {
		return st.Step != stage.Overlap && st.Step != stage.SwitchIngress
	})...)
}

func stageNamed(name string) stage.Stage {
	return stages()[slices.IndexFunc(stages(), func(st stage.Stage) bool { return st.Name == name })]
}

func (s *scene) take(st stage.Stage, undo bool) {
	work := st.Plan(s.State, undo)
	for _, obstacle := range work.Obstacles {
		s.obstacles = append(s.obstacles, obstacle.String())
	}
	if len(s.obstacles) > 0 {
		return
	}
	effects := s.Simulate(work)
	for _, effect := range effects {
		if effect.Shown() {
			s.says = append(s.says, st.Name+": "+effect.Says)
		}
	}
	if s.after != nil && slices.ContainsFunc(effects, stage.Effect.Changes) {
		s.after(st.Name)
	}
}

// move takes the stages up to and including last, or all of them.
func (s *scene) move(last string) *scene {
	for _, st := range stages() {
		if s.take(st, false); st.Name == last {
			break
		}
	}
	return s
}

// rollBack starts from the journal as it would be stored.
func (s *scene) rollBack() *scene {
	s.Journal.Phase = journal.RollingBack
	stored, err := s.Journal.Object()
	require.NoError(s.t, err)
	s.Journal, err = journal.Decode(stored)
	require.NoError(s.t, err)
	s.says = nil
	for _, st := range slices.Backward(stages()) {
		s.take(st, true)
	}
	return s
}

func (s *scene) put(manifests string) {
	for _, object := range decode(s.t, manifests) {
		s.View.Put(view.Unstructured(object))
	}
}

func (s *scene) route(id string) *gatewayv1.HTTPRoute {
	namespace, name, _ := strings.Cut(id, "/")
	return view.Get[*gatewayv1.HTTPRoute](s.View, namespace, name)
}

func (s *scene) change(id string, change func(*gatewayv1.HTTPRoute)) {
	namespace, name, _ := strings.Cut(id, "/")
	s.Simulate(stage.Work{Edits: []stage.Edit{stage.Change(namespace, name, change)}})
}

func (s *scene) routes(namespace string) []*gatewayv1.HTTPRoute {
	return view.List[*gatewayv1.HTTPRoute](s.View, namespace, nil)
}

func (s *scene) grants() (grants []*gatewayv1.ReferenceGrant) {
	kind := view.KindOf[*gatewayv1.ReferenceGrant]()
	kind.Version = "v1beta1"
	for _, object := range slices.Concat(s.View.List(kind, "old", nil), s.View.List(kind, "new", nil)) {
		grants = append(grants, view.As[*gatewayv1.ReferenceGrant](object))
	}
	return grants
}

func specOf(t *testing.T, manifest string) gatewayv1.HTTPRouteSpec {
	return view.As[*gatewayv1.HTTPRoute](view.Unstructured(decode(t, manifest)[0])).Spec
}

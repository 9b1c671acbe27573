package move

import (
	"context"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

const keptGateway = `---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: public}, spec: {controllerName: example.com/gateway}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: public}, spec: {gatewayClassName: public,
  listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}}
`

// keptStage is a control plane with Gateway API, on which samples take turns under their recorded names.
// A move hashes those names into annotations and into a ReferenceGrant's name, so a renamed copy would look edited.
type keptStage struct {
	on      *cluster.Cluster
	webhook cluster.WebhookOptions
}

func newKeptStage(tb testing.TB) *keptStage {
	stage := &keptStage{}
	tb.Cleanup(stage.stop)
	return stage
}

func (stage *keptStage) stop() {
	if stage.on != nil {
		stage.on.Stop()
		stage.on = nil
	}
}

// scene returns the two namespaces, empty.
func (stage *keptStage) scene(tb testing.TB) *scene {
	s := &scene{TB: tb, Cluster: stage.on, from: keptFrom, to: keptTo, host: keptFrom + ".example.com"}
	tb.Cleanup(func() {
		if tb.Failed() { // The webhook may defend what is left.
			stage.stop()
		}
	})
	if stage.on == nil {
		stage.start(s)
	} else {
		stage.clear(s)
	}
	s.user = s.Access
	return s
}

func (stage *keptStage) start(s *scene) {
	started, err := cluster.Start(context.Background(), cluster.Options{})
	require.NoError(s, err)
	stage.on, s.Cluster = started, started
	definitions, err := cluster.GatewayAPIDefinitions(s.Context(), "gatewayclasses", "gateways", "referencegrants", "httproutes")
	require.NoError(s, err)
	require.NoError(s, s.ApplyObjects(s.Context(), definitions...))
	for _, name := range []string{s.from, s.to} {
		require.NoError(s, s.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	s.create("default", keptGateway)
	_, err = s.InstallWebhook(context.Background(), stage.webhook)
	require.NoError(s, err)
}

// clear empties the namespaces, since deleting them is slow.
func (stage *keptStage) clear(s *scene) {
	objects, err := s.writtenInBoth()
	require.NoError(s, err)
	for object := range maps.Values(objects) {
		if object.GetKind() == "Namespace" {
			s.patch(object, `{"metadata":{"annotations":null,"labels":null}}`)
			continue
		}
		if len(object.GetAnnotations()) > 0 { // A move's marks can forbid the deletion.
			s.patch(object, `{"metadata":{"annotations":null}}`)
		}
		require.NoError(s, s.Client.Delete(s.Context(), object))
	}
	// A journal may also be kept outside the namespaces.
	if kind, err := s.Client.RESTMapper().KindFor(schema.GroupVersionResource{Group: "policy.example.com", Resource: "moves"}); !meta.IsNoMatchError(err) {
		require.NoError(s, err)
		moves := &unstructured.Unstructured{}
		moves.SetGroupVersionKind(kind)
		require.NoError(s, s.Client.DeleteAllOf(s.Context(), moves))
	}
	for _, namespace := range []string{s.from, s.to} {
		for _, list := range []client.ObjectList{&appsv1.ReplicaSetList{}, &corev1.PodList{}, &discoveryv1.EndpointSliceList{}} {
			s.eventuallyNone(namespace, list)
		}
	}
}

func (s *scene) writtenInBoth() (map[string]*unstructured.Unstructured, error) {
	all := map[string]*unstructured.Unstructured{}
	for _, namespace := range []string{s.from, s.to} {
		written, err := s.written(s.Context(), namespace)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, written)
	}
	return all, nil
}

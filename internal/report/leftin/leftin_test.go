package leftin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/applications"
)

func TestNothingHidesBehindAnOwnerOrAMark(t *testing.T) {
	const bridged = `annotations: {policy.example.com/moving-to: new/web, policy.example.com/move-bridge: "true"}`
	var objects []*unstructured.Unstructured
	for line := range strings.Lines(`kind: Service, metadata: {name: kubernetes}
kind: Endpoints, metadata: {name: kubernetes}
kind: Endpoints, metadata: {name: orphan}
kind: ServiceAccount, metadata: {name: default, uid: account}
kind: Pod, metadata: {name: of-the-account, ownerReferences: [{uid: account}]}
kind: Pod, metadata: {name: of-nothing, ownerReferences: [{uid: gone}]}
kind: Secret, metadata: {name: ping, uid: ping, ownerReferences: [{uid: pong}]}
kind: Secret, metadata: {name: pong, uid: pong, ownerReferences: [{uid: ping}]}
kind: Service, metadata: {name: bridge, ` + bridged + `}
kind: Service, metadata: {name: both-sides, ` + bridged + `}, spec: {selector: {app: web}}
kind: Service, metadata: {name: inward}, spec: {type: ExternalName, externalName: web.default.svc.cluster.local}
kind: Service, metadata: {name: outward}, spec: {type: ExternalName, externalName: db.eu.example.com}`) {
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte("{apiVersion: v1, "+line+"}"), object))
		object.SetNamespace("default")
		objects = append(objects, object)
	}
	report := sortOut("default", objects, applications.Belongings{})
	var left []string
	for _, object := range report.Left {
		left = append(left, object.Kind+"/"+object.Name)
	}
	assert.Equal(t, []string{
		"Endpoints/orphan", "Pod/of-nothing", "Pod/of-the-account", "Secret/ping", "Secret/pong", "Service/both-sides", "Service/inward", "Service/outward",
	}, left)
	assert.Equal(t, []Forwarder{{"bridge", "bridge", "new/web"}}, report.Forwarders)
}

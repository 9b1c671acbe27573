package applications

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

func namespaceOf(t *testing.T, manifests ...string) *view.View {
	var objects []client.Object
	for _, manifest := range manifests {
		object := &view.Object{}
		require.NoError(t, yaml.Unmarshal([]byte(manifest), object))
		object.SetNamespace("old")
		objects = append(objects, object)
	}
	return view.Of(objects...)
}

func TestAServiceBelongsWithTheCronJobWhosePodsItSelects(t *testing.T) {
	all := Group(namespaceOf(t,
		"{apiVersion: v1, kind: Service, metadata: {name: progress}, spec: {selector: {job: report}}}",
		"{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {jobTemplate: {spec: {template: {metadata: {labels: {job: report}}}}}}}",
	), "old")
	require.Len(t, all, 1)
	assert.Len(t, all[0].Members, 2)
}

func TestACallToOnePodCountsAndAsksForNoAlias(t *testing.T) {
	v := namespaceOf(t,
		"{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None, selector: {app: db}}}",
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: api}, spec: {template: {spec: {containers: [{name: c, args: ['--primary=db-0.db:5432']}]}}}}",
	)
	assert.Equal(t, map[string]bool{"db": false}, Calls(v, workload.Find(v, "old", nil, workload.Ref{Kind: "Deployment", Name: "api"}), "cluster.local"))
}

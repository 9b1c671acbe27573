package workload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

func parse(t *testing.T, kind, body string) *view.Object {
	object := &view.Object{}
	require.NoError(t, yaml.Unmarshal([]byte("{apiVersion: "+KindNamed(kind).GroupVersion().String()+", kind: "+kind+", metadata: {name: a}, "+body+"}"), object))
	return object
}

func TestHowTwoObjectsDiffer(t *testing.T) {
	for _, test := range []struct{ kind, stored, wanted, difference string }{
		{KindConfigMap, "data: {a: b}", "data: {a: b}, immutable: true", ""},
		{KindConfigMap, "data: {a: b}", "data: {a: c}", "holds other data"},
		{KindSecret, "type: Opaque, data: {a: YQ==}", "type: Opaque, data: {a: Yg==}", "holds other data"},
		{KindService, "spec: {selector: {app: a}, ports: [{port: 80}, {port: 81}]}", "spec: {selector: {app: a}, ports: [{port: 80}]}", ""},
		{KindService, "spec: {selector: {app: a}, ports: [{port: 80}]}", "spec: {selector: {app: a}, ports: [{port: 81, protocol: TCP}]}", "lacks port 81/TCP"},
		{KindService, "spec: {selector: {app: b}}", "spec: {selector: {app: a}}", "selects other pods"},
		{KindServiceAccount, "imagePullSecrets: []", "imagePullSecrets: [{name: a}]", "has other pull secrets, annotations or token settings"},
		{KindAutoscaler, "spec: {scaleTargetRef: {kind: Deployment, name: b}}", "spec: {scaleTargetRef: {kind: Deployment, name: a}}", "scales something else"},
		{KindBudget, "spec: {selector: {}}", "spec: {selector: {matchLabels: {app: a}}}", "selects other pods"},
	} {
		assert.Equal(t, test.difference, Unfit(parse(t, test.kind, test.stored), parse(t, test.kind, test.wanted)), "%+v", test)
	}
}

func TestAnUpdateKeepsWhatEachSideDecidesForItself(t *testing.T) {
	service := parse(t, KindService, "spec: {type: ClusterIP, clusterIP: 10.96.0.2, ports: [{port: 80}]}")
	Update(service, parse(t, KindService, "spec: {type: NodePort, ports: [{port: 81}]}"))
	assert.Equal(t, parse(t, KindService, "spec: {type: NodePort, clusterIP: 10.96.0.2, ports: [{port: 81}]}"), service)

	autoscaler := parse(t, KindAutoscaler, "spec: {minReplicas: 2, maxReplicas: 8}")
	HoldAutoscaler(autoscaler, "old/a", 10)
	changed := parse(t, KindAutoscaler, "spec: {minReplicas: 3, maxReplicas: 20}")
	Update(autoscaler, changed)
	assert.EqualValues(t, 10, count(autoscaler, "minReplicas"))
	Release(autoscaler)
	assert.Equal(t, changed, autoscaler)
}

func TestAHoldLeavesACountThatSomeoneHasChanged(t *testing.T) {
	autoscaler := parse(t, KindAutoscaler, "spec: {minReplicas: 2, maxReplicas: 8}")
	HoldAutoscaler(autoscaler, "old/a", 10)
	tree.Set(autoscaler.Object, int64(30), "spec", "maxReplicas")
	Release(autoscaler)
	assert.Equal(t, parse(t, KindAutoscaler, "spec: {minReplicas: 2, maxReplicas: 30}"), autoscaler)
}

func TestAShortenedNameIsValid(t *testing.T) {
	for _, name := range []string{strings.Repeat("a", 300), strings.Repeat("a.", 150) + "a", "b" + strings.Repeat("a.", 150) + "a"} {
		assert.Empty(t, validation.IsDNS1123Subdomain(Shorten(name, validation.DNS1123SubdomainMaxLength)))
	}
}

func TestEachWorkloadStopsAndStartsWithoutChangingWhatItRuns(t *testing.T) {
	const template = "template: {spec: {nodeSelector: {disk: ssd}, containers: [{name: a, image: 'a:1'}]}}"
	for _, kind := range Kinds() {
		if kind.Role != Workload {
			continue
		}
		running := parse(t, kind.Kind, "spec: {"+template+", jobTemplate: {spec: {"+template+"}}}")
		stopped := running.DeepCopy()
		SetScale(stopped, 0)
		assert.Equal(t, []int32{1, 0}, []int32{ScaleOf(running), ScaleOf(stopped)}, kind.Kind)
		assert.True(t, SameBody(running, stopped), kind.Kind)
		Update(stopped, running)
		assert.Zero(t, ScaleOf(stopped), kind.Kind)
		SetScale(stopped, 1)
		assert.Equal(t, TemplateOf(running), TemplateOf(stopped), kind.Kind)
	}
}

func TestARolloutIsReadyOnceItsControllerSaysSo(t *testing.T) {
	rollout := parse(t, "Rollout", "spec: {replicas: 2, strategy: {canary: {}}}, status: {observedGeneration: '3', replicas: 2, updatedReplicas: 2, availableReplicas: 1}")
	rollout.SetGeneration(3)
	assert.Equal(t, Progress{Wanted: 2, Available: 1, Observed: true, RolledOut: true}, KindOf(rollout).Pods.Progress(rollout))
	assert.Empty(t, SteeredBy(rollout))
	assert.Equal(t, "blueGreen", SteeredBy(parse(t, "Rollout", "spec: {strategy: {blueGreen: {activeService: a}}}")))
}

func TestNamesAreReadAsKubectlWritesThem(t *testing.T) {
	for typed, want := range map[string]string{
		"web": "Service/web", "svc/web": "Service/web", "Deployment/a.b": "Deployment/a.b", "deployments.apps/a": "Deployment/a", "rollout.argoproj.io/a": "Rollout/a",
	} {
		ref, err := ParseRef(typed)
		require.NoError(t, err)
		assert.Equal(t, want, ref.String())
	}
	for _, typed := range []string{"default/web", "secret/a", "deploy/", "deploy/A", "deploy/a/b", ""} {
		_, err := ParseRef(typed)
		assert.Error(t, err, typed)
	}
}

func TestAnIndexGivesEachObjectOnceAndFollowsWrites(t *testing.T) {
	tagged := func(name, tags string) *view.Object {
		object := parse(t, KindConfigMap, "data: {tags: "+tags+"}")
		object.SetName(name)
		return object
	}
	v := view.Of(tagged("b", "p q"), tagged("a", "q"), tagged("c", "r"))
	find := func(tags ...string) []*view.Object {
		tagsOf := func(object *view.Object) []string { return strings.Fields(tree.Text(object.Object, "data", "tags")) }
		return Indexed(v, Ref{Kind: KindConfigMap}.In(""), "tags", tagsOf, tags...)
	}
	assert.Equal(t, []*view.Object{tagged("a", "q"), tagged("b", "p q")}, find("p", "q"))
	v.Put(tagged("a", "r"))
	assert.Equal(t, []*view.Object{tagged("b", "p q")}, find("q"))
}

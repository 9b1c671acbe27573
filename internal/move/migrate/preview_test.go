package migrate

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

const application = `
{apiVersion: v1, kind: Namespace, metadata: {name: new}}
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: old}, data: {mode: strict}}
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: old}, spec: {type: ClusterIP, clusterIP: 10.96.0.9, selector: {app: web}, ports: [{port: 80, targetPort: 80}]}}
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: old}, spec: {replicas: 10, template: {metadata: {labels: {app: web}}, spec: {sandbox: true, containers: [{name: main, image: "web:1", envFrom: [{configMapRef: {name: settings}}]}]}}}}
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: old}, spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 20}}
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: old}, spec: {ingressClassName: edge, rules: [{host: a.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}`

const nginx = `
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: edge}, spec: {controller: k8s.io/ingress-nginx}}`

func stateOf(t *testing.T, way, manifests string) *stage.State {
	var objects []client.Object
	for line := range strings.Lines(strings.TrimSpace(manifests)) {
		object := &view.Object{}
		require.NoError(t, yaml.Unmarshal([]byte(line), object))
		objects = append(objects, object)
	}
	return &stage.State{
		View: view.Of(objects...), Options: &stage.Options{}, Now: time.Unix(1e9, 0), LongestException: time.Hour,
		Journal: journalOf(journal.Selection{Names: []string{"web"}}, way, "web"),
	}
}

func journalOf(selection journal.Selection, way string, services ...string) *journal.Journal {
	j := &journal.Journal{Name: selection.Name(), Attempt: 1, Selection: selection, From: "old", To: "new", Forward: way, ClusterDomain: "cluster.local"}
	for _, name := range services {
		j.SetMembers(append(j.Members, journal.Member{Name: name}))
	}
	j.Phase = journal.Moving
	return j
}

func stageNamed(name string) stage.Stage {
	stages, at := stagesAround(name, nil)
	return stages[at]
}

func lines(p *preview) (all []string) {
	for _, change := range distinct(p.changes) {
		all = append(all, change.Step+": "+change.Do)
	}
	return all
}

// afterDeploy is the state in which a move rests once it has made its copies.
func afterDeploy(s *stage.State) *stage.State {
	p := newPreview(s)
	for _, st := range stagesIn(stage.Deploy, nil, false) {
		p.addStage(st)
	}
	p.state.Journal.Steps = []journal.Step{{Name: stage.Deploy, DoneAt: s.Now}}
	return p.state
}

func set(t *testing.T, s *stage.State, kind, namespace, name string, value any, path ...string) {
	object := s.View.Get(workload.Ref{Kind: kind, Name: name}.In(namespace)).DeepCopy()
	require.NoError(t, unstructured.SetNestedField(object.Object, value, path...))
	s.View.Put(object)
}

func TestThePlanListsWhatEachStageWrites(t *testing.T) {
	p := previewMove(stateOf(t, Bridge, application))
	require.NoError(t, p.blocked())
	assert.Equal(t, []string{
		"deploy: create ConfigMap new/settings",
		"deploy: create Service new/web",
		"deploy: create Deployment new/web",
		"deploy: create HorizontalPodAutoscaler new/web",
		"deploy: raise the minimum of HorizontalPodAutoscaler new/web to 10 until the end",
		"deploy: mark the Services as moving",
		"deploy: mark the old Ingresses as moving",
		"overlap: use the exception on namespace new, or grant one for these routes and namespace old",
		"overlap: create Ingress new/web for a.test",
		"switch-ingress: take the routes from Ingress old/web, and delete it",
		"switch-ingress: watch the gates for 0s",
		"switch-ingress: end the exception, if granted here",
		"forward: have the pods in namespace new mirrored into Service old/web",
		"forward: drop the selector of Service old/web; it keeps its addresses",
		"forward: from then on, kubectl port-forward and the API server's service proxy fail on Service old/web: use the new one",
		"observe: watch the gates for 0s",
		"scale-down: scale Deployment old/web to zero, and keep it",
		"scale-down: put back the minimum of HorizontalPodAutoscaler new/web",
	}, lines(p))

	copied := p.state.View.Get(workload.Ref{Kind: "Deployment", Name: "web"}.In("new"))
	sandbox, _, _ := unstructured.NestedBool(copied.Object, "spec", "template", "spec", "sandbox")
	assert.True(t, sandbox, "a field newer than this program is copied")

	assert.Contains(t, p.rights, stage.Right{Verb: "delete", Resource: "ingresses.networking.k8s.io", Namespace: "old"})
	assert.Contains(t, previewRollbacks(p).rights, stage.Right{Verb: "delete", Resource: "configmaps", Namespace: "new"})
}

func TestUndoingEveryStageRestoresTheOldSide(t *testing.T) {
	for _, way := range []string{Alias, Bridge} {
		for _, manifests := range []string{application, application + nginx} {
			s := stateOf(t, way, manifests)
			undone := previewRollback(previewMove(s).state)
			require.NoError(t, undone.blocked())
			for _, ref := range []workload.Ref{{Kind: "Deployment", Name: "web"}, {Kind: workload.KindAutoscaler, Name: "web"}} {
				assert.Equal(t, s.View.Get(ref.In("old")), undone.state.View.Get(ref.In("old")), way)
			}
			assert.Equal(t, s.Service("old", "web").Spec, undone.state.Service("old", "web").Spec, way)
			assert.Equal(t, workload.Routing(s.View, "old", "web")[0].Spec, workload.Routing(undone.state.View, "old", "web")[0].Spec, way)
			assert.Empty(t, workload.Routing(undone.state.View, "new", "web"), way)
		}
	}
}

func TestTheCommitsOfAnExportAreItsStages(t *testing.T) {
	s := stateOf(t, Bridge, application+nginx)
	s.Journal.Exported = true
	var names []string
	for _, commit := range previewMove(s).commits {
		names = append(names, commit.Name)
		require.NoError(t, CheckAwaited("undo-"+commit.Name))
	}
	assert.Equal(t, []string{"deploy", "overlap", "weight-100", "canary-off", "switch-ingress", "canary-end", "mirror", "forward", "scale-down", "release-autoscalers"}, names)
}

func TestAFailedCanaryLosesItsWeightBeforeAnyWait(t *testing.T) {
	p := newPreview(afterDeploy(stateOf(t, Bridge, application+nginx)))
	for _, name := range []string{stage.Overlap, "weight-100"} {
		p.addStage(stageNamed(name))
	}
	for _, st := range slices.Backward(Sequence()) {
		work := st.Plan(p.state, true)
		require.False(t, work.Ready.Settle, st.Name)
		if st.Name == "weight-100" {
			require.Len(t, work.Edits, 1)
			return
		}
		require.False(t, work.Done.Settle, st.Name)
	}
	t.Fatal("no stage takes the weight back")
}

func TestWhichSideChangedDecidesWhetherACopyFollows(t *testing.T) {
	for name, test := range map[string]struct{ old, copied, change, obstacle string }{
		"the source":     {"lax", "strict", "deploy: update ConfigMap new/settings, since ConfigMap old/settings has changed", ""},
		"the copy":       {"strict", "lax", "", "ConfigMap new/settings has been changed since it was copied"},
		"both":           {"lax", "off", "", "ConfigMap new/settings has been changed since it was copied"},
		"both, the same": {"lax", "lax", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := afterDeploy(stateOf(t, Bridge, application))
			set(t, s, "ConfigMap", "old", "settings", test.old, "data", "mode")
			set(t, s, "ConfigMap", "new", "settings", test.copied, "data", "mode")
			p := previewMove(s)
			if test.obstacle != "" {
				require.ErrorContains(t, p.blocked(), test.obstacle)
				return
			}
			require.NoError(t, p.blocked())
			assert.Equal(t, test.change != "", slices.Contains(lines(p), test.change))
			assert.Equal(t, map[string]any{"mode": test.old}, p.state.View.Get(workload.Ref{Kind: "ConfigMap", Name: "settings"}.In("new")).Object["data"])
		})
	}
}

func TestACopyThatAnotherTeamHasComeToUseDoesNotFollow(t *testing.T) {
	s := afterDeploy(stateOf(t, Bridge, application+`
{apiVersion: apps/v1, kind: Deployment, metadata: {name: theirs, namespace: new}, spec: {template: {spec: {containers: [{name: main, envFrom: [{configMapRef: {name: settings}}]}]}}}}`))
	set(t, s, "ConfigMap", "old", "settings", "lax", "data", "mode")
	require.ErrorContains(t, previewMove(s).blocked(), "Deployment new/theirs has come to use it")
}

func TestAnAdoptedWorkloadOfAnotherNameGetsTheOldSidesCapacity(t *testing.T) {
	p := previewMove(stateOf(t, Bridge, application+`
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: new}, spec: {selector: {app: web}, ports: [{port: 80}]}}
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-v2, namespace: new}, spec: {replicas: 1, template: {metadata: {labels: {app: web}}}}}`))
	require.NoError(t, p.blocked())
	assert.Contains(t, lines(p), "deploy: scale Deployment new/web-v2 to 10")
	assert.Contains(t, lines(previewRollback(p.state)), "deploy: scale Deployment new/web-v2 back")
}

func TestADefaultBackendThatWouldChangeItsReachBlocksTheSplit(t *testing.T) {
	shared := strings.Replace(application, "spec: {ingressClassName: edge,", "spec: {defaultBackend: {service: {name: errors, port: {number: 80}}},", 1)
	require.ErrorContains(t, previewMove(stateOf(t, Bridge, shared)).blocked(), "Ingress old/web cannot be split: the default backend would be left without rules")
}

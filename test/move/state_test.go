package move

import (
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/mortal"
)

// runnerManifest is a controller that reads its work and its credentials from its own namespace. Its kind is one that
// the chart's roles list: any other would show in other tests' plans.
const runnerManifest = `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: auth}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: auth}, rules: [
  {apiGroups: [argoproj.io], resources: [appprojects], verbs: [list, watch]}, {apiGroups: [""], resources: [secrets], verbs: [list, watch]},
  {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: auth},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: auth}, subjects: [{kind: ServiceAccount, name: auth}]}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: auth}, spec: {selector: {matchLabels: {app: auth}},
  template: {metadata: {labels: {app: auth}}, spec: {serviceAccountName: auth, containers: [{name: main, image: "example.com/runner:1"}]}}}}
`

// notItsOwn is what a bare --with secrets must leave.
const notItsOwn = `---
{apiVersion: v1, kind: Secret, metadata: {name: strangers, annotations: {meta.helm.sh/release-name: blog}}, stringData: {token: not-the-runners}}
---
{apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.blog.v1, labels: {owner: helm}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token, annotations: {kubernetes.io/service-account.name: auth}}, type: kubernetes.io/service-account-token}
`

const runnerPassword = "correct-horse-battery"

func workOf(name, metadata string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {%s name: %s}, spec: {description: first}, status: {seen: true}}\n", metadata, name)
}

func loginOf(name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {argocd.argoproj.io/secret-type: git}}, stringData: {password: %s}}\n", name, runnerPassword)
}

func sceneWithWork(t *testing.T) *scene {
	s := emptyScene(t, c)
	definition, err := cluster.DecodeObjects("---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: appprojects.argoproj.io}, spec: {group: argoproj.io, " +
		"scope: Namespaced, names: {kind: AppProject, plural: appprojects}, versions: [{name: v1alpha1, served: true, storage: true, " +
		"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}")
	require.NoError(t, err)
	require.NoError(t, s.ApplyObjects(t.Context(), definition...))
	return s
}

// runnerScene returns once the controller's pod holds a Lease.
func runnerScene(t *testing.T, more string) *scene {
	s := sceneWithWork(t)
	s.create(s.from, runnerManifest+notItsOwn+workOf("nightly", "")+loginOf("git-login")+more)
	s.eventuallyRuns(s.from, map[string]int{"auth": 1})
	pod := s.mustKubectl("get", "pods", "-n", s.from, "-o", "jsonpath={.items[0].metadata.name}")
	s.create(s.from, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lock}, spec: {holderIdentity: "+pod+"_0b1e7c52-9d3f}}")
	return s
}

func workNamed(namespace, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": map[string]any{"namespace": namespace, "name": name},
	}}
}

// stateIn returns what the controller would read in a namespace.
func (s *scene) stateIn(reader client.Reader, namespace string) map[string]string {
	work, logins := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProjectList"}}, &corev1.SecretList{}
	require.NoError(s, reader.List(s.Context(), work, client.InNamespace(namespace)))
	require.NoError(s, reader.List(s.Context(), logins, client.InNamespace(namespace), client.HasLabels{"argocd.argoproj.io/secret-type"}))
	state := map[string]string{}
	for _, item := range work.Items {
		state[item.GetName()], _, _ = unstructured.NestedString(item.Object, "spec", "description")
	}
	for _, login := range logins.Items {
		state[login.Name] = string(login.Data["password"])
	}
	return state
}

// handsOver runs a verb, and has the leader write just as it is told to stop. No revision may have pods on both sides.
// It returns the state that the first pod on the other side found.
func (s *scene) handsOver(from, to string, lastWrites, verb func()) (found map[string]string) {
	proxy, err := s.Proxy(s.Access)
	require.NoError(s, err)
	once := sync.OnceFunc(lastWrites)
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Verb == "patch" && r.Resource == "deployments" && r.Namespace == from && !r.DryRun {
			once()
		}
		return cluster.Forward
	})
	s.user = proxy.Access
	defer func() { s.user = s.Access }()
	changes := s.watchChanges(everywhere(s.Clientset.CoreV1().RESTClient(), "pods"))
	verb()
	for _, change := range changes(podsOf("Deployment", "marker", "", "")) {
		if change.GetNamespace() != to {
			continue
		}
		then, pods := pastReader{s.Client, change.GetResourceVersion()}, &corev1.PodList{}
		require.NoError(s, then.List(s.Context(), pods, client.InNamespace(from)))
		require.Empty(s, pods.Items, "two leaders at revision %s", then.revision)
		if found == nil {
			found = s.stateIn(then, to)
		}
	}
	return found
}

func TestALeaderStartsAloneAndOnTheLastState(t *testing.T) {
	t.Parallel()
	for name, service := range map[string]string{"worker": "", "served": serviceOf("auth", "auth", "")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := runnerScene(t, service+workOf("done", ""))
			flags := []string{"--carry=rbac"}
			if service != "" {
				assert.Contains(t, s.blockers("deploy/auth", "downtime")[0].Found, "it holds Lease lock")
				flags = append(flags, "--accept=downtime")
			}
			blocker := s.blockers("deploy/auth", "own-state", flags...)[0]
			assert.Equal(t, []string{"appprojects.argoproj.io", "secrets/git-login"}, blocker.With)
			_, fix, _ := strings.Cut(blocker.Fix, " with ")
			s.expectOf("deploy/auth", 0, "move", slices.Concat(flags, strings.Fields(fix), []string{"--until=deploy"})...)
			s.mustKubectl("delete", "lease", "lock", "-n", s.from)

			found := s.handsOver(s.from, s.to, func() {
				s.patch(workNamed(s.from, "nightly"), `{"spec":{"description":"last"}}`)
				s.create(s.from, workOf("late", ""))
				require.NoError(t, s.Client.Delete(t.Context(), workNamed(s.from, "done")))
			}, func() { s.expectOf("deploy/auth", 0, "move") })
			assert.Equal(t, map[string]string{"nightly": "last", "late": "first", "git-login": runnerPassword}, found)
			assert.Equal(t, "git-login", s.mustKubectl("get", "secrets", "-n", s.to, "-o", "jsonpath={.items[*].metadata.name}"))
			assert.Empty(t, s.mustKubectl("get", "appprojects", "-n", s.to, "-o", "jsonpath={.items[*].status}"))
			s.expectOf("deploy/auth", 0, "status")

			found = s.handsOver(s.to, s.from, func() {
				s.patch(workNamed(s.to, "nightly"), `{"spec":{"description":"newer"}}`)
				s.patch(workNamed(s.to, "late"), `{"metadata":{"finalizers":["example.com/undeploy"]}}`)
				s.create(s.to, loginOf("rotated")+"---\n{apiVersion: v1, kind: Secret, metadata: {name: tenants}}")
			}, func() {
				assert.Contains(t, s.expectOf("deploy/auth", 0, "rollback").stderr, "deleting it would run its finalizer")
			})
			assert.Equal(t, map[string]string{"nightly": "newer", "late": "first", "git-login": runnerPassword, "rotated": runnerPassword}, found)
			assert.Nil(t, get[corev1.Secret](s, s.from, "tenants"))
			s.expectOf("deploy/auth", 0, "cleanup")
			assert.Equal(t, map[string]string{"late": "first", "rotated": runnerPassword}, s.stateIn(s.Client, s.to))
			assert.Empty(t, s.mustKubectl("get", "appprojects", "-n", s.to, "-o", "jsonpath={.items[*].metadata.deletionTimestamp}"))
		})
	}
}

func TestAPurgeDeletesOnlyTheStateThatTakesNothingWithIt(t *testing.T) {
	t.Parallel()
	s := runnerScene(t, workOf("finalized", "finalizers: [example.com/undeploy],")+workOf("parent", "")+workOf("owner", "")+workOf("edited", ""))
	s.create(s.from, workOf("child", s.ownerIn(s.from, "appproject/parent"))+"---\n{apiVersion: v1, kind: ConfigMap, metadata: {"+s.ownerIn(s.from, "appproject/owner")+" name: result}}")
	s.expectOf("deploy/auth", 0, "move", "--carry=rbac", "--with=AppProject,secrets")
	field := func(name, path string) string {
		return s.mustKubectl("get", "appproject", name, "-n", s.to, "-o", "jsonpath={.metadata."+path+"}")
	}
	assert.Equal(t, "git-login", s.mustKubectl("get", "secrets", "-n", s.to, "-o", "jsonpath={.items[*].metadata.name}"))
	assert.Equal(t, field("parent", "uid"), field("child", "ownerReferences[0].uid"))
	assert.Empty(t, field("finalized", "finalizers"))

	require.NoError(t, s.Client.Delete(t.Context(), workNamed(s.to, "nightly")))
	assert.Contains(t, s.expectOf("deploy/auth", 1, "rollback").stderr, "there is no AppProject "+s.to+"/nightly")
	assert.Equal(t, map[string]int{"auth": 1}, s.running(s.to))

	s.patch(workNamed(s.from, "edited"), `{"spec":{"description":"only here"}}`)
	s.expectOf("deploy/auth", 0, "cleanup")
	assert.Len(t, s.stateIn(s.Client, s.from), 7)
	s.expectOf("deploy/auth", 0, "cleanup", "--purge")
	assert.Equal(t, []string{"edited", "finalized", "nightly", "owner"}, slices.Sorted(maps.Keys(s.stateIn(s.Client, s.from))))
	assert.Empty(t, s.mustKubectl("get", "appprojects", "-n", s.from, "-o", "jsonpath={.items[*].metadata.deletionTimestamp}"))
	assert.NotNil(t, get[corev1.Secret](s, s.from, "strangers"))
	assert.Len(t, s.stateIn(s.Client, s.to), 6)
}

func TestNoCopyOfStateRunsItsWorkASecondTime(t *testing.T) {
	t.Parallel()
	const ended = `{"status":{"finishedAt":"2030-01-02T15:00:00Z"}}`
	s := runnerScene(t, workOf("ended", "")+workOf("ending", ""))
	s.patch(workNamed(s.from, "ended"), ended)
	s.create(s.from, strings.Replace(cronJob, "{name: report}", "{"+s.ownerIn(s.from, "appproject/nightly")+" name: report}", 1))
	flags := []string{"--carry=rbac", "--with=appprojects,secrets"}
	assert.Equal(t, "AppProject "+s.from+"/nightly runs CronJob/report.", s.blockers("deploy/auth", "own-state", flags...)[0].Found)
	s.mustKubectl("patch", "cronjob", "report", "-n", s.from, "-p", `{"spec":{"suspend":true}}`)

	s.expectOf("deploy/auth", 0, "move", append(flags, "--until=deploy")...)
	assert.Equal(t, map[string]string{"nightly": "first", "ending": "first", "git-login": runnerPassword}, s.stateIn(s.Client, s.to))
	found := s.handsOver(s.from, s.to, func() { s.patch(workNamed(s.from, "ending"), ended) }, func() { s.expectOf("deploy/auth", 0, "move") })
	assert.Equal(t, map[string]string{"nightly": "first", "git-login": runnerPassword}, found)
	s.expectOf("deploy/auth", 0, "status")

	s.patch(workNamed(s.to, "nightly"), ended)
	assert.Contains(t, s.expectOf("deploy/auth", 1, "rollback").stderr, "would run AppProject "+s.from+"/nightly again")
	require.NoError(t, s.Client.Delete(t.Context(), workNamed(s.from, "nightly")))
	s.expectOf("deploy/auth", 0, "rollback")
}

func TestAPurgeLeavesTheStateOfAControllerThatStays(t *testing.T) {
	t.Parallel()
	s := runnerScene(t, "")
	s.create(s.from, strings.NewReplacer(": auth}", ": other}", ": auth,", ": other,").Replace(runnerManifest))
	whole := s.stateIn(s.Client, s.from)
	s.expectOf("deploy/auth", 0, "move", "--carry=rbac", "--with=appprojects,secrets/git-login")
	assert.Contains(t, s.expectOf("deploy/auth", 0, "cleanup", "--purge").stderr, "Deployment/other reads it too")
	assert.Equal(t, whole, s.stateIn(s.Client, s.from))
	s.mustKubectl("delete", "deployment", "other", "-n", s.from)
	s.expectOf("deploy/auth", 0, "cleanup", "--purge")
	assert.NotContains(t, s.stateIn(s.Client, s.from), "nightly")
}

func TestALeaderKilledAfterEachWriteNeverRunsTwiceOrWithoutItsState(t *testing.T) {
	t.Parallel()
	s := runnerScene(t, "")
	settings := migrate.Settings{Selection: journal.Selection{All: true}, From: s.from, To: s.to}
	settings.Timeout, settings.Carry, settings.With = model.Duration(cluster.Patience), []string{"rbac"}, []string{"appprojects", "secrets"}
	cli, whole := mortal.New(t, c, settings), s.stateIn(s.Client, s.from)
	died := func(write string) {
		old, fresh := s.running(s.from)["auth"], s.running(s.to)["auth"]
		require.Zero(t, min(old, fresh), "two leaders after %s", write)
		if fresh > 0 {
			require.Equal(t, whole, s.stateIn(s.Client, s.to), write)
		}
	}
	cli.DieAfterEachWrite(mortal.Move, journal.Moved, died)
	s.eventuallyRuns(s.to, map[string]int{"auth": 1})
	cli.DieAfterEachWrite(mortal.RollBack, journal.RolledBack, died)
	s.eventuallyRuns(s.from, map[string]int{"auth": 1})
	assert.Equal(t, whole, s.stateIn(s.Client, s.from))
	assert.Empty(t, s.stateIn(s.Client, s.to))
}

func TestStateThatComesAfterTheApprovalPausesTheMove(t *testing.T) {
	t.Parallel()
	s := runnerScene(t, serviceOf("auth", "auth", ""))
	s.expect(0, "move", "--carry=rbac", "--with=appprojects,secret/git-login", "--accept=singleton", "--until=deploy")
	assert.Equal(t, []map[string]int{{"auth": 1}, {"auth": 1}}, []map[string]int{s.running(s.from), s.running(s.to)}, "the user has let two run")
	s.create(s.from, loginOf("second"))
	assert.Contains(t, s.expect(1, "move").String(), "--with secrets/second")
	s.expect(0, "move", "--with=secrets/second")
	assert.Equal(t, s.stateIn(s.Client, s.from), s.stateIn(s.Client, s.to))
}

func TestWithRefusesWhatIsNoStateAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	s := runnerScene(t, "")
	for word, says := range map[string]string{
		"errand": `no kind "errand"`, "secrets/nothing": "Secret " + s.from + "/nothing does not exist", "secrets/": "write KIND or KIND/NAME",
		"clusterroles": "it has no namespace", "deploy": "move with their Services and workloads", "rolebindings": "--carry", "leases": "only Secrets, ConfigMaps and",
	} {
		assert.Contains(t, s.expectOf("deploy/auth", 2, "plan", "--with", word).stderr, says)
	}
	s.create(s.to, strings.Replace(workOf("nightly", ""), "first", "another's", 1))
	refused := s.expectOf("deploy/auth", 1, "plan", "--with=appprojects,secrets/token,secrets/sh.helm.release.v1.blog.v1").stdout
	for _, says := range []string{"it holds a ServiceAccount's token", "it is a record of Helm's", "AppProject " + s.to + "/nightly already exists"} {
		assert.Contains(t, refused, says)
	}
	require.NoError(t, s.Client.Delete(t.Context(), workNamed(s.to, "nightly")))

	asked, dir := []string{"--carry=rbac", "--with=appprojects,secrets"}, t.TempDir()
	shown := s.expectOf("deploy/auth", 0, "plan", append(asked, "-o", "json")...).String() + s.expectOf("deploy/auth", 0, "plan", append(asked, "--export", dir)...).String()
	assert.Contains(t, shown, "First provide Secret "+s.to+"/git-login")
	assert.FileExists(t, filepath.Join(dir, "01-carry", s.to+"_appproject_nightly.yaml"))
	assert.NoFileExists(t, filepath.Join(dir, "01-carry", s.to+"_secret_git-login.yaml"))
	assert.NotContains(t, shown, base64.StdEncoding.EncodeToString([]byte(runnerPassword)))
	assert.NotContains(t, shown, `"data"`)

	s.mustKubectl("apply", "--kustomize", filepath.Join(dir, "01-carry"))
	assert.Contains(t, s.expectOf("deploy/auth", 1, "status", "--wait=carry", "--timeout=1s").stderr, "Secret "+s.to+"/git-login to exist")
	s.create(s.to, loginOf("git-login"))
	folders, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	for _, folder := range folders {
		s.TakeStep(t, folder)
	}
	s.eventuallyRuns(s.to, map[string]int{"auth": 1})
	s.eventuallyRuns(s.from, map[string]int{})
}

func TestWorkersOnTheHostsNetworkOrWithNamedPodsNeverRunTwice(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.create(s.from, strings.Replace(podsOf("DaemonSet", "agent", "", ""), "tolerations:", "hostNetwork: true, tolerations:", 1)+podsOf("StatefulSet", "scheduler", "", ""))
	both := map[string]int{"agent": 1, "scheduler": 1}
	s.eventuallyRuns(s.from, both)
	changes := s.watchChanges(everywhere(s.Clientset.CoreV1().RESTClient(), "pods"))
	s.expectOf("--all", 0, "move")
	s.eventuallyRuns(s.to, both)
	s.expectOf("--all", 0, "rollback")
	s.eventuallyRuns(s.from, both)
	for _, change := range changes(podsOf("Deployment", "marker", "", "")) {
		pods, places := &corev1.PodList{}, 0
		for _, namespace := range []string{s.from, s.to} {
			require.NoError(t, pastReader{s.Client, change.GetResourceVersion()}.List(t.Context(), pods, client.InNamespace(namespace), client.MatchingLabels{"app": change.GetLabels()["app"]}))
			places += min(len(pods.Items), 1)
		}
		require.Less(t, places, 2, "%s runs twice", change.GetLabels()["app"])
	}
}

func TestTheChartsMoverCopiesSecretsAndIsToldWhatElseItLacks(t *testing.T) {
	t.Parallel()
	s := runnerScene(t, "")
	s.bind("handover-mover")
	assert.Contains(t, s.blockers("deploy/auth", "permissions", "--with=appprojects")[0].Found, "appprojects.argoproj.io in "+s.to)
	s.expectOf("deploy/auth", 0, "move", "--with=secrets/git-login", "--accept=own-state,rbac-binding")
	assert.Equal(t, map[string]string{"git-login": runnerPassword}, s.stateIn(s.Client, s.to))
	s.expectOf("deploy/auth", 0, "rollback")
	s.expectOf("deploy/auth", 0, "cleanup")
	assert.Empty(t, s.stateIn(s.Client, s.to))
}

func TestAReleasesStateSurvivesItsUpgradeAndCleanup(t *testing.T) {
	t.Parallel()
	s := sceneWithWork(t)
	chart := s.install(runnerManifest + serviceOf("auth", "auth", "") + strings.Replace(workOf("charted", ""), ", status: {seen: true}", "", 1))
	s.create(s.from, workOf("nightly", "finalizers: [example.com/undeploy],")+loginOf("git-login"))
	whole := s.stateIn(s.Client, s.from)
	s.expectOf("--release shop", 0, "move", "--carry=rbac", "--with=appprojects,secrets")
	s.helm("upgrade", "shop", chart, "-n", s.to)
	s.expectOf("--release shop", 0, "cleanup", "--purge")
	assert.Equal(t, whole, s.stateIn(s.Client, s.to))
	assert.Equal(t, map[string]string{"nightly": "first"}, s.stateIn(s.Client, s.from))
	assert.Empty(t, s.mustKubectl("get", "appprojects", "-n", s.from, "-o", "jsonpath={.items[*].metadata.deletionTimestamp}"))
}

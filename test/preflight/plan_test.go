package preflight_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/view"
	"example.com/handover/test/cluster"
)

// plan is the part of `handover plan -o json` that preflight fills.
type plan struct {
	Findings  []preflight.Finding
	Addresses []preflight.Address
	Blocked   bool
}

func (w *world) handover(user *cluster.Access, verb string, args ...string) cluster.Result {
	return user.Handover(w.Context(), "", append([]string{verb, "auth", "--from", w.from}, args...)...)
}

func (w *world) plan(user *cluster.Access, args ...string) (p plan) {
	w.Helper()
	result := w.handover(user, "plan", append([]string{"--to", w.to, "-o", "json"}, args...)...)
	require.NoError(w, json.Unmarshal([]byte(result.Stdout), &p), result.Stderr)
	require.Equal(w, map[bool]int{true: 1}[p.Blocked], result.ExitCode, result.Stderr)
	return p
}

func (w *world) move(args ...string) cluster.Result {
	return w.handover(w.cluster.Access, "move", append([]string{"--to", w.to, "--yes", "--soak", "0s", "--settle", "0s", "--drain", "0s"}, args...)...)
}

func TestPlanShowsAddressesAndAnHTTPRouteBlocksOnlyAnAlias(t *testing.T) {
	t.Parallel()
	w := newWorldIn(t, secondCluster(t))
	w.apply(httpRoute("$FROM/login", "backendRefs: [{name: auth, port: 80}]") + deployment("replicas: 1", "", ""))
	p := w.runningPods(w.from, 1)[0]

	result := w.handover(w.cluster.Access, "plan", "--to", w.to, "--forward", "alias", "--verbose")
	assert.Equal(t, 1, result.ExitCode)
	assert.Contains(t, result.Stdout, "BLOCKER gateway-route:HTTPRoute/"+w.from+"/login")
	assert.Regexp(t, `ClusterIP +10\.96\.[0-9.]+ +Service `+w.from+`/auth +kept: passes to a Service in `+w.to, result.Stdout)
	assert.Regexp(t, `Pod IP +`+p.Status.PodIP+` +Pod `+w.from+"/"+p.Name+` +lost: ends with the Pod`, result.Stdout)

	// Over a bridge, the route's backend keeps its address and leads to the new pods.
	require.NoError(t, w.move("--forward", "bridge").Err)
	slicesOfOld := w.cluster.Kubectl(t.Context(), "", "get", "endpointslices", "--namespace", w.from,
		"--selector", "kubernetes.io/service-name=auth", "-o", "jsonpath={.items[*].endpoints[*].addresses[*]}")
	assert.Equal(t, w.runningPods(w.to, 1)[0].Status.PodIP, slicesOfOld.Stdout)
	assert.Contains(t, w.handover(w.cluster.Access, "cleanup", "--remove-alias", "--yes").Stderr, "HTTPRoute/login")
}

func TestPlanFinishesForAReaderOfTwoNamespaces(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(ingress("$FROM/auth", ""))
	reader := w.user("reader", anything("get, list"), w.from, w.to)
	result := w.handover(reader, "plan", "--to", w.to, "--verbose")
	assert.Equal(t, 1, result.ExitCode, result.Stderr)
	assert.Contains(t, result.Stdout, w.names.Replace("COULD NOT LOOK (blocks) unseen:network-policy\n"+
		"  found:  Could not list networkpolicies.networking.k8s.io outside $FROM and $TO (forbidden)."))
	assert.Contains(t, result.Stdout, "BLOCKER permissions:move")

	// A move by commits needs no right to write.
	result = w.handover(reader, "plan", "--to", w.to, "--accept", "unseen", "--export", t.TempDir())
	assert.NoError(t, result.Err, result.Stdout)
}

func TestPlanLooksInEachPeerContext(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	there := w.inSecond(t)
	there.apply(namespace("$FROM") + service("$FROM/auth", "ports: [{port: 80}]"))

	both, err := clientcmd.LoadFromFile(c.Kubeconfig)
	require.NoError(t, err)
	east, err := clientcmd.LoadFromFile(there.cluster.Kubeconfig)
	require.NoError(t, err)
	current := east.Contexts[east.CurrentContext]
	both.Clusters["east"], both.AuthInfos["east"] = east.Clusters[current.Cluster], east.AuthInfos[current.AuthInfo]
	both.Contexts["east"] = &clientcmdapi.Context{Cluster: "east", AuthInfo: "east"}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*both, kubeconfig))

	w.requireFindings("blocker east: Context east calls the service (Service $FROM/auth) and has no namespace $TO.\n"+
		"unseen peer-cluster: Could not reach context typo (…",
		w.plan(c.Access, "--kubeconfig", kubeconfig, "--peer-context", "east", "--peer-context", "typo").Findings)
	there.apply(namespace("$TO") + service("$TO/auth", "ports: [{port: 80}]"))
	assert.False(t, w.plan(c.Access, "--kubeconfig", kubeconfig, "--peer-context", "east").Blocked)
}

func TestABlockerIsAcceptedKnowinglyAndJournalled(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.apply(service("$FROM/metrics", authSpec) + deployment("replicas: 1", "", ""))
	w.paste(`kubectl patch deployment auth --namespace $FROM --type merge --patch '{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}'`)
	assert.Equal(t, 1, w.move().ExitCode)
	assert.True(t, apierrors.IsNotFound(c.Client.Get(t.Context(), client.ObjectKey{Namespace: w.to, Name: "auth"}, &corev1.Service{})))
	assert.Equal(t, 2, w.move("--accept", "shared-pod").ExitCode)

	require.NoError(t, w.move("--accept", "shared-pods,singleton", "--until", "deploy").Err)
	j, err := journal.Find(view.New(t.Context(), c.Client), w.from, journal.Selection{Names: []string{"auth"}}, false)
	require.NoError(t, err)
	assert.Equal(t, []string{"shared-pods:Service/" + w.from + "/metrics", "singleton:Deployment/" + w.from + "/auth"}, j.Accepted())
}

func TestTheAliasStaysWhileAConsumerRemains(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	address := w.input(c.Access).Selecting[0].Spec.ClusterIP
	// The workload names itself, and its old ConfigMap outlives it.
	w.apply(configMap("$FROM/settings", "self: 'http://auth:80'") + deployment("replicas: 1", "", "args: ['http://auth/'], envFrom: [{configMapRef: {name: settings}}]") +
		configMap("$OTHER/by-name", "url: 'http://auth.$FROM'") + configMap("$OTHER/by-address", "url: 'http://"+address+"'"))
	require.NoError(t, w.move("--forward", "alias").Err)
	removeAlias := func() cluster.Result { return w.handover(c.Access, "cleanup", "--remove-alias", "--yes") }

	for _, remaining := range [][]string{{"ConfigMap/by-address", "ConfigMap/by-name"}, {"ConfigMap/by-name"}} {
		result := removeAlias()
		assert.Equal(t, 1, result.ExitCode)
		assert.Contains(t, result.Stderr, remaining[0])

		// An alias shows neither its old address nor needs to be told where it went.
		report, _ := w.consumers(c.Access)
		var listed []string
		for _, consumer := range report.Consumers {
			listed = append(listed, consumer.Object)
			assert.Contains(t, consumer.Replacement, "auth."+w.to)
		}
		require.Equal(t, remaining, listed)
		w.apply(configMap("$OTHER/"+strings.TrimPrefix(remaining[0], "ConfigMap/"), "url: 'http://auth.$TO'"))
	}
	w.apply(caller("CronJob", "$FROM/report", "envFrom: [{configMapRef: {name: settings}}]"))
	assert.Contains(t, removeAlias().Stderr, "ConfigMap/settings")
	w.apply(caller("CronJob", "$FROM/report", ""))

	require.NoError(t, removeAlias().Err)
	assert.True(t, apierrors.IsNotFound(c.Client.Get(t.Context(), client.ObjectKey{Namespace: w.from, Name: "auth"}, &corev1.Service{})))
}

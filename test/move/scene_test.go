package move

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/cli"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/view"
	"example.com/handover/policy"
	"example.com/handover/test/cluster"
)

var ways = []string{"alias", "bridge"}

// scene is a Service named auth in a namespace of its own, and a namespace for it to move to.
type scene struct {
	testing.TB
	*cluster.Cluster
	user           *cluster.Access
	from, to, host string
	// address is the old Service's, and original what the old namespace held at first.
	address  string
	original snapshot
}

func emptyScene(tb testing.TB, on *cluster.Cluster) *scene {
	s := &scene{TB: tb, Cluster: on, user: on.Access, from: on.Namespace(tb, "old"), to: on.Namespace(tb, "new")}
	s.host = s.from + ".example.com"
	return s
}

// newScene has one pod and one Ingress.
func newScene(tb testing.TB) *scene {
	s := emptyScene(tb, c)
	return s.start(workloadOf("auth", "example.com/auth:1") + ingressOf("auth", s.host, "/=auth"))
}

// shopScene has everything that a move copies.
func shopScene(tb testing.TB) *scene {
	s := emptyScene(tb, c)
	manifest, err := os.ReadFile("testdata/shop.yaml")
	require.NoError(tb, err)
	return s.start(strings.ReplaceAll(string(manifest), "HOST", s.host))
}

func (s *scene) start(manifest string) *scene {
	s.create(s.from, manifest)
	return s.started()
}

func (s *scene) started() *scene {
	s.address = s.service(s.from, "auth").Spec.ClusterIP
	s.eventuallyReaches(s.nameIn(s.from), s.from)
	s.original = s.snapshot(s.from)
	return s
}

func workloadOf(name, image string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: main, image: %[2]q}]}
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec: {selector: {app: %[1]s}, ports: [{name: http, port: 80, targetPort: 8080}]}
`, name, image)
}

// ingressOf takes routes as path=service.
func ingressOf(name, host string, routes ...string) string {
	manifest := fmt.Appendf(nil, "---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: %s}\n"+
		"spec:\n  ingressClassName: traefik\n  rules:\n    - host: %s\n      http:\n        paths:\n", name, host)
	for _, route := range routes {
		path, service, _ := strings.Cut(route, "=")
		manifest = fmt.Appendf(manifest, "          - {path: %s, pathType: Prefix, backend: {service: {name: %s, port: {number: 80}}}}\n", path, service)
	}
	return string(manifest)
}

func (s *scene) create(namespace, manifest string) {
	s.Helper()
	for document := range strings.SplitSeq(manifest, "---\n") {
		if strings.TrimSpace(document) == "" {
			continue
		}
		object := &unstructured.Unstructured{}
		require.NoError(s, yaml.Unmarshal([]byte(document), object))
		object.SetNamespace(namespace)
		cluster.Eventually(s, "the webhook gives a verdict", func(ctx context.Context) error {
			err := s.Client.Create(ctx, object)
			if apierrors.IsServiceUnavailable(err) {
				return err
			}
			require.NoError(s, err)
			return nil
		})
	}
}

// get returns nil for an object that does not exist.
func get[T any, P interface {
	*T
	client.Object
}](s *scene, namespace, name string) P {
	s.Helper()
	object := P(new(T))
	err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(s, err)
	return object
}

func (s *scene) service(namespace, name string) *corev1.Service {
	return get[corev1.Service](s, namespace, name)
}
func (s *scene) namespace(name string) *corev1.Namespace { return get[corev1.Namespace](s, "", name) }

func (s *scene) deployment(namespace, name string) *appsv1.Deployment {
	return get[appsv1.Deployment](s, namespace, name)
}

func (s *scene) ingress(namespace, name string) *networkingv1.Ingress {
	return get[networkingv1.Ingress](s, namespace, name)
}

func (s *scene) patch(object client.Object, patch string) {
	s.Helper()
	require.NoError(s, s.Client.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// eventuallyNone waits for a namespace to hold nothing of the list's kind.
func (s *scene) eventuallyNone(namespace string, list client.ObjectList) {
	s.Helper()
	cluster.Eventually(s, fmt.Sprintf("the %T of %s is empty", list, namespace), func(ctx context.Context) error {
		if err := s.Client.List(ctx, list, client.InNamespace(namespace)); err != nil || meta.LenList(list) == 0 {
			return err
		}
		return fmt.Errorf("%d remain", meta.LenList(list))
	})
}

func (s *scene) journal() *journal.Journal {
	s.Helper()
	j, err := journal.Find(view.New(s.Context(), s.Client), s.from, journal.Selection{Names: []string{"auth"}}, true)
	require.NoError(s, err)
	return j
}

// moves returns the old namespace's Moves, as the server has them.
func (s *scene) moves() []unstructured.Unstructured {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "policy.example.com/v1alpha1", "kind": "MoveList"}}
	require.NoError(s, s.Client.List(s.Context(), list, client.MatchingLabels{"policy.example.com/move-from": s.from}))
	return list.Items
}

func (s *scene) forgetMoves() {
	for _, move := range s.moves() {
		require.NoError(s, s.Client.Delete(s.Context(), &move))
	}
}

// store edits the Move, as whoever may move in both namespaces can.
func (s *scene) store(j *journal.Journal) {
	s.Helper()
	edited, err := j.Object()
	require.NoError(s, err)
	edited.SetResourceVersion(s.moves()[0].GetResourceVersion())
	require.NoError(s, s.Client.Update(s.Context(), edited))
}

// plant writes a journal as release 0.1.0 did, and as any tenant of the old namespace can.
func (s *scene) plant(fields string) {
	s.Helper()
	require.NoError(s, s.Client.Create(s.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.from, Name: "handover-move-auth", Labels: map[string]string{"policy.example.com/move-journal": "auth"}},
		Data:       map[string]string{"journal.json": fmt.Sprintf(`{"version": 2, "service": "auth", "from": %q, "to": %q, "clusterDomain": "cluster.local", %s}`, s.from, s.to, fields)},
	}))
}

// replant puts such a journal in the place of the Move.
func (s *scene) replant(j *journal.Journal) {
	s.Helper()
	encoded, err := json.Marshal(struct {
		Forward string `json:"forward"`
		journal.Member
		journal.Progress
		journal.State
	}{j.Forward, j.Members[0], j.Progress, j.State})
	require.NoError(s, err)
	s.forgetMoves()
	s.plant(string(encoded[1 : len(encoded)-1]))
}

type result struct {
	code           int
	stdout, stderr string
}

func (r result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.code, r.stderr, r.stdout) }

func (s *scene) run(stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	args = append([]string{"handover", "--kubeconfig", s.user.Kubeconfig}, args...)
	code := cli.Run(s.Context(), args, genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &stdout, ErrOut: &stderr})
	return result{code, stdout.String(), stderr.String()}
}

// args completes a verb for the scene, with no waiting but for facts.
func (s *scene) args(verb, service string, more ...string) []string {
	quick := []string{"--settle=0s", "--dns-ttl=0s", "--drain=0s", "--timeout=3m"}
	return slices.Concat([]string{verb, service, "--from", s.from}, map[string][]string{
		"plan":     append([]string{"--to", s.to, "--soak=0s", "--verbose"}, quick...),
		"move":     append([]string{"--to", s.to, "--soak=0s", "--yes"}, quick...),
		"rollback": append([]string{"--yes"}, quick...),
		"cleanup":  {"--yes"},
	}[verb], more)
}

// expect runs a verb on the Service auth and requires its exit code.
func (s *scene) expect(code int, verb string, more ...string) result {
	s.Helper()
	return s.expectOf("auth", code, verb, more...)
}

// expectOf is expect for a selection.
func (s *scene) expectOf(selection string, code int, verb string, more ...string) result {
	s.Helper()
	got := s.run("", slices.Replace(s.args(verb, "", more...), 1, 2, strings.Fields(selection)...)...)
	require.Equal(s, code, got.code, "%s %s %v: %s", verb, selection, more, got)
	return got
}

func (s *scene) nameIn(namespace string) string { return serviceName("auth", namespace) }

// snapshot maps Kind/name to what its owner wrote.
type snapshot map[string]string

func (s *scene) snapshot(namespace string) snapshot {
	s.Helper()
	taken := snapshot{}
	for kind, version := range map[string]string{"Service": "v1", "Deployment": "apps/v1", "Ingress": "networking.k8s.io/v1"} {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": version, "kind": kind + "List"}}
		require.NoError(s, s.Client.List(s.Context(), list, client.InNamespace(namespace)))
		for _, item := range list.Items {
			annotations := item.GetAnnotations()
			delete(annotations, "deployment.kubernetes.io/revision")
			delete(annotations, corev1.LastAppliedConfigAnnotation)
			text, err := yaml.Marshal([]any{item.Object["spec"], fmt.Sprint(item.GetLabels()), fmt.Sprint(annotations)})
			require.NoError(s, err)
			taken[kind+"/"+item.GetName()] = string(text)
		}
	}
	return taken
}

func (s *scene) assertNoException() {
	s.Helper()
	for _, name := range []string{s.from, s.to} {
		namespace := s.namespace(name)
		assert.NotContains(s, namespace.Labels, policy.LabelException, name)
		assert.Empty(s, namespace.Annotations, name)
	}
}

// assertLeadsToNew checks the end of a move in the cluster alone.
func (s *scene) assertLeadsToNew() {
	s.Helper()
	assert.Equal(s, journal.Moved, s.journal().Phase)
	for _, target := range []string{s.nameIn(s.from), s.address, s.nameIn(s.to)} {
		s.assertReaches(target, s.to)
	}
	assert.Zero(s, *s.deployment(s.from, "auth").Spec.Replicas)
	assert.Nil(s, s.ingress(s.from, "auth"))
	assert.NotNil(s, s.ingress(s.to, "auth"))
}

func (s *scene) assertMoved() {
	s.Helper()
	s.assertLeadsToNew()
	s.assertNoException()
}

// assertRolledBack allows for the Service that looks after callers of the new address, then cleans that up.
func (s *scene) assertRolledBack() {
	s.Helper()
	j := s.journal()
	assert.Equal(s, journal.RolledBack, j.Phase)
	s.assertReaches(s.nameIn(s.from), s.from)
	s.assertReaches(s.address, s.from)
	assert.Nil(s, s.ingress(s.to, "auth"))
	s.assertNoException()
	if member := j.Member("auth"); member.New != nil {
		s.assertReaches(s.nameIn(s.to), s.from)
		s.assertReaches(member.New.ClusterIP, s.from)
		s.expect(0, "cleanup", "--remove-alias")
	}
	assert.Equal(s, s.original, s.snapshot(s.from))
	assert.Empty(s, s.snapshot(s.to))
}

func eachWay(t *testing.T, test func(t *testing.T, way string)) { inWays(t, ways, test) }

// oneWay is for a test to which the other way adds little. The flag -full runs both.
func oneWay(t *testing.T, way string, test func(t *testing.T, way string)) {
	if *full {
		eachWay(t, test)
	} else {
		inWays(t, []string{way}, test)
	}
}

func inWays(t *testing.T, ways []string, test func(t *testing.T, way string)) {
	t.Parallel()
	for _, way := range ways {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			test(t, way)
		})
	}
}

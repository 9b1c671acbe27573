package preflight_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/test/cluster"
)

// world is one test's namespaces. Manifests and expectations call them $FROM, $TO and $OTHER.
// $APP is the label of its pods, and $NEW a namespace that does not exist.
type world struct {
	testing.TB
	cluster         *cluster.Cluster
	from, to, other string
	names           *strings.Replacer
	// journal has what the planner would have chosen to stop first, and named what moves beside the Service.
	journal *journal.Journal
	named   []workload.Ref
}

// newWorld holds a Service and its Deployment that nothing stands in the way of. It has no Pods, which keeps a test cheap.
func newWorld(tb testing.TB) *world { return newWorldIn(tb, c) }

func newWorldIn(tb testing.TB, in *cluster.Cluster) *world {
	w := &world{TB: tb, cluster: in, from: in.Namespace(tb, "from"), to: in.Namespace(tb, "to"), other: in.Namespace(tb, "other")}
	w.names = strings.NewReplacer("$FROM", w.from, "$TO", w.to, "$OTHER", w.other, "$NEW", w.to+"-new", "$APP", "app-"+w.from)
	w.apply(service("$FROM/auth labels: {app: $APP}", authSpec) + deployment("", "", ""))
	return w
}

const authSpec = "selector: {app: $APP}, ports: [{port: 80}]"

// apply refuses a field that the kind's schema does not have.
func (w *world) apply(manifest string) {
	w.Helper()
	objects, err := cluster.DecodeObjects(w.names.Replace(manifest))
	require.NoError(w, err, manifest)
	strict := client.WithFieldValidation(w.cluster.Client, metav1.FieldValidationStrict)
	for _, o := range objects {
		require.NoError(w, strict.Apply(w.Context(), client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("test"), client.ForceOwnership))
	}
}

// input is the move of auth from $FROM to $TO with an alias, as a user sees it.
func (w *world) input(user *cluster.Access) preflight.Input {
	w.Helper()
	service := &corev1.Service{}
	require.NoError(w, w.cluster.Client.Get(w.Context(), client.ObjectKey{Namespace: w.from, Name: "auth"}, service))
	return preflight.Input{
		View: view.New(w.Context(), user.Client, w.from, w.to), From: w.from, To: w.to, Selecting: []*corev1.Service{service}, Forward: preflight.Alias, Now: time.Now(),
		Journal: w.journal, Named: w.named,
	}
}

// paste runs a printed command in a shell.
func (w *world) paste(command string) {
	w.Helper()
	w.cluster.Shell(w, "", w.names.Replace(command))
}

// runningPods waits until the namespace has that many Pods, each with an address.
func (w *world) runningPods(namespace string, count int) []corev1.Pod {
	w.Helper()
	pods := &corev1.PodList{}
	cluster.Eventually(w, "the pods run", func(ctx context.Context) error {
		if err := w.cluster.Client.List(ctx, pods, client.InNamespace(namespace)); err != nil {
			return err
		}
		if len(pods.Items) != count || slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return p.Status.PodIP == "" }) {
			return fmt.Errorf("%d pods, or one without an address", len(pods.Items))
		}
		return nil
	})
	return pods.Items
}

// only keeps the findings of one check, and its word that it could not look.
func only(id string, findings []preflight.Finding) []preflight.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f preflight.Finding) bool { return f.ID != id && f.Key() != "unseen:"+id })
}

// summary is a line for each finding: its severity, its subject and what was found.
func summary(findings []preflight.Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, strings.TrimSpace(string(f.Severity)+" "+f.Subject)+": "+f.Found)
	}
	return strings.Join(lines, "\n")
}

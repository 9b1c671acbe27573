package move

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/mortal"
)

// changesScene is a small application that moves as a whole, and that people change meanwhile.
type changesScene struct{ *scene }

var (
	changesWeb = modelSecret("web") + modelWorkload("Deployment", "web", "", "", "envFrom: [{secretRef: {name: web}}],") + modelService("web", "web", "")
	// changesLeader is a singleton.
	changesLeader = modelWorkload("Deployment", "leader", "strategy: {type: Recreate},", "", "")
)

// newChangesScene replaces HOST in the manifest with the scene's domain.
func newChangesScene(t *testing.T, manifest string) changesScene {
	t.Parallel()
	s := changesScene{modelScene(t)}
	s.deploy(s.from, manifest)
	return s
}

func (s changesScene) deploy(namespace, manifest string) {
	s.Helper()
	s.create(namespace, strings.ReplaceAll(manifest, "HOST", s.host))
	s.awaitRollouts(namespace, manifest)
}

func (s changesScene) awaitRollouts(namespace, manifest string) {
	s.Helper()
	objects, err := cluster.DecodeObjects(manifest)
	require.NoError(s, err)
	for _, object := range objects {
		if object.GetKind() == "Deployment" {
			cluster.Eventually(s, object.GetName()+" has rolled out", func(context.Context) error {
				return modelRolledOut(s.modelRead(object.GroupVersionKind(), namespace, object.GetName()))
			})
		}
	}
}

func (s changesScene) try(verb string, more ...string) result {
	return s.run("", s.args(verb, "--all", append(more, "--timeout=40s")...)...)
}

func (s changesScene) must(verb string, more ...string) result {
	s.Helper()
	return s.expectOf("--all", 0, verb, append(more, "--timeout=40s")...)
}

func (s changesScene) refuses(verb string, more ...string) {
	s.Helper()
	got := s.expectOf("--all", 1, verb, append(more, "--timeout=40s")...)
	assert.NotContains(s, got.stderr, "gave up after", "a verb that cannot finish refuses at once")
}

// runPrinted runs the command that status prints for a verb, and reports whether there is one.
func (s changesScene) runPrinted(verb string) bool {
	s.Helper()
	for _, command := range s.modelStatusOf("--all").Next {
		if words := strings.Fields(command); words[1] == verb {
			s.must(verb, words[3:]...)
			return true
		}
	}
	return false
}

func (s changesScene) remove(object client.Object) {
	s.Helper()
	require.NoError(s, s.Client.Delete(s.Context(), object, client.PropagationPolicy("Background")))
}

func (s changesScene) secret(namespace string) *corev1.Secret {
	return get[corev1.Secret](s.scene, namespace, "web")
}

func (s changesScene) cronJob(namespace string) *batchv1.CronJob {
	return get[batchv1.CronJob](s.scene, namespace, "report")
}

func (s changesScene) isScheduled(namespace string) bool {
	job := s.cronJob(namespace)
	return job != nil && !*job.Spec.Suspend
}

func (s changesScene) runs(namespace, name string) bool {
	deployment := s.deployment(namespace, name)
	return deployment != nil && *deployment.Spec.Replicas > 0
}

// failPods reports a workload's pods as not ready, and changes no object of the move.
func (s changesScene) failPods(namespace, app string) {
	s.Helper()
	var pods corev1.PodList
	require.NoError(s, s.Client.List(s.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{"app": app}))
	for _, pod := range pods.Items {
		failed := pod.DeepCopy()
		failed.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
		require.NoError(s, s.Client.Status().Patch(s.Context(), failed, client.MergeFrom(&pod)))
	}
	cluster.Eventually(s, app+" has no ready pod", func(context.Context) error {
		if s.deployment(namespace, app).Status.ReadyReplicas > 0 {
			return errors.New("it has")
		}
		return nil
	})
}

// dieWhen lets a verb make one write at a time, until its journal is as wanted.
func (s changesScene) dieWhen(verb mortal.Verb, wanted func(*journal.Journal) bool) {
	settings := migrate.Settings{Selection: journal.Selection{All: true}, From: s.from, To: s.to}
	settings.Timeout, settings.Weights = model.Duration(cluster.Patience), []int{100}
	dying := mortal.New(s, c, settings)
	for dying.DieAfter(2, verb); !wanted(dying.Journal()); {
		require.NotEmpty(s, dying.DieAfter(2, verb))
	}
}

func hasNotedCopies(j *journal.Journal) bool { return len(j.Copies) > 0 }

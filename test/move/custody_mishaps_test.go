package move

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/mortal"
)

// mishap is what someone does to one side of a move. Without a move, each but the last destroys the store's data.
type mishap struct {
	name string
	// kubectl is its command, in which NS stands for the namespace. It is empty for Helm's.
	kubectl string
}

var mishaps = []mishap{
	{"namespace deleted", "delete namespace NS"},
	{"scaled to zero", "scale statefulset db --replicas=0 --namespace NS"},
	{"StatefulSet deleted", "delete statefulset db --namespace NS"},
	{"release uninstalled", ""},
	{"scaled up", "scale statefulset db --replicas=4 --namespace NS"},
}

func (s *custodyScene) suffer(m mishap, namespace string) {
	s.Helper()
	s.allowMeddling()
	if m.kubectl != "" {
		require.NoError(s, s.Kubectl(s.Context(), "", strings.Fields(strings.ReplaceAll(m.kubectl, "NS", namespace))...).Err)
	} else {
		// In the middle of a move either command may fail halfway, which is no less of a danger.
		if namespace == s.to {
			s.Log("helm install:", s.Helm(s.Context(), "", "upgrade", "--install", "shop", s.chart, "--namespace", namespace).Err)
		}
		listed := strings.Contains(s.Helm(s.Context(), "", "get", "manifest", "shop", "--namespace", namespace).Stdout, "StatefulSet")
		s.Log("helm uninstall:", s.Helm(s.Context(), "", "uninstall", "shop", "--namespace", namespace).Err)
		require.Equal(s, listed, get[appsv1.StatefulSet](s.scene, namespace, "db") == nil, "it goes only on the side that has the release")
	}
	s.awaitControllers()
	s.writeFiles()
}

// awaitControllers waits until each pod that should end has, and each workload is whole or waits for a volume.
func (s *custodyScene) awaitControllers() {
	s.Helper()
	cluster.Eventually(s, "the controllers have caught up", func(context.Context) error {
		return errors.Join(s.caughtUp(s.from), s.caughtUp(s.to))
	})
}

func (s *custodyScene) caughtUp(namespace string) error {
	holders := s.holders()
	for name, kind := range map[string]string{"auth": "Deployment", "files": "Deployment", "db": "StatefulSet"} {
		var pods corev1.PodList
		require.NoError(s, s.Client.List(s.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{"app": name}))
		workload := s.modelRead(appsv1.SchemeGroupVersion.WithKind(kind), namespace, name)
		if slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return workload == nil || pod.DeletionTimestamp != nil }) {
			return fmt.Errorf("a pod of %s/%s has yet to end", namespace, name)
		}
		waits := slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
			return slices.ContainsFunc(claimsOfPod(&pod.Spec), func(claim string) bool {
				holder, known := holders[claim]
				return known && holder != namespace
			})
		})
		if err := modelRolledOut(workload); err != nil && !waits {
			return fmt.Errorf("%s/%s: %w", namespace, name, err)
		}
	}
	return nil
}

// The control: with no move to hold them, the volumes do go.
func TestEachMishapDestroysDataThatNoMoveHolds(t *testing.T) {
	t.Parallel()
	for _, m := range mishaps[:len(mishaps)-1] {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			s := newCustodyScene(t, m.kubectl == "")
			folder, err := s.Folder(t.Context(), s.from, "data-db-0")
			require.NoError(t, err)
			s.suffer(m, s.from)
			s.awaitWiped(folder)
		})
	}
}

// restingPoints are the points before cleanup at which a move may rest.
var restingPoints = []struct {
	name  string
	reach func(*custodyScene)
}{
	{"after deploy", func(s *custodyScene) { require.Empty(s, s.DieAfter(0, mortal.MoveUntil("deploy"))) }},
	{"mid-swap", func(s *custodyScene) {
		require.NotEmpty(s, s.DieAt(func(r cluster.Request) bool {
			return r.Resource == "statefulsets" && r.Namespace == s.to && s.holders()["data-db-1"] != s.from
		}, mortal.Move))
		s.awaitControllers()
		require.Equal(s, []int{1, 1}, []int{s.running(s.from)["db"], s.running(s.to)["db"]})
	}},
	{"after swap", func(s *custodyScene) { require.Empty(s, s.DieAfter(0, mortal.MoveUntil("swap"))) }},
	{"after the move", func(s *custodyScene) { require.Empty(s, s.DieAfter(0, mortal.Move)) }},
	{"after a rollback", func(s *custodyScene) {
		require.Empty(s, s.DieAfter(0, mortal.MoveUntil("swap")))
		require.Empty(s, s.DieAfter(0, mortal.RollBack))
	}},
}

// Without -full, each side has each mishap once, and one at each step. -first-seed chooses which, and which way is taken.
func TestDataSurvivesEachMishapAtEachStep(t *testing.T) {
	t.Parallel()
	for i, step := range restingPoints {
		for j, m := range mishaps {
			for side, name := range []string{"old", "new"} {
				turn := i + j + int(*firstSeed%10)
				if !*full && (turn+2*side)%len(mishaps) != 1 {
					continue
				}
				t.Run(step.name+"/"+name+" "+m.name, func(t *testing.T) {
					t.Parallel()
					s := newCustodyScene(t, m.kubectl == "")
					step.reach(s)
					harmed := []string{s.from, s.to}[side]
					s.suffer(m, harmed)
					s.awaitDeletions()
					s.requireFiles("after the mishap")
					s.followStatus(harmed, (turn+side)%2 == 0)
					assert.Empty(t, s.faults())
				})
			}
		}
	}
}

// followStatus runs what status offers, up to the cleanup. Of two ways it takes the rollback if it is to go back.
func (s *custodyScene) followStatus(harmed string, goBack bool) {
	const mostCommands = 5
	for followed := range mostCommands {
		status := s.modelStatusOf(s.selection)
		s.Logf("status: %+v", status)
		next := slices.DeleteFunc(status.Next, func(command string) bool { return strings.Contains(command, "--remove-alias") })
		if len(next) == 0 {
			s.requireAnEnd(status, harmed, followed > 0)
			return
		}
		command := next[max(0, slices.IndexFunc(next, func(command string) bool { return strings.Contains(command, " rollback ") == goBack }))]
		s.Log("following", command)
		words := strings.Fields(strings.Replace(command, " "+s.selection, "", 1))
		if words[1] == "cleanup" {
			s.allowLeftovers()
		}
		got := s.run("", slices.Replace(s.args(words[1], "", append(words[2:], "--timeout=40s")...), 1, 2, strings.Fields(s.selection)...)...)
		// A gate may find the harm, and that too leaves one side serving.
		require.True(s, got.code == 0 || harmed == s.to && strings.Contains(got.stderr, "The move was rolled back."), "status printed %s: %s", command, got)
		s.awaitControllers()
	}
	require.Fail(s, "the commands that status prints reach no end")
}

// requireAnEnd allows for pods that the mishap itself has stopped, and for no way on if status says that something is wrong.
func (s *custodyScene) requireAnEnd(status modelStatus, harmed string, followed bool) {
	holder := s.holder()
	if !followed && status.code == 1 {
		s.Log("status offers no way on; the volumes are in", s.holders())
		require.NotEmpty(s, status.Drift)
		return
	}
	require.NotEmpty(s, holder, "the volumes are in %v", s.holders())
	require.Equal(s, map[string]string{"moved": s.to, "rolled-back": s.from}[status.Phase], holder)
	if running := s.running(s.otherThan(holder)); len(status.Refused) == 0 {
		assert.Empty(s, running)
		s.assertAsAtFirst()
		s.assertRetentionIsBack(holder, "db")
	}
	// What the mishap has stopped may stay so, unless a cleanup has ended the way back.
	if holder != harmed || s.ended < math.MaxInt {
		require.GreaterOrEqual(s, s.running(holder)["db"], 2)
		s.eventuallyReaches(serviceName("db", holder), holder)
		s.eventuallyReaches(serviceName("files", holder), holder)
	}
	s.Logf("ended %s with %v", status.Phase, s.running(holder))
}

package move

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// outside stands for the callers of the Ingress.
const outside = "the Ingress"

func TestABridgeLeavesNoGapAtAnyRevision(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	old := []string{outside, s.nameIn(s.from), s.address}
	assert.Empty(t, s.unansweredDuring(old, func() { s.expect(0, "move", "--forward", "bridge") }), "move")
	s.assertMoved()

	all := slices.Concat(old, []string{s.nameIn(s.to), s.service(s.to, "auth").Spec.ClusterIP})
	assert.Empty(t, s.unansweredDuring(all, func() {
		s.expect(0, "rollback")
		s.eventuallyNone(s.to, &corev1.PodList{})
	}), "rollback")
	s.assertRolledBack()
}

func TestAnAliasLeavesAGapOnlyAtTheOldAddress(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	gaps := s.unansweredDuring([]string{outside, s.nameIn(s.from), s.address}, func() { s.expect(0, "move", "--forward", "alias") })
	assert.Equal(t, []string{s.address}, slices.Collect(maps.Keys(gaps)))
	s.assertMoved()
}

func TestTheRecipeBreaksTheOldAddressAndTheIngress(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.create(s.to, workloadOf("auth", "example.com/auth:1"))
	s.eventuallyReaches(s.nameIn(s.to), s.to)
	gaps := s.unansweredDuring([]string{outside, s.nameIn(s.from), s.address}, func() {
		s.patch(s.service(s.from, "auth"), `{"spec":{"type":"ExternalName","externalName":"`+s.nameIn(s.to)+`"}}`)
	})
	assert.ElementsMatch(t, []string{outside, s.address}, slices.Collect(maps.Keys(gaps)))
}

// The control: each of these gaps is over before act returns, and opens by a write to one kind of object.
func TestAPassingGapIsSeen(t *testing.T) {
	t.Parallel()
	for name, act := range map[string]func(*scene){
		"a slice that outlives its pod": func(s *scene) {
			require.NoError(s, s.Client.DeleteAllOf(s.Context(), &corev1.Pod{}, client.InNamespace(s.from), client.GracePeriodSeconds(0)))
		},
		"no slice": func(s *scene) {
			require.NoError(s, s.Client.DeleteAllOf(s.Context(), &discoveryv1.EndpointSlice{}, client.InNamespace(s.from)))
		},
		"no Ingress": func(s *scene) {
			require.NoError(s, s.Client.Delete(s.Context(), s.ingress(s.from, "auth")))
			s.create(s.from, ingressOf("auth", s.host, "/=auth"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			assert.Contains(t, s.unansweredDuring([]string{outside}, func() {
				act(s)
				s.eventuallyReaches(s.address, s.from)
			}), outside)
		})
	}
}

// unansweredDuring returns, for each target, the revisions at which a request to it would have failed. It sees
// the state after each write, a controller's too, but not a proxy or a DNS cache that lags behind.
func (s *scene) unansweredDuring(targets []string, act func()) map[string][]string {
	s.Helper()
	gaps := map[string][]string{}
	for _, revision := range s.revisionsDuring(act) {
		then := s.routingBy(pastReader{s.Client, revision})
		for _, target := range targets {
			var answered bool
			var err error
			if target == outside {
				answered, err = then.answersOutside(s.Context())
			} else {
				answered, err = then.answers(s.Context(), target)
			}
			require.NoError(s, err)
			if !answered {
				gaps[target] = append(gaps[target], revision)
			}
		}
	}
	return gaps
}

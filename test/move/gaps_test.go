package move

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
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
	assert.Empty(t, s.unansweredDuring(all, func() { s.expect(0, "rollback") }), "rollback")
	s.assertRolledBack()
}

// This and the next are also the controls: they show that a gap is seen, however short.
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

// revisionsDuring returns each revision at which an object that routes changed, and the one at which act had ended.
func (s *scene) revisionsDuring(act func()) (revisions []string) {
	s.Helper()
	ctx, stop := context.WithCancel(s.Context())
	defer stop()
	var mu sync.Mutex
	var watching sync.WaitGroup
	start := s.revision()
	for resource, group := range map[string]cache.Getter{
		"pods": s.Clientset.CoreV1().RESTClient(), "services": s.Clientset.CoreV1().RESTClient(),
		"endpointslices": s.Clientset.DiscoveryV1().RESTClient(), "ingresses": s.Clientset.NetworkingV1().RESTClient(),
	} {
		for _, namespace := range []string{s.from, s.to} {
			watch, err := watchtools.NewRetryWatcherWithContext(ctx, start, cache.NewListWatchFromClient(group, resource, namespace, fields.Everything()))
			require.NoError(s, err)
			watching.Go(func() {
				for event := range watch.ResultChan() {
					object, ok := event.Object.(client.Object)
					if !ok {
						assert.Error(s, ctx.Err(), "the watch of %s failed: %v", resource, event.Object)
						return
					}
					mu.Lock()
					revisions = append(revisions, object.GetResourceVersion())
					mu.Unlock()
				}
			})
		}
	}
	act()
	end := s.revision()
	stop()
	watching.Wait()
	return append(revisions, end)
}

// revision is the cluster's latest. One etcd holds every kind, so it is good for them all.
func (s *scene) revision() string {
	s.Helper()
	var list corev1.ServiceList
	require.NoError(s, s.Client.List(s.Context(), &list, client.InNamespace(s.from), client.Limit(1)))
	return list.ResourceVersion
}

// pastReader lists objects as they were at a revision, which the API server keeps for five minutes.
type pastReader struct {
	client.Reader
	revision string
}

func (p pastReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	exact := &metav1.ListOptions{ResourceVersion: p.revision, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
	return p.Reader.List(ctx, list, append(options, &client.ListOptions{Raw: exact})...)
}

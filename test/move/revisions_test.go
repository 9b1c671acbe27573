package move

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// history is how long the API server keeps a revision, at least.
const history = 5 * time.Minute

// revisionsDuring returns each revision at which one of the scene's objects that route changed.
func (s *scene) revisionsDuring(act func()) []string {
	s.Helper()
	ctx, stop := context.WithTimeout(s.Context(), history)
	defer stop()
	start, marker := s.revision(), s.Namespace(s, "marker")
	sources := []cache.WatcherWithContext{
		everywhere(s.Clientset.CoreV1().RESTClient(), "pods"),
		everywhere(s.Clientset.CoreV1().RESTClient(), "services"),
		everywhere(s.Clientset.DiscoveryV1().RESTClient(), "endpointslices"),
		everywhere(s.Clientset.NetworkingV1().RESTClient(), "ingresses"),
	}
	revisions, failures := make([][]string, len(sources)), make([]error, len(sources))
	var watching sync.WaitGroup
	for i, source := range sources {
		watching.Go(func() { revisions[i], failures[i] = s.revisionsUntil(ctx, source, start, marker) })
	}
	act()
	// A watch keeps the order of writes, so one that has seen these has missed nothing of act.
	s.create(marker, workloadOf("marker", "example.com/marker:1")+ingressOf("marker", marker+".example.com", "/=marker"))
	watching.Wait()
	for _, failure := range failures {
		require.NoError(s, failure)
	}
	return slices.Concat(revisions...)
}

func everywhere(group cache.Getter, resource string) *cache.ListWatch {
	return cache.NewListWatchFromClient(group, resource, metav1.NamespaceAll, fields.Everything())
}

// revisionsUntil watches from start up to the first object of the namespace marker.
func (s *scene) revisionsUntil(ctx context.Context, source cache.WatcherWithContext, start, marker string) (revisions []string, err error) {
	watch, err := watchtools.NewRetryWatcherWithContext(ctx, start, source)
	if err != nil {
		return nil, err
	}
	defer watch.Stop()
	for event := range watch.ResultChan() {
		object, ok := event.Object.(client.Object)
		if !ok {
			return nil, fmt.Errorf("a watch failed: %v", event.Object)
		}
		switch object.GetNamespace() {
		case marker:
			return revisions, nil
		case s.from, s.to:
			revisions = append(revisions, object.GetResourceVersion())
		}
	}
	return nil, fmt.Errorf("a watch ended before the marker: %w", ctx.Err())
}

// revision is the cluster's latest. One etcd holds every kind, so it is good for them all.
func (s *scene) revision() string {
	s.Helper()
	var list corev1.ServiceList
	require.NoError(s, s.Client.List(s.Context(), &list, client.InNamespace(s.from), client.Limit(1)))
	return list.ResourceVersion
}

// pastReader lists objects as they were at a revision.
type pastReader struct {
	client.Reader
	revision string
}

func (p pastReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	exact := &metav1.ListOptions{ResourceVersion: p.revision, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
	return p.Reader.List(ctx, list, append(options, &client.ListOptions{Raw: exact})...)
}

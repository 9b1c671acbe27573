package move

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/test/cluster"
)

// revisionsDuring returns each revision at which one of the scene's objects that route changed.
func (s *scene) revisionsDuring(act func()) (revisions []string) {
	s.Helper()
	core := s.Clientset.CoreV1().RESTClient()
	changes := s.watchChanges(everywhere(core, "pods"), everywhere(core, "services"),
		everywhere(s.Clientset.DiscoveryV1().RESTClient(), "endpointslices"), everywhere(s.Clientset.NetworkingV1().RESTClient(), "ingresses"))
	act()
	for _, change := range changes(workloadOf("marker", "example.com/marker:1") + ingressOf("marker", "marker-"+s.revision()+"."+s.host, "/=marker")) {
		revisions = append(revisions, change.GetResourceVersion())
	}
	return revisions
}

// written is an object as one write left it.
type written struct {
	client.Object
	deleted bool
}

func revisionOf(text string) int {
	revision, _ := strconv.Atoi(text)
	return revision
}

// watchChanges returns a function that ends the watches, and returns the writes to the scene's objects in order.
// That takes a manifest which makes an object of each kind: a watch that has seen its marker has missed nothing before.
func (s *scene) watchChanges(sources ...cache.WatcherWithContext) func(markers string) []written {
	ctx, stop := context.WithCancel(s.Context())
	s.Cleanup(stop)
	start, marker := s.revision(), s.Namespace(s, "marker")
	changes, failures := make([][]written, len(sources)), make([]error, len(sources))
	var watching sync.WaitGroup
	for i, source := range sources {
		watching.Go(func() { changes[i], failures[i] = s.changesUntil(ctx, source, start, marker) })
	}
	return func(markers string) []written {
		s.Helper()
		s.create(marker, markers)
		defer time.AfterFunc(cluster.Patience, stop).Stop()
		watching.Wait()
		require.NoError(s, errors.Join(failures...))
		return slices.SortedFunc(slices.Values(slices.Concat(changes...)), func(a, b written) int {
			return revisionOf(a.GetResourceVersion()) - revisionOf(b.GetResourceVersion())
		})
	}
}

func everywhere(group cache.Getter, resource string) *cache.ListWatch {
	return cache.NewListWatchFromClient(group, resource, metav1.NamespaceAll, fields.Everything())
}

// changesUntil watches from start up to the first object of the namespace marker. A volume counts as its claim's.
func (s *scene) changesUntil(ctx context.Context, source cache.WatcherWithContext, start, marker string) (changes []written, err error) {
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, start, source)
	if err != nil {
		return nil, err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		object, ok := event.Object.(client.Object)
		if !ok {
			return nil, fmt.Errorf("a watch failed: %v", event.Object)
		}
		namespace := object.GetNamespace()
		if volume, ok := object.(*corev1.PersistentVolume); ok && volume.Spec.ClaimRef != nil {
			namespace = volume.Spec.ClaimRef.Namespace
		}
		switch namespace {
		case marker:
			return changes, nil
		case s.from, s.to, "":
			changes = append(changes, written{object, event.Type == watch.Deleted})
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

// Package kubelet stands in for the scheduler and the kubelet by writing status only. It binds each Pod to
// one Node, gives it an address that is only data, reports it ready, and finishes its deletion.
// A Pod waits for its claims. Its status is written once, so a test may change that afterwards.
// Given a Runtime, it reports what that runs.
package kubelet

import (
	"context"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	NodeName = "local"
	workers  = 4
)

type kubelet struct {
	client    kubernetes.Interface
	runtime   Runtime
	pods      cache.Store
	queue     workqueue.TypedRateLimitingInterface[string]
	addresses atomic.Uint32
}

// Start registers the Node and looks after Pods until stop is called.
func Start(ctx context.Context, client kubernetes.Interface) (stop func(), err error) {
	return StartWith(ctx, client, "", nil)
}

// StartWith is Start for a Node that has an address and runs Pods.
func StartWith(ctx context.Context, client kubernetes.Interface, address string, runtime Runtime) (stop func(), err error) {
	if _, err := client.CoreV1().Nodes().Create(ctx, node(address), metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	k := &kubelet{client: client, runtime: runtime, queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	k.pods = k.watch(ctx, "pods", &corev1.Pod{}, k.enqueue, func(pod any) { k.kill(ctx, pod) })
	k.watch(ctx, "persistentvolumeclaims", &corev1.PersistentVolumeClaim{}, k.retryWaiting, nil)
	k.watch(ctx, "persistentvolumes", &corev1.PersistentVolume{}, k.retryWaiting, nil)

	var running sync.WaitGroup
	for range workers {
		running.Go(func() { k.work(ctx) })
	}
	return func() {
		cancel()
		k.queue.ShutDown()
		running.Wait()
	}, nil
}

func (k *kubelet) watch(ctx context.Context, resource string, kind apiruntime.Object, changed, deleted func(any)) cache.Store {
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(k.client.CoreV1().RESTClient(), resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    kind,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: deleted},
	})
	go informer.RunWithContext(ctx)
	return store
}

func (k *kubelet) enqueue(pod any) {
	if key, err := cache.MetaNamespaceKeyFunc(pod); err == nil {
		k.queue.Add(key)
	}
}

func (k *kubelet) work(ctx context.Context) {
	for {
		key, shutDown := k.queue.Get()
		if shutDown {
			return
		}
		if err := k.advance(ctx, key); err != nil && !apierrors.IsNotFound(err) {
			k.queue.AddRateLimited(key)
		} else {
			k.queue.Forget(key)
		}
		k.queue.Done(key)
	}
}

// advance takes a Pod one step further. The write brings it back to the queue.
func (k *kubelet) advance(ctx context.Context, key string) error {
	stored, _, err := k.pods.GetByKey(key)
	pod, ok := stored.(*corev1.Pod)
	if !ok {
		return err
	}
	if pod.DeletionTimestamp == nil && pod.Status.PodIP == "" {
		if mountable, err := k.hasVolumes(ctx, pod); !mountable {
			return err
		}
	}
	pods := k.client.CoreV1().Pods(pod.Namespace)
	switch {
	case pod.DeletionTimestamp != nil:
		if ended, err := k.ended(ctx, key, pod); !ended {
			return err
		}
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	case pod.Spec.NodeName == "":
		return pods.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: NodeName},
		}, metav1.CreateOptions{})
	case k.runs(pod):
		return k.run(ctx, key, pod)
	case pod.Status.PodIP == "":
		pod = pod.DeepCopy()
		setStarted(pod, k.nextAddress(), true, metav1.Now())
		_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
	return err
}

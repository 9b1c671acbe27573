// Package mirror is the controller for bridges. It copies the new Service's EndpointSlices to the old one,
// so that no user needs the right to write EndpointSlices, which would let them reach any pod.
//
// Every replica runs it, so that the loss of one delays nothing. They cannot undo each other's work: each
// update and deletion holds only if the object is still as it was read.
package mirror

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"example.com/handover/internal/shared/bridge"
	"example.com/handover/internal/shared/kube"
)

const (
	workers                  = 8
	firstRetry, slowestRetry = 20 * time.Millisecond, 5 * time.Second
)

// Run keeps every bridge true until the context ends, and tells lag how it fares. It lists the bridges in namespace.
func Run(ctx context.Context, config *rest.Config, namespace string, log logr.Logger, lag *Lag) error {
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = rest.NoWarnings{} // Each use of v1 Endpoints would log that they are deprecated.
	mgr, err := manager.New(config, manager.Options{
		Scheme: kube.Scheme(), Logger: log, Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultLabelSelector: labels.SelectorFromSet(labels.Set{bridge.LabelWatch: "true"}),
			DefaultTransform:     cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&endpoints{}: {Label: labels.SelectorFromSet(labels.Set{labelEndpointsManagedBy: bridge.ManagedBy})},
			},
		},
	})
	if err != nil {
		return err
	}
	events := router{mgr.GetCache()}
	err = newController(mgr, "bridge", workers).
		Watches(&corev1.Service{}, handler.EnqueueRequestsFromMapFunc(events.ofService)).
		Watches(&discoveryv1.EndpointSlice{}, handler.EnqueueRequestsFromMapFunc(events.ofSlice)).
		Watches(&endpoints{}, &handler.EnqueueRequestForObject{}).
		Complete(&reconciler{cached: mgr.GetCache(), live: mgr.GetAPIReader(), writer: mgr.GetClient(), lag: lag})
	if err != nil {
		return err
	}
	theRoster := []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: rosterName}}}
	err = newController(mgr, "roster", 1).
		Watches(&corev1.Service{}, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return theRoster })).
		// The last bridge may have ended while no replica ran.
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			queue.Add(theRoster[0])
			return nil
		})).
		Complete(&roster{cached: mgr.GetCache(), live: mgr.GetAPIReader(), writer: mgr.GetClient()})
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newController(mgr manager.Manager, name string, workers int) *builder.Builder {
	return builder.ControllerManagedBy(mgr).Named(name).WithOptions(controller.Options{
		MaxConcurrentReconciles: workers, SkipNameValidation: new(true),
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, slowestRetry),
	})
}

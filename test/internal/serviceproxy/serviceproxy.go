// Package serviceproxy stands in for kube-proxy with plain TCP listeners, and so needs no kernel rules.
// It keeps what a move depends on: the choice of endpoints, changes that apply in batches, and connections
// that outlive their route. It knows no node ports, session affinity, topology or traffic policy.
package serviceproxy

import (
	"context"
	"log"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// minSyncPeriod is kube-proxy's default.
const minSyncPeriod = time.Second

// Start listens on each Service's address until stop is called. Those addresses must be local.
func Start(ctx context.Context, client kubernetes.Interface) (stop func(), err error) {
	factory := informers.NewSharedInformerFactory(client, 0)
	services, endpointSlices := factory.Core().V1().Services(), factory.Discovery().V1().EndpointSlices()
	changed := make(chan struct{}, 1)
	notify := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	handler := cache.ResourceEventHandlerFuncs{AddFunc: notify, UpdateFunc: func(_, now any) { notify(now) }, DeleteFunc: notify}
	for _, informer := range []cache.SharedIndexInformer{services.Informer(), endpointSlices.Informer()} {
		if _, err := informer.AddEventHandler(handler); err != nil {
			return nil, err
		}
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	factory.Start(ctx.Done())
	open := listeners{}
	var syncing sync.WaitGroup
	syncing.Go(func() {
		inBatches(ctx, changed, func() {
			// A lister fails only on a selector.
			allServices, _ := services.Lister().List(labels.Everything())
			allSlices, _ := endpointSlices.Lister().List(labels.Everything())
			if err := open.apply(routesOf(allServices, allSlices)); err != nil {
				log.Print("service proxy: ", err)
			}
		})
	})
	return func() {
		cancel()
		syncing.Wait()
		factory.Shutdown()
		_ = open.apply(nil)
	}, nil
}

// inBatches applies a change at once, and those that follow within minSyncPeriod together at its end.
func inBatches(ctx context.Context, changed <-chan struct{}, apply func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
			apply()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(minSyncPeriod):
		}
	}
}

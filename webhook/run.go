package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	clientrecord "k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/admission/fair"
	"example.com/handover/internal/admission/informer"
	"example.com/handover/internal/admission/mirror"
	"example.com/handover/internal/admission/record"
	"example.com/handover/internal/admission/reservation"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/policy"
)

// replica is one running webhook.
type replica struct {
	Options
	config  *rest.Config
	api     kubernetes.Interface
	engine  *policy.Engine
	cache   *informer.Cache
	routes  *reservation.Book
	aliases *reservation.Book
	records *record.Recorder
	events  clientrecord.EventRecorder
	metrics *metrics
	limiter *fair.Limiter
	now     func() time.Time

	bridgeLag mirror.Lag

	// custom reads the kinds that api has no client for.
	custom      client.Reader
	gateways    *informer.GatewayAPI
	gatewayBook *reservation.Book

	booksOpen, stopping atomic.Bool
}

// Run serves admission reviews at /validate and /validate-closed until the context ends and the shutdown delay has passed.
// Call it once in a process: its metrics stay in controller-runtime's registry.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	if err := options.validate(); err != nil {
		return err
	}
	r, err := newReplica(ctx, config, options)
	if err != nil {
		return err
	}
	server, err := r.newServer()
	if err != nil {
		return err
	}

	// Whatever a verdict needs outlives the server, which finishes the reviews that it has begun.
	var background sync.WaitGroup
	defer background.Wait()
	needed, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	defer stopBackground()
	broadcaster := clientrecord.NewBroadcaster(clientrecord.WithContext(needed))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: r.api.CoreV1().Events("")})
	r.events = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "handover"})
	if r.records, err = record.NewRecorder(r.config, r.events, r.Log); err != nil {
		return err
	}
	background.Go(func() { r.cache.Run(needed) })
	background.Go(func() { r.routes.Run(needed, r.Log) })
	background.Go(func() { r.aliases.Run(needed, r.Log) })
	background.Go(func() { r.gateways.Run(needed, r.Log) })
	background.Go(func() { r.gatewayBook.Run(needed, r.Log) })
	background.Go(func() { r.openBooks(needed) })
	background.Go(func() { r.mirror(needed) })

	leading, stopLeading := context.WithCancel(ctx)
	defer stopLeading()
	background.Go(func() { r.lead(leading) })

	serving, stopServing := context.WithCancel(needed)
	defer stopServing()
	defer context.AfterFunc(ctx, func() {
		r.Log.Info("stopping", "delay", r.ShutdownDelay.String())
		r.stopping.Store(true)
		time.AfterFunc(r.ShutdownDelay, stopServing)
	})()
	return server.Start(serving)
}

func newReplica(ctx context.Context, config *rest.Config, options Options) (*replica, error) {
	engine, err := policy.NewEngine(ctx, options.Settings)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.QPS = -1 // each call holds up someone's write; the API server's own fairness does the limiting
	builtIn := rest.CopyConfig(config)
	builtIn.ContentType = runtime.ContentTypeProtobuf
	api, err := kubernetes.NewForConfig(builtIn)
	if err != nil {
		return nil, err
	}
	custom, err := client.New(config, client.Options{Scheme: kube.Scheme()})
	if err != nil {
		return nil, err
	}
	cache, leases := informer.NewCache(api, options.Settings), api.CoordinationV1().Leases(options.Namespace)
	r := &replica{
		Options: options, config: config, api: api, engine: engine, cache: cache, limiter: newLimiter(), now: time.Now,
		routes: reservation.NewRouteBook(leases, cache.Ingresses), aliases: reservation.NewAliasBook(leases, cache.Services),
	}
	r.custom, r.gateways = custom, informer.NewGatewayAPI(config, api.Discovery().RESTClient(), cache.Index)
	r.gatewayBook = newGatewayBook(leases, cache.Ingresses, r.gateways)
	r.metrics = newMetrics(cache.Fresh)
	return r, nil
}

func (r *replica) openBooks(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		for _, book := range []*reservation.Book{r.routes, r.aliases, r.gatewayBook} {
			if err := book.Open(ctx); err != nil {
				r.Log.Error(err, "cannot open the reservations", "namespace", r.Namespace)
				return false, nil
			}
		}
		r.booksOpen.Store(true)
		return true, nil
	})
}

func (r *replica) ready(*http.Request) error {
	switch {
	case r.stopping.Load():
		return fmt.Errorf("stopping within %s", r.ShutdownDelay)
	case !r.booksOpen.Load():
		return fmt.Errorf("the reservations in namespace %s are not open yet", r.Namespace)
	}
	return errors.Join(r.cache.Fresh(), r.routesLoaded())
}

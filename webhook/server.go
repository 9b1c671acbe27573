package webhook

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	runtimewebhook "sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/handover/internal/admission/record"
)

// newServer returns a manager that serves admission, metrics and health. It takes no part in
// leader election, which would end it whenever the API server was away.
func (r *replica) newServer() (manager.Manager, error) {
	listener, err := r.listenerOptions()
	if err != nil {
		return nil, err
	}
	server, err := manager.New(r.config, manager.Options{
		Logger:                 r.Log,
		WebhookServer:          runtimewebhook.NewServer(listener),
		Metrics:                metricsserver.Options{BindAddress: cmp.Or(r.MetricsAddress, "0")},
		HealthProbeBindAddress: r.HealthAddress,
		PprofBindAddress:       r.ProfileAddress,
	})
	if err != nil {
		return nil, err
	}
	reviews := limitLargeBodies(&admission.Webhook{
		Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
			if record.IsProbe(request) {
				return record.AnswerProbe(ctx)
			}
			return r.review(ctx, request)
		}),
		// The default formats every request's fields, for a logger that review does not use.
		LogConstructor: func(base logr.Logger, _ *admission.Request) logr.Logger { return base },
	})
	handler := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.stopping.Load() {
			// The API server would otherwise keep the connection, and lose a review when it closes.
			w.Header().Set("Connection", "close")
		}
		// The server cancels its requests as it stops, and a review that has begun must end.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), reviewTimeout(request))
		defer cancel()
		reviews.ServeHTTP(w, request.WithContext(record.WithCaller(ctx, request)))
	})
	server.GetWebhookServer().Register("/validate", handler)
	server.GetWebhookServer().Register("/validate-closed", askingClosed(handler))
	return server, errors.Join(
		runtimemetrics.Registry.Register(r.metrics),
		runtimemetrics.Registry.Register(&r.bridgeLag),
		server.AddHealthzCheck("ping", healthz.Ping),
		server.AddReadyzCheck("cache", r.ready),
		server.AddReadyzCheck("listener", listening(server.GetWebhookServer())),
	)
}

// reviewTimeout leaves time to release a reservation and answer while the API server still waits, which
// it states in the URL. Under failurePolicy Ignore, a late answer would admit the write.
func reviewTimeout(request *http.Request) time.Duration {
	const longestWait = 10 * time.Second
	wait, err := time.ParseDuration(request.URL.Query().Get("timeout"))
	if err != nil || wait <= 0 {
		wait = longestWait
	}
	return min(wait, longestWait) * 7 / 10
}

func (r *replica) listenerOptions() (runtimewebhook.Options, error) {
	host, portText, err := net.SplitHostPort(r.Listen)
	port, _ := strconv.Atoi(portText)
	if err != nil || port <= 0 {
		return runtimewebhook.Options{}, fmt.Errorf("cannot listen on %q: give host:port or :port", r.Listen)
	}
	options := runtimewebhook.Options{Host: host, Port: port, CertDir: r.CertDir}
	// Over HTTP/2 a caller would send every review down one connection, to one replica.
	options.TLSOpts = append(options.TLSOpts, func(config *tls.Config) { config.NextProtos = []string{"http/1.1"} })
	if r.ClientCA != "" {
		authorities, err := certutil.NewPool(r.ClientCA)
		if err != nil {
			return options, fmt.Errorf("reading the client CA: %w", err)
		}
		options.TLSOpts = append(options.TLSOpts, func(config *tls.Config) {
			config.ClientCAs, config.ClientAuth = authorities, tls.RequireAndVerifyClientCert
		})
	}
	return options, nil
}

// listening dials the listener only until it has answered once, to keep failed handshakes out of the log.
func listening(server runtimewebhook.Server) healthz.Checker {
	var answered atomic.Bool
	check := server.StartedChecker()
	return func(request *http.Request) error {
		if answered.Load() {
			return nil
		}
		err := check(request)
		answered.Store(err == nil)
		return err
	}
}

package webhook

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/overlap"
)

// lead stands for election, and stands again after losing it, until the context ends.
func (r *replica) lead(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if r.cache.Fresh() != nil {
			return
		}
		if err := r.runControllers(ctx); err != nil && ctx.Err() == nil {
			r.Log.Error(err, "the controllers stopped, and will start again")
		}
	}, 500*time.Millisecond)
}

func (r *replica) runControllers(ctx context.Context) error {
	controllers, err := manager.New(r.config, manager.Options{
		Scheme: kube.Scheme(), Logger: r.Log,
		LeaderElection: true, LeaderElectionNamespace: r.Namespace, LeaderElectionID: "handover-leader",
		LeaderElectionReleaseOnCancel: true,
		Metrics:                       metricsserver.Options{BindAddress: "0"},
		// Each term of office registers the same controllers anew.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	r.metrics.leader.Store(registry)
	defer r.metrics.leader.Store(nil)
	finder := overlap.Finder{Index: r.cache.Index, Engine: r.engine, Settings: r.Settings}
	if err := r.records.AddMonitor(controllers, finder, r.RecordRetention, registry); err != nil {
		return err
	}
	if err := r.addReports(controllers); err != nil {
		return err
	}
	return controllers.Start(ctx)
}

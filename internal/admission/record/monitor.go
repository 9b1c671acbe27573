package record

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/overlap"
)

// AddMonitor makes the leader settle and prune records, export the exception metrics, and raise
// an Event for each overlap that outlived its exception. A retention of zero keeps records for ever.
// The manager's scheme must know ExceptionRecords, the only kind that the monitor watches.
func (r *Recorder) AddMonitor(mgr manager.Manager, finder overlap.Finder, retention time.Duration, registry prometheus.Registerer) error {
	sweeper := &sweeper{finder: finder, records: mgr.GetCache(), events: r.events, log: r.log, now: time.Now, gauges: newGauges()}
	return errors.Join(
		registry.Register(sweeper.gauges),
		mgr.Add(sweeper),
		mgr.Add(r.movePruner(mgr.GetClient(), retention)),
		builder.ControllerManagedBy(mgr).For(&v1alpha1.ExceptionRecord{}).
			WithOptions(controller.Options{SkipNameValidation: new(true), MaxConcurrentReconciles: keepers}).
			Complete(keeper{settler: r.settler, cache: mgr.GetCache(), retention: retention}),
	)
}

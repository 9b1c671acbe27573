package record

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/handover/internal/shared/api/v1alpha1"
)

const (
	// headStart is how long a record is left to the replica that wrote it.
	headStart = 2 * time.Second
	// glance is how long the leader waits for a write, and the shortest watch that can be asked for.
	glance = time.Second
	// keepers is how many records the leader looks at at once.
	keepers = 16
)

// keeper settles the records that their replica did not, and deletes each once it is older than retention.
type keeper struct {
	*settler
	cache     client.Reader
	retention time.Duration
}

func (k keeper) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	record := &v1alpha1.ExceptionRecord{}
	if err := k.cache.Get(ctx, request.NamespacedName, record); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	age, retention := time.Since(record.Spec.Time.Time), k.retention
	if record.ShortLived() {
		retention = 2 * landingWindow
	}
	switch {
	case record.Status.Phase == v1alpha1.Admitted && age < headStart:
		return reconcile.Result{RequeueAfter: headStart - age}, nil
	case record.Status.Phase == v1alpha1.Admitted:
		known, err := k.settle(ctx, record, glance)
		if err != nil {
			return reconcile.Result{}, err
		}
		if known {
			return reconcile.Result{RequeueAfter: headStart}, nil
		}
		return reconcile.Result{RequeueAfter: max(landingWindow-age, headStart)}, nil
	case retention <= 0:
		return reconcile.Result{}, nil
	case age < retention:
		return reconcile.Result{RequeueAfter: retention - age}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(k.records.Delete(ctx, record))
}

package record

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/kube"
)

// moveSweep is how often the leader looks for old Moves. They are few, and need no watch.
const moveSweep = time.Hour

// PruneMoves deletes each Move that has been closed for longer than records are kept.
func PruneMoves(ctx context.Context, c client.Client, retention time.Duration) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion().WithKind("MoveList"))
	return kube.Each(ctx, c, list, func(move *unstructured.Unstructured) error {
		closed, _, _ := unstructured.NestedBool(move.Object, "spec", "closed")
		written, _, _ := unstructured.NestedString(move.Object, "spec", "updatedAt")
		updated, _ := time.Parse(time.RFC3339, written) // A mover writes that, so the server's own time counts too.
		if !closed || time.Since(updated) < retention || time.Since(move.GetCreationTimestamp().Time) < retention {
			return nil
		}
		return client.IgnoreNotFound(c.Delete(ctx, move, client.Preconditions{ResourceVersion: new(move.GetResourceVersion())}))
	})
}

func (r *Recorder) movePruner(c client.Client, retention time.Duration) manager.RunnableFunc {
	return func(ctx context.Context) error {
		if retention > 0 {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				if err := PruneMoves(ctx, c, retention); err != nil && !meta.IsNoMatchError(err) && ctx.Err() == nil {
					r.log.Error(err, "deleting old Moves")
				}
			}, moveSweep)
		}
		return nil
	}
}

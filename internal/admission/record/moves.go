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
	"example.com/handover/policy"
)

// moveSweep is how often the leader looks for old Moves. They are few, and need no watch.
const moveSweep = time.Hour

// PruneMoves deletes each Move that has been closed for longer than records are kept, unless it still holds a volume.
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
		if holds, err := holdsVolume(ctx, c, move); err != nil || holds {
			return err
		}
		if err := pruneEarlierAttempts(ctx, c, move); err != nil {
			return err
		}
		return client.IgnoreNotFound(c.Delete(ctx, move, client.Preconditions{ResourceVersion: new(move.GetResourceVersion())}))
	})
}

// pruneEarlierAttempts deletes those that were rolled back. One whose Services a later attempt took over never closes,
// and would count again once that had gone.
func pruneEarlierAttempts(ctx context.Context, c client.Client, move *unstructured.Unstructured) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion().WithKind("MoveList"))
	text := func(move *unstructured.Unstructured, field string) string {
		value, _, _ := unstructured.NestedString(move.Object, "spec", field)
		return value
	}
	return kube.Each(ctx, c, list, func(other *unstructured.Unstructured) error {
		isEarlier := other.GetCreationTimestamp().Time.Before(move.GetCreationTimestamp().Time) && text(other, "name") == text(move, "name") && text(other, "to") == text(move, "to")
		if !isEarlier || text(other, "phase") != "rolled-back" {
			return nil
		}
		if holds, err := holdsVolume(ctx, c, other); err != nil || holds {
			return err
		}
		return client.IgnoreNotFound(c.Delete(ctx, other))
	}, client.MatchingLabels{policy.Group + "/move-from": text(move, "from")})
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

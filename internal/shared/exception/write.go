// Package exception writes a Namespace's exception. Each write is a patch that holds only if the
// Namespace is still as it was read, and is worked out again if not.
package exception

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Grant makes the namespace's exception exactly terms, whatever it was.
func Grant(ctx context.Context, c client.Client, namespace string, terms Terms, options ...client.PatchOption) error {
	_, err := Edit(ctx, c, namespace, terms.WriteTo, options...)
	return err
}

// Ensure adds a grant of terms to the namespace's exception, unless one there covers them.
func Ensure(ctx context.Context, c client.Client, namespace string, terms Terms, now time.Time, options ...client.PatchOption) error {
	_, err := Edit(ctx, c, namespace, func(ns *corev1.Namespace) {
		EditGrants(ns, now, func(grants []Terms) []Terms {
			if Covered(grants, terms) {
				return grants
			}
			return With(grants, terms, now)
		})
	}, options...)
	return err
}

// Edit applies change to the namespace as it is now, and reports whether that changed it.
// Use it to grant or revoke on a condition: change may look first, and may be called more than once.
func Edit(ctx context.Context, c client.Client, namespace string, change func(*corev1.Namespace), options ...client.PatchOption) (bool, error) {
	changed := false
	backoff := wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1}
	err := retry.RetryOnConflict(backoff, func() error {
		before := &corev1.Namespace{}
		if err := c.Get(ctx, client.ObjectKey{Name: namespace}, before); err != nil {
			return err
		}
		after := before.DeepCopy()
		change(after)
		if changed = !equality.Semantic.DeepEqual(before, after); !changed {
			return nil
		}
		return c.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), options...)
	})
	return changed && err == nil, err
}

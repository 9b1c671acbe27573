package webhook

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/handover/internal/admission/mirror"
)

// mirror keeps the bridges true until the context ends. Every replica does, leader or not.
func (r *replica) mirror(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := mirror.Run(ctx, r.config, r.Namespace, r.Log, &r.bridgeLag); err != nil && ctx.Err() == nil {
			r.Log.Error(err, "the bridge controller stopped, and will start again")
		}
	}, time.Second)
}

package serviceproxy

import (
	"context"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
)

// changes handles an informer's events, and holds a value while one waits to be applied.
type changes chan struct{}

func newChanges() changes { return make(changes, 1) }

func (c changes) OnAdd(any, bool) { c.note() }
func (c changes) OnDelete(any)    { c.note() }

// OnUpdate ignores what does not route. Else a move's marks would start a batch, and the writes after them
// would merge into the next, hiding a gap between them.
func (c changes) OnUpdate(before, after any) {
	if !routeAlike(before, after) {
		c.note()
	}
}

func routeAlike(before, after any) bool {
	if old, ok := before.(*corev1.Service); ok {
		now := after.(*corev1.Service)
		return old.Spec.ClusterIP == now.Spec.ClusterIP && reflect.DeepEqual(old.Spec.Ports, now.Spec.Ports)
	}
	old, now := before.(*discoveryv1.EndpointSlice), after.(*discoveryv1.EndpointSlice)
	return reflect.DeepEqual(old.Endpoints, now.Endpoints) && reflect.DeepEqual(old.Ports, now.Ports)
}

func (c changes) note() {
	select {
	case c <- struct{}{}:
	default:
	}
}

// inBatches applies a change at once, and those that follow within the period together at its end.
func (c changes) inBatches(ctx context.Context, period time.Duration, apply func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c:
			apply()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
		}
	}
}

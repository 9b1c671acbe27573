package mirror

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/bridge"
)

// plan is the writes that a view calls for. Their order adds before it removes, and one that fails stops the rest.
type plan struct {
	writes []write
	// bridged says that the Service mirrors another, and lacksPort that it cannot on one of its ports.
	bridged, lacksPort bool
	// again is when to look again, if not only at the next change.
	again time.Duration
}

type write struct {
	// routine is an update that follows the target's endpoints, and is safe to make from a cache.
	routine bool
	send    func(context.Context, client.Client) error
}

func (v view) plan(now time.Time) *plan {
	p := &plan{}
	switch {
	case v.chain == nil:
	case v.holds():
		source := v.chain.Source()
		p.bridged = true
		p.lacksPort = slices.ContainsFunc(source.Spec.Ports, func(port corev1.ServicePort) bool {
			_, ok := v.chain.TargetPort(port)
			return !ok
		})
		wanted := v.wantedMirrors()
		p.writeMirrors(wanted, v.mirrors)
		alone := len(source.Spec.Selector) == 0 && replaces(wanted, v.natives, source)
		since := p.noteBridge(v, alone, now)
		if alone {
			p.takeOver(v, wanted, now.Sub(since))
		}
	default:
		p.writeMirrors(nil, v.mirrors)
		p.releaseEndpoints(v)
		p.patchService(v.chain.Source(), v.withoutOldNotes())
	}
	return p
}

// settled reports whether nothing is under way but following the target.
func (p *plan) settled() bool {
	return p.again == 0 && !slices.ContainsFunc(p.writes, func(w write) bool { return !w.routine })
}

func (p *plan) apply(ctx context.Context, c client.Client) error {
	for _, w := range p.writes {
		if err := w.send(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) create(object client.Object) {
	p.writes = append(p.writes, write{send: func(ctx context.Context, c client.Client) error { return c.Create(ctx, object) }})
}

func (p *plan) update(object client.Object, routine bool) {
	p.writes = append(p.writes, write{routine, func(ctx context.Context, c client.Client) error { return c.Update(ctx, object) }})
}

// remove spares an object that has changed since it was read, which may be in use again.
func (p *plan) remove(object client.Object) {
	p.writes = append(p.writes, write{send: func(ctx context.Context, c client.Client) error {
		return client.IgnoreNotFound(c.Delete(ctx, object, client.Preconditions{ResourceVersion: new(object.GetResourceVersion())}))
	}})
}

// wantedMirrors keeps the present ones while Kubernetes has yet to write the target's slices for its
// present spec, as just after a port was renamed or an alias became a Service again.
func (v view) wantedMirrors() []discoveryv1.EndpointSlice {
	target := v.chain.Last()
	outdated := slices.ContainsFunc(v.originals, func(slice discoveryv1.EndpointSlice) bool {
		return bridge.IsNative(&slice) && slices.ContainsFunc(slice.Ports, func(listed discoveryv1.EndpointPort) bool {
			return !slices.ContainsFunc(target.Spec.Ports, func(port corev1.ServicePort) bool { return port.Name == ptr.Deref(listed.Name, "") })
		})
	})
	if len(target.Spec.Selector) > 0 && (outdated || len(v.originals) == 0) {
		return v.mirrors
	}
	return v.chain.Mirrors(v.originals)
}

func (p *plan) writeMirrors(wanted, existing []discoveryv1.EndpointSlice) {
	surplus := map[string]*discoveryv1.EndpointSlice{}
	for i := range existing {
		surplus[existing[i].Name] = &existing[i]
	}
	for _, slice := range wanted {
		switch current := surplus[slice.Name]; {
		case current == nil:
			p.create(slice.DeepCopy())
		case !equality.Semantic.DeepEqual(current.Endpoints, slice.Endpoints) || !equality.Semantic.DeepEqual(current.Ports, slice.Ports):
			slice.ResourceVersion = current.ResourceVersion
			p.update(slice.DeepCopy(), true)
		}
		delete(surplus, slice.Name)
	}
	for _, slice := range surplus {
		p.remove(slice)
	}
}

// replaces holds when the mirrors serve each port for which the Service's own slices have any endpoint.
func replaces(mirrors, natives []discoveryv1.EndpointSlice, service *corev1.Service) bool {
	return !slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return slices.ContainsFunc(natives, func(slice discoveryv1.EndpointSlice) bool {
			return len(slice.Endpoints) > 0 && bridge.HasPort(&slice, port.Name)
		}) &&
			!slices.ContainsFunc(mirrors, func(slice discoveryv1.EndpointSlice) bool { return bridge.Serves(&slice, port.Name) })
	})
}

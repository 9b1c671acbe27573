package mirror

import (
	"slices"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"example.com/handover/internal/shared/bridge"
)

// takeOver retires the slices that Kubernetes leaves frozen when a selector goes. They stay ready for
// one overlap from when the mirror could serve alone, and terminating for another, as pods that leave would.
func (p *plan) takeOver(v view, mirrors []discoveryv1.EndpointSlice, elapsed time.Duration) {
	overlap := bridge.Overlap(v.chain.Source())
	if !slices.ContainsFunc(v.natives, func(slice discoveryv1.EndpointSlice) bool { return len(slice.Endpoints) > 0 }) {
		overlap = 0 // Its pods have stopped first.
	}
	if overlap > 0 && elapsed < overlap {
		p.writeEndpoints(v, slices.Concat(mirrors, v.natives))
		p.again = overlap - elapsed
		return
	}
	// The Endpoints come first, or Kubernetes would copy the old pods back from them.
	p.writeEndpoints(v, mirrors)
	for _, slice := range v.natives {
		switch {
		case slices.ContainsFunc(slice.Endpoints, bridge.IsReady):
			p.update(terminating(slice), false)
		case overlap > 0 && elapsed < 2*overlap:
			p.again = 2*overlap - elapsed
		default:
			p.remove(&slice)
		}
	}
}

func terminating(slice discoveryv1.EndpointSlice) *discoveryv1.EndpointSlice {
	leaving := slice.DeepCopy()
	for i, endpoint := range leaving.Endpoints {
		serving := ptr.Deref(endpoint.Conditions.Serving, bridge.IsReady(endpoint))
		leaving.Endpoints[i].Conditions = discoveryv1.EndpointConditions{Ready: new(false), Serving: &serving, Terminating: new(true)}
	}
	return leaving
}

package overlap

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/policy"
)

// KindIngress is the kind of a Holder that is no Gateway API route.
const KindIngress = "Ingress"

// Holder is an Ingress or a Gateway API route.
type Holder struct {
	ID
	UID types.UID

	ingress *policy.Ingress
	route   *policy.GatewayObject
}

// ID names a Holder.
type ID struct {
	Kind string
	policy.Ref
}

// String returns Kind/namespace/name.
func (id ID) String() string { return id.Kind + "/" + id.Ref.String() }

// APIVersion is that of the kind.
func (id ID) APIVersion() string {
	if id.Kind == KindIngress {
		return "networking.k8s.io/v1"
	}
	return gatewayapi.Group + "/v1"
}

// OfIngress returns an Ingress as a Holder.
func OfIngress(ingress *policy.Ingress) Holder {
	return Holder{ID: ID{KindIngress, ingress.Ref}, UID: ingress.UID, ingress: ingress}
}

func ofRoute(route *policy.GatewayObject) Holder {
	return Holder{ID: ID{route.Kind, route.Ref}, UID: route.UID, route: route}
}

// Routes returns the index's Gateway API routes and ListenerSets, in no order.
func Routes(index *policy.Index) (holders []Holder) {
	for _, kind := range gatewayapi.Claimants() {
		for _, route := range index.GatewayObjects(kind.Name) {
			holders = append(holders, ofRoute(route))
		}
	}
	return holders
}

// Holders returns the index's Ingresses and routes that are wanted, in no order.
func (f Finder) Holders(wanted func(ID) bool) []Holder {
	holders := slices.DeleteFunc(Routes(f.Index), func(route Holder) bool { return !wanted(route.ID) })
	for _, ref := range f.Index.IngressRefs() {
		if id := (ID{KindIngress, ref}); wanted(id) {
			if ingress, ok := f.Holder(id); ok {
				holders = append(holders, ingress)
			}
		}
	}
	return holders
}

// Holder returns false for one that is gone, or is too large to judge.
func (f Finder) Holder(id ID) (Holder, bool) {
	if route := f.Index.GatewayObject(id.Kind, id.Ref); route != nil {
		return ofRoute(route), true
	}
	if ingress := f.Index.Ingress(id.Ref); id.Kind == KindIngress && ingress != nil && len(ingress.Routes) <= policy.MaxRoutes {
		return OfIngress(ingress), true
	}
	return Holder{}, false
}

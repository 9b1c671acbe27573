package policy

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/tidwall/btree"
)

// gatewayIndex holds Gateway API's objects, and finds routes and Ingresses by data plane, host and path.
type gatewayIndex struct {
	objects map[string]map[Ref]*GatewayObject
	// dependents are the routes and ListenerSets that name a parent, or that live in a Namespace.
	dependents map[objectID]map[*GatewayObject]struct{}
	shelves    map[shelfID]*btree.BTreeG[filing]
	// hasIngresses is set by the first object or review of Gateway API's, or the first Ingress of Traefik's.
	// Until then Ingresses are not filed, and cost nothing here.
	hasIngresses bool
	firstUse     sync.Once
}

func newGatewayIndex() *gatewayIndex {
	return &gatewayIndex{
		objects:    map[string]map[Ref]*GatewayObject{},
		dependents: map[objectID]map[*GatewayObject]struct{}{},
		shelves:    map[shelfID]*btree.BTreeG[filing]{},
	}
}

func (g *gatewayIndex) object(id objectID) *GatewayObject { return g.objects[id.kind][id.Ref] }

// SetGatewayObject adds or replaces an object. A change to a Gateway takes time in proportion to its routes.
func (x *Index) SetGatewayObject(object *GatewayObject) {
	x.fileIngresses()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.replaceGatewayObject(object.id(), object)
}

// fileIngresses does its work once.
func (x *Index) fileIngresses() {
	x.gateways.firstUse.Do(func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.gateways.hasIngresses = true
		for _, ingress := range x.ingresses {
			x.fileIngress(ingress, true)
		}
	})
}

// DeleteGatewayObject forgets an object.
func (x *Index) DeleteGatewayObject(kind string, ref Ref) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.replaceGatewayObject(objectID{kind, ref}, nil)
}

// GatewayObject returns the named object, or nil.
func (x *Index) GatewayObject(kind string, ref Ref) *GatewayObject {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.gateways.objects[kind][ref]
}

// GatewayObjects returns every object of a kind, in no order.
func (x *Index) GatewayObjects(kind string) []*GatewayObject {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Collect(maps.Values(x.gateways.objects[kind]))
}

func (x *Index) replaceGatewayObject(id objectID, object *GatewayObject) {
	g := x.gateways
	old := g.object(id)
	// Most updates are to a status, and leave the claims as they were.
	if old == nil || object == nil || !reflect.DeepEqual(old.spec, object.spec) {
		defer x.refileDependents(id)()
	}
	x.charge(id.Namespace, object.Size()-old.Size())
	if old != nil {
		x.track(old, false)
		delete(g.objects[id.kind], id.Ref)
	}
	if object == nil {
		return
	}
	if g.objects[id.kind] == nil {
		g.objects[id.kind] = map[Ref]*GatewayObject{}
	}
	g.objects[id.kind][id.Ref] = object
	x.track(object, true)
}

// track enters a route or ListenerSet wherever it is looked for, or takes it out again.
func (x *Index) track(object *GatewayObject, present bool) {
	if len(object.spec.parents) == 0 {
		return
	}
	dependents := x.gateways.dependents
	for _, on := range append(slices.Clip(object.spec.parents), parentRef{objectID: namespaceID(object.Namespace)}) {
		if !present {
			if delete(dependents[on.objectID], object); len(dependents[on.objectID]) == 0 {
				delete(dependents, on.objectID)
			}
			continue
		}
		if dependents[on.objectID] == nil {
			dependents[on.objectID] = map[*GatewayObject]struct{}{}
		}
		dependents[on.objectID][object] = struct{}{}
	}
	x.fileRoute(object, present)
}

func namespaceID(name string) objectID { return objectID{kindNamespace, Ref{Name: name}} }

// refileDependents takes out the routes whose claims rest on an object that is about to change.
// Call the result after the change, to file them as they then are.
func (x *Index) refileDependents(id objectID) (refile func()) {
	routes := map[*GatewayObject]struct{}{}
	for dependent := range x.gateways.dependents[id] {
		routes[dependent] = struct{}{}
		maps.Copy(routes, x.gateways.dependents[dependent.id()])
	}
	for route := range routes {
		x.fileRoute(route, false)
	}
	return func() {
		for route := range routes {
			x.fileRoute(route, true)
		}
	}
}

// relabel is refileDependents for a Namespace, whose labels a listener may select by.
func (x *Index) relabel(after Namespace) (refile func()) {
	if reflect.DeepEqual(x.namespaces[after.Name].labels, after.labels) {
		return func() {}
	}
	return x.refileDependents(namespaceID(after.Name))
}

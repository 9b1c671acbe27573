package policy

import (
	"maps"
	"slices"

	"example.com/handover/internal/shared/controller"
)

// Index holds a cluster's Ingresses, routes, Services and Namespaces. It is safe for concurrent use.
type Index struct {
	mu           countingLock
	ingresses    map[Ref]*packed
	routes       routeTree
	services     map[Ref]*Service
	aliasesOf    map[string]map[Ref]struct{}
	namespaces   map[string]Namespace
	gateways     *gatewayIndex
	usage        map[string]int
	classes      map[string]*controller.Profile
	unsettled    map[objectID]bool
	allUnsettled bool
	// byCharacter counts the Ingresses that have a route which matches by character.
	byCharacter int
}

// NewIndex returns the index of an empty cluster.
func NewIndex() *Index {
	return &Index{
		ingresses:  map[Ref]*packed{},
		routes:     newRouteTree(),
		services:   map[Ref]*Service{},
		aliasesOf:  map[string]map[Ref]struct{}{},
		namespaces: map[string]Namespace{},
		gateways:   newGatewayIndex(),
		usage:      map[string]int{},
		classes:    map[string]*controller.Profile{},
		unsettled:  map[objectID]bool{},
	}
}

// WithoutIngresses returns a new index with all else that the rules on Ingresses and routes read.
func (x *Index) WithoutIngresses() *Index {
	x.mu.RLock()
	defer x.mu.RUnlock()
	other := NewIndex()
	other.namespaces, other.classes = maps.Clone(x.namespaces), maps.Clone(x.classes)
	if x.gateways.hasIngresses {
		other.fileIngresses()
	}
	for _, objects := range x.gateways.objects {
		for _, object := range objects {
			other.SetGatewayObject(object)
		}
	}
	return other
}

// SetService adds or replaces a Service.
func (x *Index) SetService(service *Service) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.unlink(x.services[service.Ref])
	x.charge(service.Namespace, service.Size()-x.services[service.Ref].Size())
	x.services[service.Ref] = service
	x.link(service)
}

// DeleteService forgets a Service.
func (x *Index) DeleteService(ref Ref) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.unlink(x.services[ref])
	x.charge(ref.Namespace, -x.services[ref].Size())
	delete(x.services, ref)
}

// Service returns the named Service, or nil.
func (x *Index) Service(ref Ref) *Service {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.services[ref]
}

// Services returns every Service, in no order.
func (x *Index) Services() []*Service {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Collect(maps.Values(x.services))
}

// SetNamespace adds or replaces a Namespace.
func (x *Index) SetNamespace(namespace Namespace) {
	x.mu.Lock()
	defer x.mu.Unlock()
	defer x.relabel(namespace)()
	x.namespaces[namespace.Name] = namespace
}

// DeleteNamespace forgets a Namespace, but not what is in it.
func (x *Index) DeleteNamespace(name string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	defer x.relabel(Namespace{Name: name})()
	delete(x.namespaces, name)
}

// Namespace returns the named Namespace. An unknown one has no contact and no exception.
func (x *Index) Namespace(name string) Namespace {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.namespaceNamed(name)
}

// Namespaces returns every Namespace, in no order.
func (x *Index) Namespaces() []Namespace {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Collect(maps.Values(x.namespaces))
}

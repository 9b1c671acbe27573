package check

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"example.com/handover/internal/shared/manifest"
	"example.com/handover/policy"
)

// A write is an object to apply to a model of the cluster.
type write interface {
	facts(m *model) policy.Facts
	// store refuses what would leave the namespace over the budget.
	store(m *model, budget int64) error
}

// routing is the write of an Ingress, a route or a ListenerSet.
type routing interface {
	write
	id() (kind string, _ policy.Ref)
	takeoverRule() policy.Rule
}

// model stands in for the API server's storage.
type model struct {
	index    *policy.Index
	settings policy.Settings
	budget   int64
	existing map[string]client.Object
	// defaultClass stays empty while the objects that exist already are stored.
	defaultClass string
	generated    int
}

func newModel(cluster Cluster, applied []manifest.Object) *model {
	m := &model{index: policy.NewIndex(), settings: cluster.Settings, budget: cluster.Budget, existing: map[string]client.Object{}}
	classes := map[string]*networkingv1.IngressClass{}
	for _, object := range slices.Concat(cluster.Existing, applied) {
		if class, is := object.Object.(*networkingv1.IngressClass); is {
			classes[class.Name] = class
			m.index.SetIngressClass(class.Name, class.Spec.Controller)
		}
	}
	for _, object := range cluster.Existing {
		if w := m.writeOf(object); w != nil {
			_ = w.store(m, math.MaxInt64)
		}
		m.existing[manifest.Name(object.Object)] = object.Object
	}
	m.defaultClass = defaultClass(classes)
	return m
}

func (m *model) exists(object manifest.Object) bool {
	return m.existing[manifest.Name(object.Object)] != nil
}

// writeOf returns nil for an object that no rule judges. A Gateway or its class is stored at once,
// so that each route is judged on its listeners wherever it comes in the files.
func (m *model) writeOf(object manifest.Object) write {
	read := object.Object
	if read.GetName() == "" {
		// Each object with generateName is a new one. No real name looks like this.
		m.generated++
		read.SetName(fmt.Sprintf("%s(%d)", read.GetGenerateName(), m.generated))
	}
	switch read := read.(type) {
	case *corev1.Namespace:
		return namespaceWrite{policy.NewNamespace(read)}
	case *corev1.Service:
		service := policy.NewService(read)
		return serviceWrite{service, m.index.Service(service.Ref)}
	case *networkingv1.Ingress:
		previous, _ := m.existing[manifest.Name(read)].(*networkingv1.Ingress)
		return ingressWrite{read, previous}
	}
	route := policy.NewGatewayObject(read)
	if route == nil {
		return nil
	}
	if onlyPlacesRoutes(read) {
		m.index.SetGatewayObject(route)
		return nil
	}
	return routeWrite{route, m.index.GatewayObject(route.Kind, route.Ref)}
}

// onlyPlacesRoutes reports whether the object is a Gateway or its class, which no rule judges.
func onlyPlacesRoutes(object client.Object) bool {
	switch object.(type) {
	case *gatewayv1.Gateway, *gatewayv1.GatewayClass:
		return true
	}
	return false
}

type namespaceWrite struct{ namespace policy.Namespace }

func (w namespaceWrite) facts(m *model) policy.Facts {
	return policy.NamespaceFacts(w.namespace, m.index.Namespace(w.namespace.Name), policy.Requester{MayGrant: true})
}

func (w namespaceWrite) store(m *model, _ int64) error {
	m.index.SetNamespace(w.namespace)
	return nil
}

type serviceWrite struct{ service, previous *policy.Service }

func (w serviceWrite) facts(m *model) policy.Facts {
	return m.index.ServiceFacts(m.settings, w.service, w.previous)
}

func (w serviceWrite) store(m *model, budget int64) error {
	err := m.index.CheckBudget(w.service.Namespace, w.previous.Size(), w.service.Size(), budget)
	if err == nil {
		m.index.SetService(w.service)
	}
	return err
}

// ingressWrite keeps the objects, whose routes can take far more memory.
type ingressWrite struct{ object, previous *networkingv1.Ingress }

func (w ingressWrite) versions(m *model) (ingress, previous *policy.Ingress) {
	if w.previous != nil {
		previous = m.index.ReadIngress(m.settings, w.previous)
	}
	return m.index.ReadIngress(m.settings, withDefaultClass(w.object, previous, m.defaultClass)), previous
}

func (w ingressWrite) facts(m *model) policy.Facts {
	ingress, previous := w.versions(m)
	return m.index.IngressFacts(m.settings, m.index.Namespace(ingress.Namespace), ingress, previous)
}

func (w ingressWrite) store(m *model, budget int64) error {
	ingress, previous := w.versions(m)
	err := m.index.CheckBudget(ingress.Namespace, previous.Size(), ingress.Size(), budget)
	if err == nil {
		m.index.SetIngress(ingress)
	}
	return err
}

func (w ingressWrite) id() (string, policy.Ref) {
	return "Ingress", policy.Ref{Namespace: w.object.Namespace, Name: w.object.Name}
}

func (ingressWrite) takeoverRule() policy.Rule { return policy.RuleIngressTakeover }

type routeWrite struct{ route, previous *policy.GatewayObject }

func (w routeWrite) facts(m *model) policy.Facts {
	return m.index.RouteFacts(m.settings, m.index.Namespace(w.route.Namespace), w.route, w.previous)
}

func (w routeWrite) store(m *model, budget int64) error {
	err := m.index.CheckBudget(w.route.Namespace, w.previous.Size(), w.route.Size(), budget)
	if err == nil {
		m.index.SetGatewayObject(w.route)
	}
	return err
}

func (w routeWrite) id() (string, policy.Ref) { return w.route.Kind, w.route.Ref }

func (routeWrite) takeoverRule() policy.Rule { return policy.RuleRouteTakeover }

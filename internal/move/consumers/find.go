// Package consumers answers whether an object is in use: it finds what names a Service or one of its addresses, a
// ConfigMap, a Secret or a ServiceAccount. It sees configuration, not traffic, and reports where a name is, never the
// text around it.
package consumers

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

const ownPrefix = policy.Group + "/"

// Query names the Services, or else the Objects, whose consumers are wanted. One search serves them all.
type Query struct {
	// Services are old ones, from one namespace, as they are now.
	Services []*corev1.Service
	// Objects are configuration and companions, from one namespace.
	Objects []*view.Object
	// Move is the one that would delete them, and is required with Objects. What it has carried there is no consumer.
	Move *journal.Journal
	// NewNamespace is for the replacement text. When empty, it is read from the first Service's mark or alias.
	NewNamespace string
	// ClusterDomain is cluster.local when empty.
	ClusterDomain string
	// Addresses are any, by Service, that it no longer shows, such as the ClusterIP it had before it became an alias.
	Addresses map[string][]string
	// Secrets makes the search read Opaque Secrets too. With SecretsIfAllowed, a refusal to list them is no gap.
	Secrets, SecretsIfAllowed bool
	// Ignore are objects in the same namespace, as Kind/name, that go away with them.
	Ignore []string
	// Peers are other clusters for Find to search.
	Peers []survey.Peer
}

// Consumer is one place that names an object.
type Consumer struct {
	// Of is the one that is named.
	Of workload.Ref `json:"-"`
	// Context names the peer cluster that holds it.
	Context   string `json:"context,omitempty"`
	Namespace string `json:"namespace"`
	// Owner is whom to ask: the contact of the object or else of its namespace.
	Owner string `json:"owner,omitempty"`
	// Object is Kind/name.
	Object   string   `json:"object"`
	Field    string   `json:"field"`
	Spelling Spelling `json:"spelling"`
	// Found is the name as written. It is empty for a Secret.
	Found       string `json:"found,omitempty"`
	Replacement string `json:"replacement"`
	// NeedsEndpoints is set for a controller's own kind of route, which need not follow an alias.
	NeedsEndpoints bool `json:"-"`
}

// String says how it uses the object.
func (c Consumer) String() string {
	kind, name, _ := strings.Cut(c.Object, "/")
	user := view.Key{Kind: schema.GroupVersionKind{Kind: kind}, Namespace: c.Namespace, Name: name}.String()
	if c.Field == "" {
		return user + " uses it"
	}
	return user + " names it, in " + c.Field
}

// Report is what a search found. With anything in Unseen, an empty list of Consumers proves nothing.
type Report struct {
	Service   string     `json:"service"`
	Consumers []Consumer `json:"consumers"`
	Unseen    []view.Gap `json:"unseen"`
}

// Find searches every kind, in every namespace and in none. What it could not see is left in the view.
func Find(v *view.View, query Query) []Consumer {
	if len(query.Services) == 0 {
		s := newSearch(v, query)
		return s.run(s.needs, s.dormantNeeds, s.workloads, s.configuration, s.ingresses, s.services, s.secretAnnotations, s.otherKinds)
	}
	s := newSearch(v, query.afterMove(v))
	return append(s.run(append(s.knownKinds(), s.otherKinds)...), searchPeers(v, query)...)
}

// Search is the part of Find that a plan can afford for Services: no peers, and only the kinds whose fields are known.
func Search(v *view.View, query Query) []Consumer {
	s := newSearch(v, query)
	return s.run(s.knownKinds()...)
}

// Nearby is the part of Find that a plan can afford for Objects: their own namespace's Needs.
func Nearby(v *view.View, query Query) []Consumer {
	s := newSearch(v, query)
	return s.run(s.needs)
}

func (s *search) knownKinds() []func() {
	return []func(){s.workloads, s.configuration, s.ingresses, s.services, s.routes, s.customRoutes, s.mesh, s.webhooks}
}

// Target is the Services' new namespace, or "" if that is not known.
func (q Query) Target() string {
	service := q.Services[0]
	marked, _ := mark.MovingTo(service)
	if namespace := cmp.Or(q.NewNamespace, marked.Namespace); namespace != "" {
		return namespace
	}
	target := policy.NewService(service).ExternalName
	namespace, _, _ := strings.Cut(strings.TrimPrefix(target, service.Name+"."), ".")
	if target != policy.ServiceHost(service.Name, namespace, q.ClusterDomain) {
		return ""
	}
	return namespace
}

// ByService keeps the order of each Service's consumers.
func ByService(all []Consumer) map[string][]Consumer {
	found := map[string][]Consumer{}
	for _, consumer := range all {
		found[consumer.Of.Name] = append(found[consumer.Of.Name], consumer)
	}
	return found
}

// Package consumers finds the configuration that names a Service or one of its addresses.
// It sees configuration, not traffic, and reports where a name is, never the text around it.
package consumers

import (
	"cmp"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/shared/mark"
	"example.com/handover/policy"
)

const ownPrefix = policy.Group + "/"

// Query names the Services whose consumers are wanted. One search serves them all.
type Query struct {
	// Services are old ones, from one namespace, as they are now.
	Services []*corev1.Service
	// NewNamespace is for the replacement text. When empty, it is read from the first Service's mark or alias.
	NewNamespace string
	// ClusterDomain is cluster.local when empty.
	ClusterDomain string
	// Addresses are any, by Service, that it no longer shows, such as the ClusterIP it had before it became an alias.
	Addresses map[string][]string
	// Secrets makes the search read Opaque Secrets too.
	Secrets bool
	// Ignore are objects in the Services' namespace, as Kind/name, that go away with them.
	Ignore []string
	// Peers are other clusters for Find to search.
	Peers []survey.Peer
}

// Consumer is one place that names the Service.
type Consumer struct {
	// Service is the one that is named.
	Service string `json:"-"`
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

// Report is what a search found. With anything in Unseen, an empty list of Consumers proves nothing.
type Report struct {
	Service   string     `json:"service"`
	Consumers []Consumer `json:"consumers"`
	Unseen    []view.Gap `json:"unseen"`
}

// Find searches every namespace that the user may read, and every kind in the Services' own. What it could not see
// is left in the view.
func Find(v *view.View, query Query) []Consumer {
	s := searchKnownKinds(v, query.afterMove(v))
	s.otherKinds()
	return append(s.result(), searchPeers(v, query)...)
}

// Search is Find without the peers, and without the kinds whose fields are not known.
func Search(v *view.View, query Query) []Consumer { return searchKnownKinds(v, query).result() }

func searchKnownKinds(v *view.View, query Query) *search {
	s := newSearch(v, query)
	var running sync.WaitGroup
	for _, scan := range []func(){s.workloads, s.configuration, s.ingresses, s.aliases, s.routes, s.customRoutes, s.mesh, s.webhooks} {
		running.Go(scan)
	}
	running.Wait()
	return s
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
		found[consumer.Service] = append(found[consumer.Service], consumer)
	}
	return found
}

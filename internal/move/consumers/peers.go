package consumers

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/view"
)

// ForPeer asks for the Services' names alone. In another cluster the same address is another
// Service's, and no object goes away with these.
func (q Query) ForPeer() Query {
	there := Query{NewNamespace: q.Target(), ClusterDomain: q.ClusterDomain, Secrets: q.Secrets}
	for _, service := range q.Services {
		there.Services = append(there.Services, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: service.Namespace, Name: service.Name}})
	}
	return there
}

// Place is the consumer's namespace and, in a peer, the peer's context.
func (c Consumer) Place() string {
	place := cmp.Or(c.Namespace, "-")
	if c.Context != "" {
		place += " (context " + c.Context + ")"
	}
	return place
}

// Where names the object that holds the consumer, and its Place if it has one.
func (c Consumer) Where() string {
	if c.Namespace+c.Context == "" {
		return c.Object
	}
	return c.Object + " in namespace " + c.Place()
}

func searchPeers(v *view.View, query Query) (found []Consumer) {
	for _, peer := range query.Peers {
		peer.Look(v, func(there *view.View) {
			for _, consumer := range Search(there, query.ForPeer()) {
				consumer.Context = peer.Context
				found = append(found, consumer)
			}
		}, query.Services[0].Namespace, query.Target())
	}
	return found
}

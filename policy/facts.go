package policy

import (
	"iter"
	"reflect"
)

// Facts is everything that the rules need to judge one write, apart from the time.
type Facts struct {
	review review
	// routes are for the rules on Gateway API's routes, if there is any near the write.
	routes *review
	err    error
}

// Equal reports whether both would get the same verdict at one instant, because nothing differs.
func (f Facts) Equal(other Facts) bool { return reflect.DeepEqual(f, other) }

// review is the input of rego/lib/verdict.rego. Kind says which of the other fields are set.
type review struct {
	Kind string `json:"kind"`
	Now  string `json:"now"`

	Namespace *namespaceFact `json:"namespace,omitempty"`
	Previous  *namespaceFact `json:"previous,omitempty"`
	Requester *Requester     `json:"requester,omitempty"`
	Claims    []claim        `json:"claims,omitzero"`
	LetIn     []LetIn        `json:"letIn,omitzero"`
	Step      *MoveStep      `json:"step,omitempty"`
	Created   *createdFact   `json:"created,omitempty"`
	*aliasFacts

	Routes    *routeFacts     `json:"routes,omitempty"`
	RouteStep *routeStepFacts `json:"routeStep,omitempty"`

	VolumeStep *VolumeStep `json:"volumeStep,omitempty"`
}

// Unopposed reports whether no other namespace has a route near those of the write.
func (f Facts) Unopposed() bool {
	return f.err == nil && f.review.Kind == kindIngress && len(f.review.Claims) == 0 && f.routes == nil
}

// holders yields each neighbour of each claim.
func (r *review) holders() iter.Seq[holderFact] {
	return func(yield func(holderFact) bool) {
		for _, claimed := range r.Claims {
			for _, near := range claimed.Neighbours {
				if !yield(near.holderFact) {
					return
				}
			}
		}
		for i := 0; r.Routes != nil && i < len(r.Routes.Claims); i++ {
			for _, near := range r.Routes.Claims[i].Neighbours {
				if !yield(near.holderFact) {
					return
				}
			}
		}
	}
}

type namespaceFact struct {
	Name      string         `json:"name"`
	Exception typedException `json:"exception"`
}

func (n Namespace) fact() *namespaceFact { return &namespaceFact{n.Name, n.typed} }

// Requester is the authenticated user who writes a Namespace.
type Requester struct {
	Name string `json:"name"`
	// MayGrant is whether they hold the verb grant for that Namespace. Set it where nobody can be asked.
	MayGrant bool `json:"mayGrant"`
}

// NamespaceFacts returns the facts about writing a Namespace. For a new one, previous is the zero value.
func NamespaceFacts(namespace, previous Namespace, requester Requester) Facts {
	return Facts{review: review{
		Kind: "Namespace", Namespace: namespace.fact(), Previous: previous.fact(), Requester: &requester,
	}}
}

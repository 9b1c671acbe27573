package policy

import (
	"maps"
	"slices"
)

// writer is the object that is written, as its neighbours' facts need it.
type writer struct {
	objectID
	namespace Namespace
	consent   *consent
}

// holderFact is what the rules read of a neighbour, apart from its route.
type holderFact struct {
	Ref
	Contact string `json:"contact"`
	// Consent is the holder's towards the writer, and Welcome the writer's towards the holder.
	Consent *consentFact `json:"consent,omitempty"`
	Welcome *consentFact `json:"welcome,omitempty"`
	// Unsettled means that the holder may not be there yet when the write is made.
	Unsettled bool `json:"unsettled,omitempty"`
}

func (x *Index) holderFact(holder objectID, given *consent, w writer) holderFact {
	fact := holderFact{Ref: holder.Ref, Contact: x.namespaces[holder.Namespace].contact, Unsettled: x.isUnsettled(holder)}
	if holder.Namespace != w.Namespace {
		fact.Consent, fact.Welcome = given.towards(w.namespace), w.consent.towards(x.namespaceNamed(holder.Namespace))
	}
	return fact
}

func (h holderFact) textSize() int {
	return len(h.Contact) + h.Consent.textSize() + h.Welcome.textSize()
}

// MarkUnsettled says that an Ingress or route is only about to be created, along with those that are judged.
// It is then in their way, but excuses nothing, so that a verdict holds in any order of writing.
func (x *Index) MarkUnsettled(kind string, ref Ref) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.unsettled[objectID{kind, ref}] = true
}

// UnsettleAll marks everything so, and has every Ingress that is in a route's way named, and not a sample.
func (x *Index) UnsettleAll() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.allUnsettled = true
}

func (x *Index) isUnsettled(id objectID) bool { return x.allUnsettled || x.unsettled[id] }

// LetIn is an overlap that an exception on the writer's namespace once admitted.
type LetIn struct {
	Rule Rule `json:"rule"`
	// Peer is the namespace that held the route.
	Peer string `json:"peer"`
	Host string `json:"host"`
	Path string `json:"path"`
	// Anywhere is set if the record does not have every host and path.
	Anywhere bool `json:"anywhere"`
}

// HistoryWanted returns the other namespaces that the write meets, if the verdict may depend on what
// exceptions have let in. That is so when the writer's own routes are near: those may be frozen.
func (f Facts) HistoryWanted() []string {
	met, writer := map[string]bool{}, ""
	for _, input := range []*review{&f.review, f.routes} {
		if input == nil || input.Namespace == nil {
			continue
		}
		writer = input.Namespace.Name
		for holder := range input.holders() {
			met[holder.Namespace] = true
		}
	}
	if !met[writer] {
		return nil
	}
	delete(met, writer)
	return slices.Sorted(maps.Keys(met))
}

// WithHistory returns the facts with what exceptions have let in. Without it, only an expired label tells.
func (f Facts) WithHistory(letIn []LetIn) Facts {
	if f.review.LetIn = append([]LetIn{}, letIn...); f.routes != nil {
		f.routes = new(*f.routes)
		f.routes.LetIn = f.review.LetIn
	}
	return f
}

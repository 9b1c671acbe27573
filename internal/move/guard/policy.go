package guard

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Subject is an object that a policy may apply to. A pod's kind is Pod, and its name is its workload's.
type Subject struct {
	Kind, Namespace, Name   string
	Labels, NamespaceLabels map[string]string
	// Account is a pod's.
	Account string
}

// Policy is an object with the clauses by which it chooses its subjects.
type Policy struct {
	*view.Object
	clauses []clause
	// unread holds the selectors that could not be parsed.
	unread string
}

// clause is one place in a policy that names or selects objects.
type clause struct {
	// place tells the policy's rules apart, and not the alternatives within one.
	place    string
	excludes bool
	matches  func(Subject) bool
}

// Read finds a policy's clauses.
func Read(object *view.Object) *Policy {
	p := &Policy{Object: object}
	for field, value := range object.Object {
		if field != "metadata" && field != "status" {
			p.read(field, field, value, false)
		}
	}
	spec := tree.Child(object.Object, "spec")
	if spec != nil && forWholeNamespace.MatchString(p.GetKind()) && !slices.ContainsFunc(slices.Collect(maps.Keys(spec)), targeting.MatchString) {
		p.clauses = append(p.clauses, clause{place: "spec", matches: p.scope("podSelector", tree.Node{}, false)})
	}
	return p
}

func (p *Policy) read(place, field string, value any, excludes bool) {
	excludes = excludes || strings.HasPrefix(field, "exclude")
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if node, _ := item.(tree.Node); strings.Contains(place, "[") || p.scope(field, node, excludes) != nil {
				p.read(place, field, item, excludes)
			} else {
				p.read(fmt.Sprintf("%s[%d]", place, i), field, item, excludes)
			}
		}
	case tree.Node:
		if matches := p.scope(field, value, excludes); matches != nil {
			p.clauses = append(p.clauses, clause{place, excludes, matches})
		}
		for inner, child := range value {
			if !isCondition(inner, child) && !describes.MatchString(inner) {
				p.read(place+"."+inner, inner, child, excludes)
			}
		}
	}
}

// places returns where the policy takes a subject in, and where it leaves it out.
func (p *Policy) places(s Subject) (in, out sets.Set[string]) {
	in, out = sets.New[string](), sets.New[string]()
	for _, c := range p.clauses {
		if c.matches(s) {
			map[bool]sets.Set[string]{false: in, true: out}[c.excludes].Insert(c.place)
		}
	}
	return in, out
}

// AppliesTo reports whether any clause takes a subject in.
func (p *Policy) AppliesTo(s Subject) bool {
	return slices.ContainsFunc(p.clauses, func(c clause) bool { return !c.excludes && c.matches(s) })
}

var ofPeer = regexp.MustCompile(`\.((from|to)Endpoints|source|destination)$`)

// HasPeer reports whether a network policy names a subject as the other end of a connection.
func (p *Policy) HasPeer(s Subject) bool {
	return slices.ContainsFunc(p.clauses, func(c clause) bool { return ofPeer.MatchString(c.place) && c.matches(s) })
}

// Follows reports whether all of the policy that applies to one subject applies to another.
func (p *Policy) Follows(old, moved Subject) bool {
	before, after := labels.Merge(old.podLabels(), old.namespaceLabels()), labels.Merge(moved.podLabels(), moved.namespaceLabels())
	for key := range labels.Merge(before, after) {
		if before[key] != after[key] && strings.Contains(p.unread, key) {
			return false
		}
	}
	inBefore, outBefore := p.places(old)
	inAfter, outAfter := p.places(moved)
	return inAfter.IsSuperset(inBefore) && outBefore.IsSuperset(outAfter)
}

// targeting are the fields of a spec that only say what it is for.
var targeting = regexp.MustCompile(`^(target(Refs?|Selectors)|appliedTo|subject|match|matchResources|\w*[sS]elector)$`)

// Alike reports whether two objects of one kind say the same, apart from what they are for and from the names of a
// move's namespaces.
func Alike(a, b *view.Object, from, to string) bool {
	namespaces := regexp.MustCompile(`\b(` + regexp.QuoteMeta(from) + `|` + regexp.QuoteMeta(to) + `)(["./])`)
	said := func(object *view.Object) string {
		body := workload.Body(object)
		maps.DeleteFunc(tree.Child(body, "spec"), func(field string, _ any) bool { return targeting.MatchString(field) })
		encoded, _ := json.Marshal(body) // It came from JSON.
		return namespaces.ReplaceAllString(string(encoded), "$2")
	}
	return a.GroupVersionKind().GroupKind() == b.GroupVersionKind().GroupKind() && said(a) == said(b)
}

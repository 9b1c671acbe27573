// Package references finds the ties between objects without knowing their kinds: by
// name, owner and label selector. A tie is a likeness of names, and no proof. It tells where a name
// is, never the text around it.
package references

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/handover/internal/move/view"
)

// How is the way in which one object refers to another. It completes "A ... B".
type How string

// The ways.
const (
	Names     How = "names"
	Selects   How = "selects"
	IsOwnedBy How = "is owned by"
)

// Link is one reference.
type Link struct {
	From, To *view.Object
	How      How
	Field    string
	// Certain is set when the field says the kind too, and not only the name.
	Certain bool
}

// Outward returns what the moving objects name among the others.
func Outward(moving, others []*view.Object) []Link {
	movingNames, targets := byName(moving), byName(others)
	var links []Link
	for _, from := range moving {
		links = append(links, linksByName(from, targets, func(m mention, to *view.Object) bool {
			switch {
			case m.isAnnotation() && (m.whole || strings.ContainsAny(m.field.Value[:1], "{[")):
				return true
			case len(movingNames[m.name]) > 0: // An application's own name is in many of its fields.
				return false
			case m.isAnnotation() || m.field.Key == "args" || m.field.Key == "command":
				return !strings.Contains(m.field.Value, "\n") // A script is full of ordinary words.
			}
			return m.whole && !sharesLabel(m, to)
		})...)
	}
	return links
}

// Inward returns the others' references to the moving objects.
func Inward(moving, others []*view.Object) []Link {
	targets, byUID := byName(moving), map[types.UID]*view.Object{}
	for _, object := range moving {
		byUID[object.GetUID()] = object
	}
	var links []Link
	for _, from := range others {
		for _, owner := range from.GetOwnerReferences() {
			if to := byUID[owner.UID]; to != nil {
				links = append(links, Link{From: from, To: to, How: IsOwnedBy, Field: "metadata.ownerReferences", Certain: true})
			}
		}
		// What Kubernetes' own kinds refer to has fields that say so.
		builtIn := scheme.Scheme.IsGroupRegistered(from.GroupVersionKind().Group)
		named := linksByName(from, targets, func(m mention, to *view.Object) bool {
			return m.whole && !sharesLabel(m, to) && (!builtIn || m.isAnnotation() || m.field.Key == "resourceNames")
		})
		links = append(links, slices.DeleteFunc(named, func(l Link) bool { return builtIn && from.GetKind() != "Role" && isShared(l.To) })...)
		if !builtIn {
			links = append(links, linksBySelector(from, moving)...)
		}
	}
	return links
}

// isShared holds for the kinds whose originals stay, so that others may go on using them.
func isShared(object *view.Object) bool {
	return slices.Contains([]string{"ConfigMap", "Secret", "ServiceAccount"}, object.GetKind())
}

// sharesLabel holds for a label that both objects carry, which groups them and refers to neither.
func sharesLabel(m mention, to *view.Object) bool {
	return m.field.parent == "labels" && to.GetLabels()[m.field.Key] == m.field.Value
}

func byName(objects []*view.Object) map[string][]*view.Object {
	index := map[string][]*view.Object{}
	for _, object := range objects {
		index[object.GetName()] = append(index[object.GetName()], object)
	}
	return index
}

// linksByName links each mention to the namesakes whose kind it says. If it says none, plausible decides.
func linksByName(from *view.Object, targets map[string][]*view.Object, plausible func(mention, *view.Object) bool) []Link {
	var links []Link
	for _, field := range Fields(from) {
		if !mayName(field.Value, targets) {
			continue
		}
		linked := map[string]bool{}
		for m := range mentions(&field, from.GetNamespace()) {
			namesakes := targets[m.name]
			if linked[m.name] {
				continue
			}
			certain := slices.ContainsFunc(namesakes, func(to *view.Object) bool { return m.fits(to.GetKind()) == thisKind })
			for _, to := range namesakes {
				if fit := m.fits(to.GetKind()); fit == thisKind || fit == noKind && !certain && plausible(m, to) {
					links, linked[m.name] = append(links, Link{From: from, To: to, How: Names, Field: field.Path, Certain: certain}), true
				}
			}
		}
	}
	return links
}

// mayName is far cheaper than taking a large value apart, however many names there are.
func mayName(text string, names map[string][]*view.Object) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) }) {
		if names[word] != nil {
			return true
		}
	}
	return strings.Contains(text, traefikProvider)
}

func linksBySelector(from *view.Object, moving []*view.Object) []Link {
	var links []Link
	for _, s := range selectors(from) {
		for _, to := range moving {
			if s.picks(to) {
				links = append(links, Link{From: from, To: to, How: Selects, Field: s.path})
			}
		}
	}
	return links
}

package references

import (
	"regexp"
	"strings"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
)

var (
	// afterSlash is the name in namespace/name, and what goes on from it, such as a port or a path.
	afterSlash = regexp.MustCompile(`^([A-Za-z0-9_.-]+)([/:]?)`)
	// otherSlashes lead up to a/b that is an image, a chart or cert-manager's Certificate.
	otherSlashes = regexp.MustCompile(`(?i)(image|repo|repository|chart|inject-ca-from)\W*$`)
)

// Targets are objects of one namespace that others may name from anywhere.
type Targets struct {
	namespace string
	byName    map[string][]*view.Object
}

// NewTargets indexes objects of the namespace.
func NewTargets(namespace string, objects []*view.Object) Targets {
	return Targets{namespace, byName(objects)}
}

// NamedIn links each of one object's fields that names a target together with its namespace: as namespace/name, or
// beside a field that holds the namespace. The links have no From.
func (t Targets) NamedIn(fields []Field) (links []Link) {
	for i := range fields {
		field := &fields[i]
		if t.byName[field.Value] != nil && t.isBeside(field, fields) {
			links = append(links, t.links(mention{name: field.Value, field: field}, func(*view.Object) bool { return field.Key == "name" })...)
		}
		if account, found := strings.CutPrefix(field.Value, "system:serviceaccount:"+t.namespace+":"); found {
			links = append(links, t.links(mention{name: account, field: &Field{Path: field.Path, Key: "serviceAccount"}}, nil)...)
		}
		links = append(links, t.linksBySlash(field)...)
	}
	return links
}

// links leads to the namesakes whose kind the mention says. If it says none, plausible decides.
func (t Targets) links(m mention, plausible func(to *view.Object) bool) (links []Link) {
	for _, to := range t.byName[m.name] {
		if fit := m.fits(to.GetKind()); fit == thisKind || fit == noKind && plausible(to) {
			links = append(links, Link{To: to, How: Names, Field: m.field.Path, Certain: fit == thisKind})
		}
	}
	return links
}

func (t Targets) linksBySlash(field *Field) (links []Link) {
	for before, after, found := strings.Cut(field.Value, t.namespace+"/"); found; before, after, found = strings.Cut(after, t.namespace+"/") {
		before = before[max(0, len(before)-reach):]
		name, starts := afterSlash.FindStringSubmatch(after), strings.TrimRightFunc(before, func(r rune) bool { return isWordRune(r) || r == '/' }) == before
		if name == nil || !starts || strings.Contains(field.Key, "/") && describing.MatchString(field.Key) {
			continue
		}
		links = append(links, t.links(mention{name: name[1], field: field, before: before[strings.LastIndexByte(before, '\n')+1:]}, func(to *view.Object) bool {
			// Controllers take a certificate or settings in this way, under keys of all sorts.
			return (to.GetKind() == "Secret" || to.GetKind() == "ConfigMap") && name[2] == "" && !strings.Contains(field.Value, "\n") &&
				!otherSlashes.MatchString(before) && !otherSlashes.MatchString(field.Key)
		})...)
	}
	return links
}

// isBeside holds for a field such as secretName if secretNamespace, or else namespace, is the targets'.
func (t Targets) isBeside(field *Field, fields []Field) bool {
	partner := strings.TrimSuffix(folded(field.Path), "name") + "namespace"
	for _, other := range fields {
		if len(other.Path) >= len(partner) && strings.EqualFold(other.Path[len(other.Path)-len("namespace"):], "namespace") && folded(other.Path) == partner {
			return other.Value == t.namespace
		}
	}
	return tree.Text(field.siblings, "namespace") == t.namespace
}

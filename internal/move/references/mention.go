package references

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"example.com/handover/internal/move/tree"
)

// mention is a word in a field that could be an object's name.
type mention struct {
	name  string
	field *Field
	// whole is set when the value holds nothing but names.
	whole bool
	// before is the text that leads up to it on its line, which may say its kind.
	before string
}

// reach bounds how far before a name its kind is looked for.
const reach = 48

var (
	word = regexp.MustCompile(`[A-Za-z0-9_.-]+`)
	// notNames are URLs and absolute paths, whose parts are ordinary words.
	notNames = regexp.MustCompile(`[a-z]+://[^\s"',]*|(^|[\s="'])/[^\s"',]*`)
	nameList = regexp.MustCompile(`^[a-z0-9./:@-]+(, ?[a-z0-9./:@-]+)*$`)
)

// traefikProvider ends a reference that Traefik writes as <namespace>-<name>@<provider>.
const traefikProvider = "@kubernetescrd"

// isWordRune holds for what word matches.
func isWordRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '.' || r == '-'
}

// mentions yields each word of a field that names something in namespace.
func mentions(field *Field, namespace string) iter.Seq[mention] {
	return func(yield func(mention) bool) {
		if other := tree.Text(field.siblings, "namespace"); field.Key == "name" && other != "" && other != namespace {
			return
		}
		text := notNames.ReplaceAllString(field.Value, " ")
		whole := nameList.MatchString(field.Value)
		for _, span := range word.FindAllStringIndex(text, -1) {
			name, before := text[span[0]:span[1]], text[max(0, span[0]-reach):span[0]]
			if strings.HasPrefix(text[span[1]:], traefikProvider) {
				name = strings.TrimPrefix(name, namespace+"-")
			}
			if !yield(mention{name, field, whole, before[strings.LastIndexByte(before, '\n')+1:]}) {
				return
			}
		}
	}
}

// certainty is how well a mention's surroundings fit a kind.
type certainty int

const (
	// otherKind means that they name a different kind.
	otherKind certainty = iota
	noKind
	thisKind
)

// commonKinds are the endings of keys, such as secretName or configMapRef, that rule out every other kind.
var commonKinds = []string{"configmap", "secret", "serviceaccount", "service", "deployment", "ingress", "claim", "middleware", "issuer", "class"}

var (
	punctuation = regexp.MustCompile(`[^a-z0-9]+`)
	// keyEnding is what follows the kind in a key.
	keyEnding = regexp.MustCompile(`(key)?(refs?)?(names?)?$`)
)

// folded spells secretName, secret-name and SECRET_NAME alike.
func folded(key string) string { return punctuation.ReplaceAllString(strings.ToLower(key), "") }

func (m mention) fits(kind string) certainty {
	if stated := tree.Text(m.field.siblings, "kind"); m.field.Key == "name" && stated != "" {
		if stated == kind {
			return thisKind
		}
		return otherKind
	}
	kind = strings.ToLower(strings.TrimPrefix(kind, "PersistentVolume"))
	key := m.field.Key
	if key == "name" {
		key = m.field.parent
	}
	for _, lead := range []string{m.before, key} {
		stem := keyEnding.ReplaceAllString(folded(lead), "")
		endsIn := func(kind string) bool { return strings.HasSuffix(stem, kind) || strings.HasSuffix(stem, kind+"s") }
		switch {
		case endsIn(kind), kind == "deployment" && endsIn("deploy"):
			return thisKind
		case slices.ContainsFunc(commonKinds, endsIn), endsIn("namespace") && !strings.HasSuffix(m.before, "/"):
			return otherKind
		}
	}
	return noKind
}

func (m mention) isAnnotation() bool { return m.field.parent == "annotations" }

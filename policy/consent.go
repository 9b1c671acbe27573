package policy

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// MaxConsentBytes bounds each annotation of a consent, since facts repeat it. rego/lib/inventory/consent.rego has the same number.
const MaxConsentBytes = 4096

// consent is whom an Ingress or a route lets in. An object without the annotations has nil.
type consent struct {
	namespaces []string
	selector   labels.Requirements
	// paths is nil for any.
	paths []string
	// unreadable names the annotation that lets nobody in, if any.
	unreadable string
	// digest is equal for equal consents, and length is that of their text.
	digest string
	length int
}

// consentFact is a consent as it bears on one namespace. rego/lib/consent.rego reads it.
type consentFact struct {
	Admits     bool     `json:"admits"`
	With       []string `json:"with"`
	Paths      []string `json:"paths"`
	Unreadable string   `json:"unreadable"`
}

// ConsentWarnings says, under a rule's name, what is wrong with an object's consent.
func ConsentWarnings(rule Rule, annotations map[string]string) []Finding {
	if _, err := parseConsent(annotations); err != nil {
		return []Finding{{Rule: rule, Effect: EffectWarn, Problem: "the annotation " + err.Error() + "."}}
	}
	return nil
}

func readConsent(annotations map[string]string) *consent {
	read, _ := parseConsent(annotations) // The rules tell whoever it keeps out.
	return read
}

// parseConsent returns nil for an object that says nothing of sharing.
func parseConsent(annotations map[string]string) (*consent, error) {
	with, selector := annotations[AnnotationShareWith], annotations[annotationShareWithSelector]
	paths, narrowed := annotations[AnnotationSharePaths]
	if with == "" && selector == "" && !narrowed {
		return nil, nil //nolint:nilnil // Most objects have no consent, and that is no error.
	}
	for _, key := range []string{AnnotationShareWith, annotationShareWithSelector, AnnotationSharePaths} {
		if len(annotations[key]) > MaxConsentBytes {
			return &consent{unreadable: key, digest: key}, fmt.Errorf("%s is longer than %d bytes, so the object is shared with nobody", key, MaxConsentBytes)
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %t", with, selector, paths, narrowed))
	c := &consent{digest: string(sum[:16]), length: len(with) + len(selector) + len(paths)}
	var err error
	for _, name := range listed(strings.ToLower(with)) {
		if name == "*" || isLabel(name) {
			c.namespaces = append(c.namespaces, name)
		} else {
			err = fmt.Errorf("%s has %.120q, which is neither a namespace nor *; separate namespaces by commas", AnnotationShareWith, name)
		}
	}
	if narrowed {
		c.paths = []string{}
	}
	for _, path := range listed(paths) {
		if strings.HasPrefix(path, "/") {
			c.paths = append(c.paths, path)
		} else {
			err = fmt.Errorf("%s has %.120q, which does not start with /", AnnotationSharePaths, path)
		}
	}
	requirements, notParsed := labels.ParseToRequirements(selector)
	if notParsed != nil || slices.ContainsFunc(requirements, comparesNumbers) {
		c.unreadable = annotationShareWithSelector
		return c, fmt.Errorf("%s is %.120q, which is not a label selector such as env=preview", annotationShareWithSelector, selector)
	}
	c.selector = requirements
	return c, err
}

func comparesNumbers(requirement labels.Requirement) bool {
	return requirement.Operator() == selection.GreaterThan || requirement.Operator() == selection.LessThan
}

// listed returns the distinct items between commas, sorted.
func listed(typed string) (items []string) {
	for item := range strings.SplitSeq(typed, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	slices.Sort(items)
	return slices.Compact(items)
}

func (c *consent) towards(namespace Namespace) *consentFact {
	if c == nil {
		return nil
	}
	named := slices.Contains(c.namespaces, "*") || slices.Contains(c.namespaces, namespace.Name)
	selected := len(c.selector) > 0 && namespace.meets(c.selector, false)
	return &consentFact{named || selected, append([]string{}, c.namespaces...), c.paths, c.unreadable}
}

// Consent returns the namespaces and the prefixes that an Ingress or route of the index lists.
// everyPath is true if it lets somebody in and lists no prefix.
func (x *Index) Consent(kind string, ref Ref) (namespaces, paths []string, everyPath bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var given *consent
	if route := x.gateways.objects[kind][ref]; route != nil {
		given = route.consent
	} else if ingress := x.ingresses[ref]; kind == kindIngress && ingress != nil {
		given = ingress.consent
	}
	if given == nil {
		return nil, nil, false
	}
	return slices.Clone(given.namespaces), slices.Clone(given.paths), given.paths == nil
}

func (c *consent) size() int {
	if c == nil {
		return 0
	}
	const perItem = 96
	return objectBytes + 2*c.length + perItem*(len(c.namespaces)+len(c.paths)+len(c.selector))
}

func (f *consentFact) textSize() (size int) {
	if f != nil {
		for _, item := range slices.Concat(f.With, f.Paths) {
			size += len(item)
		}
	}
	return size
}

// meets reports whether the Namespace has the labels that are asked for. Of an unknown one only the name can be told.
func (n Namespace) meets(selector labels.Requirements, ifUnknown bool) bool {
	return !slices.ContainsFunc(selector, func(requirement labels.Requirement) bool {
		switch {
		case requirement.Key() == corev1.LabelMetadataName:
			return !requirement.Matches(labels.Set{corev1.LabelMetadataName: n.Name})
		case n.labels == nil:
			return !ifUnknown
		}
		return !requirement.Matches(*n.labels)
	})
}

// SharedPath gives one namespace a path, and all under it, on every host.
type SharedPath struct {
	Namespace string `json:"namespace"`
	Path      string `json:"path"`
}

func validateSharedPaths(shared []SharedPath) error {
	for i, entry := range shared {
		if !isLabel(entry.Namespace) {
			return fmt.Errorf("sharedPaths[%d].namespace is %q, which is not the name of a namespace", i, entry.Namespace)
		}
		if !strings.HasPrefix(entry.Path, "/") || strings.Trim(entry.Path, "/*") == "" {
			return fmt.Errorf("sharedPaths[%d].path is %q; use a prefix under /, such as /oauth2", i, entry.Path)
		}
	}
	return nil
}

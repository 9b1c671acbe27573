package manifest

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/handover/policy"
)

// The types of warning.
const (
	DefinedTwice       = "defined-twice"
	UnresolvedVariable = "unresolved-variable"
)

// Warning is a reason to think that the cluster would get something other than what was read.
type Warning struct {
	Position
	Type string
	// Object is Kind/namespace/name, or Kind/name.
	Object  string
	Message string
}

// Warnings returns those about objects that are applied together, in order.
func Warnings(objects []Object) []Warning {
	var warnings []Warning
	last := make(map[string]*Object, len(objects))
	for i, object := range objects {
		if !object.IsJudged() {
			continue
		}
		name := Name(object.Object)
		warnings = append(warnings, object.unresolved(name)...)
		if earlier := last[name]; earlier != nil && object.Object.GetName() != "" && object.hides(*earlier) {
			warnings = append(warnings, Warning{object.Position, DefinedTwice, name, fmt.Sprintf(
				"the one in %s replaces the one in %s, which can hide a violation.\n%s", object.source(), earlier.source(), object.adviceOnTwice(*earlier))})
		}
		last[name] = &objects[i]
	}
	return warnings
}

func (o Object) unresolved(name string) []Warning {
	var warnings []Warning
	seen := map[string]bool{}
	for _, p := range o.placeholders {
		message := fmt.Sprintf("%s holds the placeholder %.80q, so the verdict may be wrong.\nRender the file, and pipe it in.", p.field, p.text)
		key := p.text
		if p.variable != "" {
			key = p.variable
			message = fmt.Sprintf("%s uses the variable %s, which has no value here, so the verdict may be wrong.\nGive it one: --var %[2]s=VALUE", p.field, p.variable)
		}
		if !seen[key] {
			seen[key] = true
			warnings = append(warnings, Warning{Position{o.File, p.line}, UnresolvedVariable, name, message})
		}
	}
	return warnings
}

// IsJudged reports whether the rules look at the object's kind.
func (o Object) IsJudged() bool { return isJudged(o.Object.GetObjectKind().GroupVersionKind().Kind) }

// IsUnresolved reports whether the object holds a placeholder, and so may not be valid as it stands.
func (o Object) IsUnresolved() bool { return len(o.placeholders) > 0 }

// HasUnresolvedName reports whether a placeholder is in the object's name or namespace.
func (o Object) HasUnresolvedName() bool {
	return o.hasPlaceholderIn("metadata.name") || o.hasPlaceholderIn("metadata.namespace")
}

// Misleads reports whether a rule would only find fault with the spelling of a placeholder that the API server
// would never store, and so give wrong advice.
func (o Object) Misleads(rule policy.Rule) bool {
	return rule == policy.RuleExternalNameTarget && o.hasPlaceholderIn("spec.externalName")
}

func (o Object) hasPlaceholderIn(field string) bool {
	return slices.ContainsFunc(o.placeholders, func(p placeholder) bool { return p.field == field })
}

// hides reports whether replacing an earlier object of the same name can change a verdict.
func (o Object) hides(earlier Object) bool {
	if o.source() == earlier.source() {
		return false
	}
	switch object := o.Object.(type) {
	case *corev1.Service:
		other, _ := earlier.Object.(*corev1.Service)
		return object.Spec.ExternalName != "" || other.Spec.ExternalName != ""
	case *corev1.Namespace:
		return !maps.Equal(policyKeys(object.Labels), policyKeys(earlier.Object.GetLabels())) ||
			!maps.Equal(policyKeys(object.Annotations), policyKeys(earlier.Object.GetAnnotations()))
	}
	return true
}

func policyKeys(all map[string]string) map[string]string {
	ours := maps.Clone(all)
	maps.DeleteFunc(ours, func(key, _ string) bool { return !isPolicyKey(key) })
	return ours
}

func (o Object) source() string {
	if o.Kustomization != "" {
		return fmt.Sprintf("%s (built by %s)", o.Position, o.Kustomization)
	}
	return o.String()
}

func (o Object) adviceOnTwice(earlier Object) string {
	if o.Kustomization != "" && earlier.Kustomization != "" {
		return "Check each cluster's kustomizations in a run of their own."
	}
	return "If kustomize patches it or sets its namespace, check what that builds, with -k DIR. Otherwise --exclude one of the files."
}

package manifest

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/shared/controller"
	"example.com/handover/policy"
)

// placeholder is text in an object that something replaces before the object is applied.
type placeholder struct {
	text string
	// variable is its name, if it is a variable.
	variable string
	field    string
	line     int
}

const sopsValue = "ENC["

var (
	// otherPlaceholder matches Go and Jinja templates, and the <keys> of Argo CD's Vault plugin.
	otherPlaceholder = regexp.MustCompile(`\{\{.*?\}\}|(?:^|[^?P])(<[\w:/#.-]+>)`)
	defaultValue     = regexp.MustCompile(`\$\{\w+:?[=-]([^{}]*)\}`)

	claimKeys, claimPrefixes = controller.ClaimKeys()
	// The further grants hold their reasons, and are written by the CLI.
	freeTextKeys = []string{policy.AnnotationReason, policy.AnnotationContact, policy.AnnotationFurtherGrants}
)

// bearsOnVerdict reports whether the rules go by a text field. Other fields, such as nginx's
// snippets or an exception's reason, hold dollar signs and brackets of their own.
func bearsOnVerdict(path []string) bool {
	switch name := fieldName(path); {
	case path[0] == "metadata" && len(path) == 3:
		return isPolicyKey(name) && !slices.Contains(freeTextKeys, name) ||
			slices.Contains(claimKeys, name) || name == networkingv1.AnnotationIsDefaultIngressClass ||
			slices.ContainsFunc(claimPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	case name == "name", name == "namespace", name == "sectionName":
		return isOwnName(path) || slices.Contains(path, "parentRefs")
	case name == "value":
		return slices.Contains(path, "matches")
	default:
		return path[0] == "spec" && slices.Contains([]string{
			"host", "hostname", "hostnames", "path", "externalName", "type", "ingressClassName", "gatewayClassName",
		}, name)
	}
}

func isPolicyKey(key string) bool { return strings.HasPrefix(key, policy.Group+"/") }

// decodePlaceholder reports whether a value holds placeholders that matter, and if so takes note of them.
func (p *parser) decodePlaceholder(node *yaml.Node, into reflect.Value, path []string) bool {
	isText := into.Kind() == reflect.String
	if node.Kind != yaml.ScalarNode || !strings.ContainsAny(node.Value, "${<[") || isText && (!isJudged(p.current.kind.Kind) || !bearsOnVerdict(path)) {
		return false
	}
	found := placeholdersIn(node.Value, slices.Contains([]string{"path", "value"}, path[len(path)-1]))
	if p.current.hasSOPS && strings.HasPrefix(node.Value, sopsValue) {
		found, p.current.sealed = []placeholder{{text: node.Value}}, p.current.sealed || isText
	}
	for _, one := range found {
		one.field, one.line = pathName(path), p.at(node.Line).Line
		p.current.placeholders = append(p.current.placeholders, one)
	}
	switch {
	case len(found) == 0:
		return false
	case isText && path[1] == "annotations" && isPolicyKey(path[2]): // a default must grant nothing
		into.SetString(node.Value)
	case isText:
		into.SetString(defaultValue.ReplaceAllString(node.Value, "$1"))
	case into.CanInt() && !slices.Contains(path, "parentRefs") && !slices.Contains(path, "listeners"):
		// A backend's port or weight decides nothing, but a dry run needs one that is valid and not repeated.
		into.SetInt(int64(len(p.current.placeholders)))
	}
	return true
}

// placeholdersIn takes a bare $name in a URL's path, such as OData's /$metadata, for part of the path.
func placeholdersIn(value string, isURLPath bool) []placeholder {
	var found []placeholder
	for _, use := range variable.FindAllString(value, maxNotes) {
		name := nameIn(use)
		if name != "" && (!isURLPath || use != "$"+name || name == strings.ToUpper(name)) {
			found = append(found, placeholder{text: use, variable: name})
		}
	}
	if match := otherPlaceholder.FindStringSubmatch(value); match != nil && match[1] != "" {
		found = append(found, placeholder{text: match[1]})
	} else if match != nil {
		found = append(found, placeholder{text: match[0]})
	}
	return found
}

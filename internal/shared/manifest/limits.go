package manifest

import (
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"example.com/handover/internal/shared/gatewayapi"
	"example.com/handover/internal/shared/yamltree"
)

// Limits on input, beside those of package yamltree. docs/check.md states them.
const (
	// maxVariableBytes bounds what variables add to a file.
	maxVariableBytes = 64 << 20
	// maxTextLength is the most that Kubernetes and Gateway API allow in any of shortText.
	maxTextLength = 4096
	// maxTLSHostnames is TLSRoute's own limit.
	maxTLSHostnames = 1024
)

// shortText names the fields whose text is repeated in each route that an object claims.
var shortText = []string{
	"name", "generateName", "namespace", "host", "hostname", "hostnames", "externalName", "ingressClassName", "gatewayClassName",
	"sectionName", "value", "service", "method",
}

// maxItems holds Gateway API's limits on the lists in a spec, by the field's name. Where versions differ it has the widest.
var maxItems = map[string]int{
	"parentRefs": 32, "hostnames": 16, "rules": 16, "matches": 64, "headers": 16, "queryParams": 16, "backendRefs": 16,
	"filters": 16, "add": 16, "remove": 16, "set": 16,
	"allowHeaders": 64, "allowMethods": 9, "allowOrigins": 64, "exposeHeaders": 64, "allowedHeaders": 64, "allowedResponseHeaders": 64,
	"listeners": 64, "kinds": 8, "addresses": 16, "certificateRefs": 64, "caCertificateRefs": 16, "perPort": 64,
}

// withinAPILimits refuses a list or a text that the API server would refuse too. Unbounded, they multiply each other.
func (p *parser) withinAPILimits(node *yaml.Node, path []string) error {
	kind, name := p.current.kind, fieldName(path)
	switch {
	case path[0] != "spec" && !isOwnName(path):
	case node.Kind == yaml.SequenceNode && kind.Group == gatewayapi.Group:
		most, limited := maxItems[name]
		if kind.Kind == "TLSRoute" && name == "hostnames" {
			most = maxTLSHostnames
		}
		if limited && len(node.Content) > most {
			return yamltree.Errorf(node.Line, "%s has %d items, past Gateway API's limit of %d: split the %s", pathName(path), len(node.Content), most, kind.Kind)
		}
	case utf8.RuneCountInString(node.Value) > maxTextLength && slices.Contains(shortText, name):
		return yamltree.Errorf(node.Line, "%s is longer than the limit of %d characters", pathName(path), maxTextLength)
	}
	return nil
}

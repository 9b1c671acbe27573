package references

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/handover/internal/move/view"
)

// Field is one string in an object.
type Field struct {
	// Path tells the owner where to look.
	Path string
	// Key is the name that the value goes by: its own key, or an environment variable's name.
	Key   string
	Value string

	// parent is the key of the map that holds it, and siblings are that map.
	parent   string
	siblings map[string]any
}

// Walk returns every string in decoded JSON, in a stable order. path is where the value is.
func Walk(path string, value any) []Field {
	var fields []Field
	walk(Field{Path: path}, value, func(at Field, value any) bool {
		if text, ok := value.(string); ok {
			at.Value = text
			fields = append(fields, at)
		}
		return true
	})
	return fields
}

// walk visits each value, and those within it unless visit returns false.
func walk(at Field, value any, visit func(Field, any) bool) {
	if !visit(at, value) {
		return
	}
	switch value := value.(type) {
	case []any:
		path := at.Path
		for i, item := range value {
			at.Path = fmt.Sprintf("%s[%d]", path, i)
			walk(at, item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(Field{Path: strings.TrimPrefix(at.Path+"."+key, "."), Key: key, parent: at.Key, siblings: value}, value[key], visit)
		}
	}
}

var (
	// describing are the labels and annotations that say what an object is, who deployed it or what it was before.
	describing = regexp.MustCompile(`^((app|name|k8s-app|run|release|chart|heritage|component|instance|tier|role|team|owner|env|environment|version|description|job-name|deployment|service)$|` +
		`([a-z0-9.-]+\.)?(app\.kubernetes\.io|helm\.sh|kubectl\.kubernetes\.io|deployment\.kubernetes\.io|batch\.kubernetes\.io|argocd\.argoproj\.io|toolkit\.fluxcd\.io|` +
		`kapp\.k14s\.io|cattle\.io|datadoghq\.com|policy\.example\.com)/|kubernetes\.io/(change-cause|description|ingress\.class)$|service\.istio\.io/canonical-)`)

	// neverNames are the keys whose values are not the names of namespaced objects.
	neverNames = regexp.MustCompile(`^(apiVersion|kind|type|namespaces?|image|key|path|mountPath|subPath|workingDir|port|targetPort|portName|protocol|appProtocol|` +
		`container|containerName|entryPoints|resources?|verbs|apiGroups|schedulerName|[a-z]+ClassName|nodeSelector|affinity|tolerations|topologySpreadConstraints|` +
		`openAPIV3Schema|dependsOn)$`)

	// ownNames are the keys of lists and maps whose "name" names that entry and no other object.
	ownNames = regexp.MustCompile(`^(metadata|containers|initContainers|ports?|env|volumes|volumeMounts|volumeDevices|claims|resourceClaims|httpHeaders|headers|groups)$`)
)

// Fields returns the strings in which an object could name another. Its status, its selectors and a
// Secret's values are left out.
func Fields(object *view.Object) []Field {
	var fields []Field
	walk(Field{}, object.Object, func(at Field, value any) bool {
		if isOutOfScope(object, at) {
			return false
		}
		switch value := value.(type) {
		case string:
			at.Value = value
			if name, ok := at.siblings["name"].(string); ok && at.Key == "value" {
				at.Key = name
			}
			fields = append(fields, at)
		case []any:
			if at.Key == "args" || at.Key == "command" { // A flag and its value are often two items.
				at.Value = commandLine(value)
				fields = append(fields, at)
				return false
			}
		}
		return true
	})
	return fields
}

func isOutOfScope(object *view.Object, at Field) bool {
	switch at.parent {
	case "":
		return at.Key == "status" || at.Key == "apiVersion" || at.Key == "kind" || object.GetKind() == "Secret" && at.Key != "" && at.Key != "metadata"
	case "metadata":
		return at.Key != "labels" && at.Key != "annotations"
	case "labels", "annotations":
		return describing.MatchString(at.Key)
	case "data":
		return false
	}
	return neverNames.MatchString(at.Key) || isSelectorKey(at.Key) || at.Key == "name" && ownNames.MatchString(at.parent)
}

func commandLine(words []any) string {
	var line strings.Builder
	for _, word := range words {
		if text, ok := word.(string); ok {
			line.WriteString(text + " ")
		}
	}
	return strings.TrimSpace(line.String())
}

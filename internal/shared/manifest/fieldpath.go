package manifest

import (
	"slices"
	"strings"
)

// fieldName returns the last name in a path, which for a list's item is the list's.
func fieldName(path []string) string {
	if last := len(path) - 1; last == 0 || !strings.HasPrefix(path[last], "[") {
		return path[last]
	}
	return path[len(path)-2]
}

// isOwnName reports whether a path is that of the object's name or namespace.
func isOwnName(path []string) bool {
	return len(path) == 2 && path[0] == "metadata" && slices.Contains([]string{"name", "generateName", "namespace"}, path[1])
}

func pathName(path []string) string { return strings.ReplaceAll(strings.Join(path, "."), ".[", "[") }

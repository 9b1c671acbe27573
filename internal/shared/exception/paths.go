package exception

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/policy"
)

const (
	// NoHost stands in an entry for the rules that have no host.
	NoHost = "_"
	// MaxPathsSize is the most bytes of entries that a move writes. All of an object's annotations
	// may hold 256 KiB, and the hosts and kubectl's last applied copy need room too.
	MaxPathsSize = 96 << 10
)

// pathEnd makes /api, /api/, /api/* and /api(/|$)(.*) one path, as rego/lib/exception_paths.rego does.
var pathEnd = regexp.MustCompile(`(/\*?|[\s\pZ]|(\(/\|\$\)|/\?)?(\(\.\*\)|\.\*)\$?)+$`)

// PathOf returns the entry of [Terms.Paths] that names the route and no other path or host.
func PathOf(route policy.Route) string {
	return cmp.Or(route.Host, NoHost) + normalPath(strings.ReplaceAll(route.Path, ",", "%2C"))
}

// PathsOf returns the sorted entries for the routes. Past MaxPathsSize, the hosts with the longest
// lists are named whole until the rest fits, and exact is false. If the hosts alone do not fit, there are no entries.
func PathsOf(routes []policy.Route) (entries []string, exact bool) {
	for _, route := range routes {
		entries = append(entries, PathOf(route))
	}
	return fit(sortedSet(entries))
}

// ParsePath returns an entry that a person typed, as the rules will read it.
func ParsePath(typed string) (string, error) {
	host, path := splitEntry(strings.TrimSpace(typed))
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if path != "" {
		path = normalPath(path)
	}
	if host+path == "" || host != "" && host != NoHost && len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) > 0 {
		return "", fmt.Errorf("%q is not HOST/PATH, /PATH or HOST", typed)
	}
	return host + path, nil
}

func normalPath(path string) string {
	return "/" + strings.TrimPrefix(pathEnd.ReplaceAllString(path, ""), "/")
}

// splitEntry returns "" for the part that the entry leaves open.
func splitEntry(entry string) (host, path string) {
	host, _, _ = strings.Cut(entry, "/")
	return host, entry[len(host):]
}

// routes returns what Hosts and Paths allow together, as entries. The empty entry is every route.
func (t Terms) routes() []string {
	paths := t.Paths
	if len(paths) == 0 {
		paths = []string{""}
	}
	if len(t.Hosts) == 0 {
		return paths
	}
	var entries []string
	for _, entry := range paths {
		if host, path := splitEntry(entry); host == "" {
			for _, host := range t.Hosts {
				entries = append(entries, host+path)
			}
		} else if slices.Contains(t.Hosts, host) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (t Terms) coversRoutes(other Terms) bool {
	allowed := sortedSet(t.routes())
	has := func(entry string) bool {
		_, found := slices.BinarySearch(allowed, entry)
		return found
	}
	return !slices.ContainsFunc(other.routes(), func(entry string) bool {
		host, path := splitEntry(entry)
		return !slices.ContainsFunc([]string{entry, host, path, ""}, has)
	})
}

func fit(entries []string) (fitted []string, exact bool) {
	size, sizes := 0, map[string]int{}
	for _, entry := range entries {
		size += len(entry) + 1
		if host, _ := splitEntry(entry); host != "" {
			sizes[host] += len(entry) + 1
		}
	}
	if size <= MaxPathsSize {
		return entries, true
	}
	whole := map[string]bool{}
	longestFirst := func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], strings.Compare(a, b)) }
	for _, host := range slices.SortedFunc(maps.Keys(sizes), longestFirst) {
		if size > MaxPathsSize {
			whole[host], size = true, size-sizes[host]+len(host)+1
		}
	}
	if size > MaxPathsSize {
		return nil, false
	}
	for _, entry := range entries {
		if host, _ := splitEntry(entry); whole[host] {
			entry = host
		}
		fitted = append(fitted, entry)
	}
	return sortedSet(fitted), false
}

func sortedSet(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

package policy

import (
	"iter"
	"regexp"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
)

// Match is how a route's path is compared with a request's.
type Match string

// The ways to match. MatchLoose is Kubernetes' ImplementationSpecific.
const (
	MatchPrefix Match = "prefix"
	MatchExact  Match = "exact"
	MatchLoose  Match = "loose"
)

const (
	challengeRoot = "/.well-known/acme-challenge"
	// longestPrefix bounds the look-ups for one path. A longer prefix is not seen as taken over.
	longestPrefix = 1024
)

// Route is one claim of an Ingress.
type Route struct {
	// Class is empty when the Ingress names none, and so meets every class.
	Class string `json:"class"`
	// Host is empty for a rule without a host.
	Host  string `json:"host"`
	Path  string `json:"path"`
	Match Match  `json:"match"`
	// Backend is the Service that the route leads to, if it leads to one.
	Backend string `json:"backend"`
	// Group is set on a route without a host, if the Ingress asks to share a load balancer of that name.
	Group string `json:"group,omitempty"`
	// ByCharacter is set where the controller matches all that starts with the path: /apiv2 as well as /api/v2.
	ByCharacter bool `json:"byCharacter,omitempty"`
	// A Master holds a host so that each Minion, in any namespace, can add paths to it.
	Master bool `json:"master,omitempty"`
	Minion bool `json:"minion,omitempty"`
}

// Place is where routes can collide: a host and a path without its trailing slash, or a whole host.
type Place struct {
	Host      string
	Path      string
	WholeHost bool
}

// Place returns the route's own place.
func (r Route) Place() Place {
	return Place{Host: r.Host, Path: strings.TrimRight(r.Path, "/")}
}

// Surroundings yields every place from which another route could make this one break the rule.
// The rule is RuleDuplicateIngress or RuleIngressTakeover.
func (r Route) Surroundings(rule Rule, scope Scope) iter.Seq[Place] {
	own, host := r.Place(), Place{Host: r.Host, WholeHost: true}
	challenge := strings.HasPrefix(r.Path, challengeRoot)
	return func(yield func(Place) bool) {
		if !yield(own) {
			return
		}
		if (challenge || scope == ScopeHost) && !yield(host) {
			return
		}
		if rule != RuleIngressTakeover {
			return
		}
		for end := range min(len(own.Path), longestPrefix) {
			if own.Path[end] == '/' && !yield(Place{Host: r.Host, Path: own.Path[:end]}) {
				return
			}
		}
		if label, parent, ok := strings.Cut(r.Host, "."); ok && label != "*" {
			yield(Place{Host: "*." + parent, WholeHost: true})
		}
	}
}

// stems yields the places from which a route that matches by character reaches this one, and Surroundings does not.
func (r Route) stems() iter.Seq[Place] {
	path := r.Place().Path
	return func(yield func(Place) bool) {
		for end := 1; end < min(len(path), longestPrefix); end++ {
			if path[end] != '/' && !yield(Place{Host: r.Host, Path: path[:end]}) {
				return
			}
		}
	}
}

// anyRest is how a path that is a regular expression ends, to match all that is under it.
var anyRest = regexp.MustCompile(`(?:\((/)\|\$\)|/\?)?(?:\(\.\*\)|\.\*)\$?$`)

// withoutAnyRest makes /api/ of /api(/|$)(.*), and / of /(.*).
func withoutAnyRest(path string, pathType *networkingv1.PathType) string {
	if ptr.Deref(pathType, "") == networkingv1.PathTypeExact || !strings.Contains(path, ".*") {
		return path
	}
	return anyRest.ReplaceAllString(path, "$1")
}

func normalPath(path string, pathType *networkingv1.PathType) (string, Match) {
	match := MatchLoose
	switch {
	case pathType != nil && *pathType == networkingv1.PathTypeExact:
		match = MatchExact
	case pathType != nil && *pathType == networkingv1.PathTypePrefix:
		match = MatchPrefix
	case strings.HasSuffix(path, "/*"):
		// How the AWS and GCE controllers spell a prefix.
		path, match = strings.TrimSuffix(path, "*"), MatchPrefix
	}
	if trimmed := strings.TrimRight(path, "/"); match == MatchPrefix {
		path = trimmed
	} else if trimmed != path {
		path = path[:len(trimmed)+1]
	}
	if path == "" {
		path = "/"
	}
	return strings.Clone(path), match // so that the slashes that were cut off can be freed
}

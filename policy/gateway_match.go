package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const matchRegex Match = "regex"

// requestMatch is one match of a route, with its defaults filled in.
type requestMatch struct {
	Path  string `json:"path"`
	Match Match  `json:"match"`
	// Stem is the start of every path that is matched.
	Stem string `json:"stem"`
	// Conditions are keyed "method", "header <name>" or "query <name>". A value starts with = or, for a pattern, ~.
	Conditions map[string]string `json:"conditions"`
	// Backend is the first Service of the route's own namespace that gets traffic.
	Backend string `json:"backend"`

	// backends are all the Services that get traffic.
	backends []Ref
	// answers is whether there is a redirect, or a backend of any kind that gets traffic.
	answers bool
	// upgrades is whether it only redirects, and keeps the host and the path.
	upgrades bool
	// target is a digest of what its rule does with a request.
	target string
	// rank is the match's part of the priority that Traefik gives it.
	rank int
}

func newMatch(path string, match Match) *requestMatch {
	if match == MatchPrefix {
		path = cmp.Or(strings.TrimRight(path, "/"), "/")
	}
	if match == matchRegex {
		return &requestMatch{Path: path, Match: match, Stem: literalStart(path)}
	}
	return &requestMatch{Path: path, Match: match, Stem: path}
}

var (
	anchoredLiteral = regexp.MustCompile(`^\^([\w/-]*)(?:[^?*{]|$)`)
	groupOfWords    = regexp.MustCompile(`\([\w|/-]*\)`)
)

// literalStart is empty for a pattern without ^, which Traefik looks for anywhere in a path.
func literalStart(pattern string) string {
	literal := anchoredLiteral.FindStringSubmatch(pattern)
	if literal == nil || strings.Contains(groupOfWords.ReplaceAllString(pattern, ""), "|") {
		return ""
	}
	return literal[1]
}

// require adds a condition. Of two on one name, only the first counts.
func (m *requestMatch) require(key, value string, pattern bool) {
	if m.Conditions == nil {
		m.Conditions = map[string]string{}
	}
	switch {
	case m.Conditions[key] != "":
	case pattern:
		m.Conditions[key] = "~" + value
	default:
		m.Conditions[key] = "=" + value
	}
}

func digestOf(parts ...any) string {
	encoded, _ := json.Marshal(parts) // They were read from JSON.
	sum := sha256.Sum256(encoded)
	return string(sum[:16])
}

func (m *requestMatch) leadTo(namespace string, backend gatewayv1.BackendRef) {
	if ptr.Deref(backend.Weight, 1) == 0 {
		return
	}
	if m.answers = true; ptr.Deref(backend.Group, "") != "" || ptr.Deref(backend.Kind, "Service") != "Service" {
		return
	}
	service := refFrom(namespace, backend.Namespace, backend.Name)
	if m.backends = append(m.backends, service); m.Backend == "" && service.Namespace == namespace {
		m.Backend = service.Name
	}
}

// orDefault gives an empty list the one item that the API means by it.
func orDefault[T any](items []T) []T {
	if len(items) == 0 {
		return make([]T, 1)
	}
	return items
}

func httpMatches(route *gatewayv1.HTTPRoute) (matches []*requestMatch) {
	rules := orDefault(route.Spec.Rules)
	for i, rule := range rules {
		target := requestMatch{answers: slices.ContainsFunc(rule.Filters, func(f gatewayv1.HTTPRouteFilter) bool { return f.RequestRedirect != nil })}
		target.target = digestOf(rule.BackendRefs, rule.Filters)
		for _, backend := range rule.BackendRefs {
			target.leadTo(route.Namespace, backend.BackendRef)
		}
		for _, written := range orDefault(rule.Matches) {
			match := httpMatch(written)
			match.Backend, match.backends, match.answers, match.target = target.Backend, target.backends, target.answers, target.target
			match.rank, match.upgrades = match.rank+len(rules)-i, onlyUpgrades(rule)
			matches = append(matches, match)
		}
	}
	return matches
}

func onlyUpgrades(rule gatewayv1.HTTPRouteRule) bool {
	if len(rule.Filters) != 1 {
		return false
	}
	redirect := rule.Filters[0].RequestRedirect
	return redirect != nil && redirect.Hostname == nil && redirect.Path == nil
}

func httpMatch(written gatewayv1.HTTPRouteMatch) *requestMatch {
	path := ptr.Deref(written.Path, gatewayv1.HTTPPathMatch{})
	value, how := ptr.Deref(path.Value, "/"), MatchPrefix
	switch ptr.Deref(path.Type, "") {
	case gatewayv1.PathMatchExact:
		how = MatchExact
	case gatewayv1.PathMatchRegularExpression:
		how = matchRegex
	}
	match := newMatch(value, how)
	match.rank = traefikRouteRank(value, how, written)
	if written.Method != nil {
		match.require("method", string(*written.Method), false)
	}
	for _, header := range written.Headers {
		match.require("header "+strings.ToLower(string(header.Name)), header.Value, ptr.Deref(header.Type, "") == gatewayv1.HeaderMatchRegularExpression)
	}
	for _, query := range written.QueryParams {
		match.require("query "+string(query.Name), query.Value, ptr.Deref(query.Type, "") == gatewayv1.QueryParamMatchRegularExpression)
	}
	return match
}

func grpcMatches(route *gatewayv1.GRPCRoute) (matches []*requestMatch) {
	for _, rule := range orDefault(route.Spec.Rules) {
		var target requestMatch
		target.target = digestOf(rule.BackendRefs, rule.Filters)
		for _, backend := range rule.BackendRefs {
			target.leadTo(route.Namespace, backend.BackendRef)
		}
		for _, written := range orDefault(rule.Matches) {
			match := grpcPath(ptr.Deref(written.Method, gatewayv1.GRPCMethodMatch{}))
			match.Backend, match.backends, match.answers, match.target = target.Backend, target.backends, target.answers, target.target
			for _, header := range written.Headers {
				match.require("header "+strings.ToLower(string(header.Name)), header.Value, ptr.Deref(header.Type, "") == gatewayv1.GRPCHeaderMatchRegularExpression)
			}
			matches = append(matches, match)
		}
	}
	return matches
}

// grpcPath returns the HTTP path of a call, which is /<service>/<method>.
func grpcPath(call gatewayv1.GRPCMethodMatch) *requestMatch {
	const anyName = "[^/]+"
	service, method := ptr.Deref(call.Service, ""), ptr.Deref(call.Method, "")
	switch {
	case service == "" && method == "":
		return newMatch("/", MatchPrefix)
	case service == "" || ptr.Deref(call.Type, "") == gatewayv1.GRPCMethodMatchRegularExpression:
		return newMatch("/"+cmp.Or(service, anyName)+"/"+cmp.Or(method, anyName), matchRegex)
	case method == "":
		return newMatch("/"+service, MatchPrefix)
	}
	return newMatch("/"+service+"/"+method, MatchExact)
}

// connectionMatch returns the one match of a route that takes whole connections.
func connectionMatch[Rule any](namespace string, rules []Rule, backends func(Rule) []gatewayv1.BackendRef) []*requestMatch {
	match := newMatch("/", MatchPrefix)
	match.target = digestOf(rules)
	for _, rule := range rules {
		for _, backend := range backends(rule) {
			match.leadTo(namespace, backend)
		}
	}
	return []*requestMatch{match}
}

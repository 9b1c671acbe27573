package gateway

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// Where two matches rank alike, a request goes to the earlier rule of a route, or to the older route. A move
// changes both. All other precedence is the same whichever route holds a match.

const exact, prefix, pattern = "Exact", "PathPrefix", "RegularExpression"

type match struct {
	path, how string
	// values are those that a method, header or query must have. The counts include patterns.
	values                    map[string]string
	methods, headers, queries int
}

// matchesOf gives a rule without matches, as all of a TCPRoute's are, the one that takes everything.
func matchesOf(rule node) (matches []match) {
	written := tree.Items(rule, "matches")
	if len(written) == 0 {
		written = []node{nil}
	}
	for _, one := range written {
		m := match{path: cmp.Or(tree.Text(one, "path", "value"), "/"), how: cmp.Or(tree.Text(one, "path", "type"), prefix), values: map[string]string{}}
		if call := tree.Child(one, "method"); call != nil {
			m.path, m.how = grpcPath(call)
		} else if method := tree.Text(one, "method"); method != "" {
			m.methods, m.values["method"] = 1, method
		}
		m.headers = m.require(tree.Items(one, "headers"), func(name string) string { return "header " + strings.ToLower(name) })
		m.queries = m.require(tree.Items(one, "queryParams"), func(name string) string { return "query " + name })
		matches = append(matches, m)
	}
	return matches
}

func (m match) require(conditions []node, key func(name string) string) int {
	for _, condition := range slices.Backward(conditions) { // Of two on one name, only the first counts.
		if name := key(tree.Text(condition, "name")); tree.Text(condition, "type") == pattern {
			delete(m.values, name)
		} else {
			m.values[name] = tree.Text(condition, "value")
		}
	}
	return len(conditions)
}

func grpcPath(call node) (path, how string) {
	service, method := tree.Text(call, "service"), tree.Text(call, "method")
	switch {
	case service == "" || tree.Text(call, "type") == pattern:
		return "/" + cmp.Or(service, ".+") + "/" + cmp.Or(method, ".+"), pattern
	case method == "":
		return "/" + service, prefix
	}
	return "/" + service + "/" + method, exact
}

// stem is the start of every path that is matched. Traefik looks for a pattern without ^ anywhere in a path.
func (m match) stem() string {
	if m.how != pattern {
		return strings.TrimRight(m.path, "/")
	}
	rest, anchored := strings.CutPrefix(m.path, "^")
	compiled, err := regexp.Compile(rest)
	if !anchored || err != nil || strings.Contains(rest, "|") {
		return ""
	}
	literal, _ := compiled.LiteralPrefix()
	return literal
}

func (m match) mayIntersect(other match) bool {
	for key, value := range m.values {
		if theirs, set := other.values[key]; set && theirs != value {
			return false
		}
	}
	if m.how == exact && other.how == exact {
		return m.path == other.path
	}
	return strings.HasPrefix(m.stem(), other.stem()) || strings.HasPrefix(other.stem(), m.stem())
}

// points are Traefik's, to which it adds one for each later rule of the route.
func (m match) points() int {
	points := 1000*m.methods + 100*m.headers + 10*m.queries
	switch {
	case m.how == exact:
		return points + 100_000
	case m.how == prefix && m.path == "/":
		return points + 1
	}
	return points + 10_000 + 100*len(m.path)
}

// mayTie takes the most rules that either's route has. The order of two patterns is left to each implementation.
func (m match) mayTie(other match, rules int) bool {
	alike := m.how == other.how && (m.how == pattern || m.stem() == other.stem() && m.methods == other.methods && m.headers == other.headers && m.queries == other.queries)
	return m.mayIntersect(other) && (alike || max(m.points()-other.points(), other.points()-m.points()) < rules)
}

// tie returns a path on which a rule of each list may tie with another outcome, or "". Both are spelt for one namespace.
func tie(these, those []node, rules int) string {
	for _, a := range these {
		for _, b := range those {
			if equalBut(a, b, "matches", "name") {
				continue
			}
			others := matchesOf(b)
			for _, m := range matchesOf(a) {
				if slices.ContainsFunc(others, func(other match) bool { return m.mayTie(other, rules) }) {
					return m.path
				}
			}
		}
	}
	return ""
}

// hostsOf gives "" for a route without hostnames.
func hostsOf(route *view.Object) []string {
	if hosts := tree.Texts(specOf(route), "hostnames"); len(hosts) > 0 {
		return hosts
	}
	return []string{""}
}

// sharingHost returns a namespace's routes of the same kind that have one of a route's hostnames, or like it have none.
func sharingHost(s *stage.State, route *view.Object, namespace string) []*view.Object {
	return workload.Indexed(s.View, view.Key{Kind: route.GroupVersionKind(), Namespace: namespace}, "hosts", hostsOf, hostsOf(route)...)
}

// shareListener reports whether two routes may be on one listener.
func shareListener(a, b *view.Object) bool {
	return slices.ContainsFunc(parentsOf(a), func(ref node) bool {
		p := parentOf(ref, a.GetNamespace())
		return slices.ContainsFunc(parentsOf(b), func(ref node) bool {
			q := parentOf(ref, b.GetNamespace())
			return p.target == q.target && (p.section == "" || q.section == "" || p.section == q.section) && (p.port == 0 || q.port == 0 || p.port == q.port)
		})
	})
}

// checkTies makes sure that no request changes backend when the rules go to a route of their own.
func checkTies(s *stage.State, p placement, refuse func(format string, args ...any)) {
	j, moving, size := s.Journal, rulesOf(p.wanted), len(rulesOf(p.plain))
	_, rest := oldSide(s).split(p.plain)
	if path := tie(moving, oldSide(s).carry(rest, j.To), size); path != "" {
		refuse("%s cannot be split: on %s only the order of its rules decides between one that moves and one that stays. Make one match narrower, or move the Services together.", view.Name(p.old), path)
	}
	for _, other := range slices.Concat(sharingHost(s, p.old, j.From), sharingHost(s, p.old, j.To)) {
		if other == p.old || other == p.stored || !shareListener(p.old, other) {
			continue
		}
		theirs := backends{other.GetNamespace(), j.Services()}.carry(rulesOf(unweighted(s, other)), j.To)
		if path := tie(moving, theirs, max(size, len(theirs))); path != "" {
			refuse("%s and %s match the same requests on %s, and which one gets them could change. Remove the rule that should not.", view.Name(p.old), view.Name(other), path)
		}
	}
}

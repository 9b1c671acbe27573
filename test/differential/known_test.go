//go:build e2e

package differential

import "slices"

// known is a story whose last write must have one outcome.
type known struct {
	name  string
	want  outcome
	story story
}

func ingress(hosts, path string) side {
	return side{ingress: true, hosts: hosts, matches: []string{path}}
}

func route(hosts, match string) side { return side{hosts: hosts, matches: []string{match}} }

func (s side) sharing(to string, paths ...string) side {
	s.consent = consent{to, paths}
	return s
}

func (s side) with(priority, matcher string) side {
	s.priority, s.matcher = priority, matcher
	return s
}

// after has the guest create its object beside the holder's, and then edit it.
func after(held side, written ...side) story {
	s := story{{holder, "web", held}}
	for _, next := range written {
		s = append(s, write{guest, "web", next})
	}
	return s
}

func knownStories() []known {
	return slices.Concat(betweenKinds(ingress, ingress), betweenKinds(route, route), betweenKinds(ingress, route), betweenKinds(route, ingress), []known{
		{"a prefix over a short exact path", stopped, after(ingress(host, "=/api"), ingress(host, "/"))},
		{"a prefix around a prefix", harmless, after(ingress(host, "/api"), ingress(host, "/"))},
		{"a priority", stopped, after(ingress(host, "/api"), ingress(host, "/").with("999", ""))},
		{"a priority by an edit", stopped, after(ingress(host, "/api"), ingress(host, "/"), ingress(host, "/").with("999", ""))},
		{"a priority over a route", stopped, after(route(host, "/api"), ingress(host, "/").with("200000", ""))},
		{"a pattern", stopped, after(ingress(host, "/api"), ingress(host, "/web|.*").with("", "PathRegexp"))},
		{"a pattern by an edit", stopped, after(ingress(host, "/api"), ingress(host, "/web|.*").with("", "default"), ingress(host, "/web|.*").with("", "PathRegexp"))},
		{"a pattern out of the shared paths", stopped, after(ingress(host, "/").sharing("guest", "/web"), ingress(host, "/web|.*").with("", "PathRegexp"))},
		{"a long path with no host", stopped, after(ingress(host, "/"), ingress("", longPath))},
		{"a path on a wildcard", stopped, after(ingress(host, "/"), ingress(wildcard, longPath))},
		{"a method", stopped, after(route(host, "/api"), route(host, "/api POST"))},
		{"a preview by header", consented, after(route(host, "/").sharing("selector"), route(host, "/ x-env:a"))},
		{"a prefix over the matcher Path", stopped, after(ingress(host, "/apiv2").with("", "Path"), ingress(host, "/api"))},
		{"a prefix around a negative priority", stopped, after(ingress(host, "/api").with("-1", ""), ingress(host, "/"))},
	})
}

func betweenKinds(held, written func(hosts, path string) side) []known {
	whole, inside := held(host, "/"), written(host, "/web")
	return []known{
		{"another host", harmless, after(whole, written("c.example.test", "/"))},
		{"another path", harmless, after(held(host, "/api"), inside)},
		{"a path inside", stopped, after(whole, inside)},
		{"a path inside, by an edit", stopped, after(whole, written("c.example.test", "/web"), inside)},
		{"a host under a wildcard", stopped, after(held(wildcard, "/"), inside)},
		{"a host beside no host", stopped, after(held("", "/"), inside)},
		{"the challenge", stopped, after(whole, written(host, "="+challenge))},
		{"consent by name", consented, after(whole.sharing("guest"), inside)},
		{"consent by labels", consented, after(whole.sharing("selector"), inside)},
		{"consent for another namespace", stopped, after(whole.sharing("stranger"), inside)},
		{"the writer's own consent", stopped, after(whole, inside.sharing("*"))},
		{"under the shared paths", consented, after(whole.sharing("guest", "/web"), inside)},
		{"beside the shared paths", stopped, after(whole.sharing("guest", "/api"), inside)},
		{"out of the shared paths, by an edit", stopped, after(whole.sharing("guest", "/web"), inside, written(host, "/api"))},
		{"an equal route, in spite of consent", refused, after(held(host, "/web").sharing("*"), inside)},
		{"the challenge, in spite of consent", stopped, after(whole.sharing("*"), written(host, "="+challenge))},
	}
}

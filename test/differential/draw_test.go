//go:build e2e

package differential

import (
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	host, wildcard = "a.example.test", "*.example.test"
	longHost       = "a-name-that-is-rather-longer.example.org"
	challenges     = "/.well-known/acme-challenge/"
	challenge      = challenges + "token"
	longPath       = "/web/accounts/sign-in/with-a-password"
)

type drawer struct{ *rand.Rand }

func oneOf[T any](d drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d drawer) story() story {
	held, first := write{holder, "web", d.side(d.IntN(2) == 0)}, write{guest, "web", d.side(d.IntN(2) == 0)}
	if held.consent.to = oneOf(d, "", "", "", "", "stranger", "guest", "selector", "*"); held.consent.to != "" {
		held.consent.paths = oneOf(d, nil, []string{"/api"}, []string{"/api/v1", "/web"})
	}
	edit, more := write{guest, "web", d.edit(first.side)}, write{guest, "more", d.side(d.IntN(2) == 0)}
	return oneOf(d, story{held, first, edit}, story{held, first, edit}, story{held, first, more}, story{first, held, edit}, story{first, held, more})
}

func (d drawer) side(ingress bool) side {
	hosts := []string{host, host, host, host, "b." + host, wildcard, ""}
	paths := []string{"/", "/", "/", "/api", "/api", "/api/", "/api/v1", "/apiv2", "/web", longPath, "=/api", "=/api/v1", "/.well-known", "=" + challenge}
	if ingress {
		drawn := side{ingress: true, hosts: oneOf(d, hosts...), matches: []string{oneOf(d, paths...)}}
		drawn.priority = oneOf(d, "", "", "", "", "", "", "", "", "-1", "1", "999", "200000")
		drawn.matcher = oneOf(d, "", "", "", "", "", "", "default", "Path", "PathPrefix", "PathRegexp")
		if drawn.matcher == "PathRegexp" {
			drawn.matches = []string{oneOf(d, "/v1", "/api/v[0-9]", "/web|.*")}
		}
		return drawn
	}
	drawn := side{hosts: oneOf(d, append(hosts, wildcard+" "+longHost)...)}
	for range 1 + d.IntN(4)/3 {
		path := oneOf(d, append(paths, "~^/api/v[0-9]", "~/v1")...)
		drawn.matches = append(drawn.matches, path+oneOf(d, "", "", "", "", "", " POST", " x-env:a", " x-env:b", " ?q=1"))
	}
	return drawn
}

// edit mostly changes one thing, since the webhook judges only what an edit adds.
func (d drawer) edit(before side) side {
	after, other := before, d.side(before.ingress)
	switch choice := d.IntN(5); {
	case choice == 0:
		after.hosts = other.hosts
	case choice == 1:
		after.matches = other.matches
	case choice == 2 && before.ingress:
		after.priority = oneOf(d, "", "999", "200000")
	case choice == 3 && before.ingress:
		after.matcher = oneOf(d, "default", "Path", "PathPrefix", "PathRegexp")
	case choice == 2 && before.hosts != "" && !strings.Contains(before.hosts, longHost):
		after.hosts += " " + longHost
	case choice == 3:
		after.matches = slices.Concat(before.matches, other.matches)
	default:
		return other
	}
	if after.ingress && after.matcher != "PathRegexp" && strings.ContainsAny(after.matches[0], "[|") {
		return other
	}
	return after
}

type request struct{ host, path, method, env, query string }

// requests has one for each corner that the story's hosts, paths and conditions can tell apart.
func (s story) requests() (all []request) {
	conditional := slices.ContainsFunc(s, func(w write) bool { return strings.Contains(strings.Join(w.matches, ""), " ") })
	for _, host := range []string{host, "b." + host, "c.example.test", longHost, "other.test"} {
		for _, path := range []string{
			"/", "/api", "/api/", "/api/x", "/api/v1", "/api/v1/x", "/api/v2", "/apiv2", "/apiv2/v1", "/web", "/web/v1", "/v1",
			longPath, "/.well-known", challenge,
		} {
			if all = append(all, request{host, path, "GET", "", ""}); conditional {
				all = append(all, request{host, path, "POST", "", ""}, request{host, path, "GET", "", "q=1"},
					request{host, path, "POST", "a", "q=1"}, request{host, path, "POST", "b", "q=1"})
			}
		}
	}
	return all
}

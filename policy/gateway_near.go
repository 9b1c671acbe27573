package policy

import (
	"maps"
	"strings"
)

// These tests choose the claims that the rules are shown. They may pass a claim that the rules
// then find harmless, but must never hold back one that they would not.

// kindsMeeting returns the kinds that compete with this one.
func kindsMeeting(kind string) []string {
	if kind == kindTCPRoute || kind == kindUDPRoute {
		return []string{kind}
	}
	kinds := []string{kindHTTPRoute, kindGRPCRoute, kindTLSRoute, kindIngress}
	if kind == kindListenerSet {
		return append(kinds, kind)
	}
	return kinds
}

// excludeEachOther reports whether a listener accepts only one of two kinds on a host.
func excludeEachOther(a, b string) bool {
	return a == kindHTTPRoute && b == kindGRPCRoute || a == kindGRPCRoute && b == kindHTTPRoute
}

// pathsAside reports whether two kinds compete for a host whatever their paths.
func pathsAside(a, b string) bool {
	return excludeEachOther(a, b) || a == kindListenerSet || (a == kindTLSRoute) != (b == kindTLSRoute)
}

func (s site) sharesListener(other site) bool {
	return (s.Port == 0 || other.Port == 0 || s.Port == other.Port) &&
		(s.Section == "" || other.Section == "" || s.Section == other.Section || s.Parent != other.Parent)
}

// downgrades reports whether the group answers over plain HTTP for a host that the other serves only over TLS.
func (g claimGroup) downgrades(held claimGroup) bool { return g.Plain && held.TLSOnly }

func (s site) sharesHost(other site) bool {
	return hostCovers(s.Host, other.Host) || hostCovers(other.Host, s.Host)
}

func (m *requestMatch) isChallenge() bool { return strings.HasPrefix(m.Path+"/", challengeRoot+"/") }

func (m *requestMatch) leadsToChallenges() bool { return strings.HasPrefix(challengeRoot, m.Stem) }

func (m *requestMatch) mayEqual(other *requestMatch) bool {
	return strings.TrimRight(m.Path, "/") == strings.TrimRight(other.Path, "/") && maps.Equal(m.Conditions, other.Conditions)
}

func (m *requestMatch) mayIntersect(other *requestMatch) bool {
	for key, value := range m.Conditions {
		if theirs := other.Conditions[key]; strings.HasPrefix(value, "=") && strings.HasPrefix(theirs, "=") && value != theirs {
			return false
		}
	}
	return nested(m.Stem, other.Stem)
}

// mayCover reports whether a held match may already get every request of the claimed one.
func (g claimGroup) mayCover(match *requestMatch, claimed site, wanted *requestMatch) bool {
	return hostCovers(g.Host, claimed.Host) && (strings.HasPrefix(wanted.Stem, match.Stem) || match.Stem == "/") && match.mayIntersect(wanted)
}

// mayWin reports whether a claimed match may get a request that a held one also matches.
func (g claimGroup) mayWin(match *requestMatch, held claimGroup, rival *requestMatch) bool {
	if !match.mayIntersect(rival) {
		return false
	}
	narrower := g.Host != held.Host && hostCovers(held.Host, g.Host)
	pattern := match.Match == matchRegex || rival.Match == matchRegex
	specific := len(match.Stem) > len(rival.Stem) || match.Stem == rival.Stem && (match.Match == MatchExact || len(match.Conditions) > 0)
	unranked := g.Kind == kindGRPCRoute || held.Kind == kindGRPCRoute
	return narrower || pattern || specific || g.rankedWith(held.Kind) && (unranked || g.rank+match.rank >= held.rank+rival.rank)
}

// rankedWith reports whether Traefik's order counts, as it also does where no standard gives one.
func (g claimGroup) rankedWith(kind string) bool {
	return g.Traefik || g.Kind == kindIngress || kind == kindIngress
}

// mayOutrankLonger reports whether a match may win over longer paths that a kind has on its own host.
func (g claimGroup) mayOutrankLonger(match *requestMatch, kind string) bool {
	belowEveryPath := kind == kindHTTPRoute && g.Kind != kindGRPCRoute && g.rank+match.rank < traefikPathRank
	return match.Match == matchRegex || g.rankedWith(kind) && !belowEveryPath
}

package policy

import (
	"slices"
	"strings"

	"github.com/tidwall/btree"
)

// shelfSearch lists the objects on one shelf that may hold something near a group of claims.
// Each of its methods returns false once visit has asked for no more.
type shelfSearch struct {
	shelf *btree.BTreeG[filing]
	// kind is that of the shelf's objects.
	kind  string
	group claimGroup
	// anyPath is whether objects count whatever their paths.
	anyPath bool
	// visit is given nil for a filing that was looked at and passed over.
	visit func(holder *Ref) bool
}

// duplicates looks where an equal claim would be filed.
func (s shelfSearch) duplicates() bool {
	if excludeEachOther(s.group.Kind, s.kind) {
		return s.takeovers()
	}
	for _, host := range slices.Compact([]string{backwards(s.group.filedHost()), ""}) {
		if s.anyPath && host == backwards(s.group.filedHost()) {
			if !s.startingWith(host, "") {
				return false
			}
			continue
		}
		if !s.at(host, "") || slices.ContainsFunc(s.group.matches, func(match *requestMatch) bool { return !s.atPath(host, match.Stem) }) {
			return false
		}
	}
	return true
}

// atPath visits a path with and without its last slashes.
func (s shelfSearch) atPath(host, path string) bool {
	bare := strings.TrimRight(path, "/")
	return s.at(host, bare) && s.at(host, bare+"/") && (len(path) <= len(bare)+1 || s.at(host, path))
}

// takeovers looks on the claims' own host, on the wildcards above it, and on the hosts under it.
func (s shelfSearch) takeovers() bool {
	return s.onHost(backwards(s.group.filedHost()), false) && s.above() && s.hostsUnder()
}

func (s shelfSearch) above() bool {
	return !slices.ContainsFunc(hostAndAbove(s.group.filedHost())[1:], func(host string) bool { return !s.onHost(backwards(host), true) })
}

// ownHost looks at all that is on the claims' own host.
func (s shelfSearch) ownHost() bool {
	return s.startingWith(backwards(s.group.filedHost()), "") && s.at("", "")
}

// inside looks at longer paths on the claims' own host, and on the hosts under it.
func (s shelfSearch) inside() bool {
	host := backwards(s.group.filedHost())
	return !slices.ContainsFunc(s.group.matches, func(match *requestMatch) bool { return !s.startingWith(host, match.Stem) }) && s.hostsUnder()
}

// outranked looks at longer and shorter paths on the claims' own host, on no host, and on the hosts under it.
func (s shelfSearch) outranked() bool {
	return s.onHost(backwards(s.group.filedHost()), true) && s.onHost("", true) && s.hostsUnder()
}

func (s shelfSearch) hostsUnder() bool {
	own := s.group.filedHost()
	if own != "" && !strings.HasPrefix(own, "*.") {
		return true
	}
	more, under := true, backwards(strings.TrimPrefix(own, "*"))
	s.shelf.Ascend(filing{host: under}, func(filed filing) bool {
		if !strings.HasPrefix(filed.host, under) {
			return false
		}
		if !s.anyPath && !slices.ContainsFunc(s.group.matches, func(match *requestMatch) bool { return nested(match.Stem, filed.stem) }) {
			filed.holder = nil
		}
		more = s.visit(filed.holder)
		return more
	})
	return more
}

func (s shelfSearch) onHost(host string, wider bool) bool {
	if s.anyPath || wider && !s.group.Traefik {
		return s.startingWith(host, "")
	}
	for _, match := range s.group.matches {
		if !s.leadingTo(host, match.Stem) {
			return false
		}
		if (wider || s.group.mayOutrankLonger(match, s.kind)) && !s.startingWith(host, match.Stem) {
			return false
		}
	}
	return true
}

// leadingTo visits the filings whose stem is a start of path. Each seek skips to the next start that could be one.
func (s shelfSearch) leadingTo(host, path string) bool {
	for {
		var last *filing
		s.shelf.Descend(filing{host: host, stem: path + "\x00"}, func(filed filing) bool {
			last = &filed
			return false
		})
		if last == nil || last.host != host {
			return s.visit(nil)
		}
		shared := 0
		for shared < min(len(path), len(last.stem)) && path[shared] == last.stem[shared] {
			shared++
		}
		if shared == len(last.stem) {
			if more := s.at(host, last.stem); !more || shared == 0 {
				return more
			}
			shared--
		}
		if path = path[:shared]; !s.visit(nil) {
			return false
		}
	}
}

func (s shelfSearch) at(host, stem string) bool {
	return s.from(host, stem, func(filed string) bool { return filed == stem })
}

func (s shelfSearch) startingWith(host, start string) bool {
	return s.from(host, start, func(filed string) bool { return strings.HasPrefix(filed, start) })
}

func (s shelfSearch) from(host, stem string, within func(stem string) bool) bool {
	more := s.visit(nil)
	s.shelf.Ascend(filing{host: host, stem: stem}, func(filed filing) bool {
		if !more || filed.host != host || !within(filed.stem) {
			return false
		}
		more = s.visit(filed.holder)
		return more
	})
	return more
}

// hostAndAbove returns the host, each wildcard that covers it, and the empty host.
func hostAndAbove(host string) []string {
	hosts := []string{host}
	for rest, more := strings.TrimPrefix(host, "*."), host != ""; more; {
		if _, rest, more = strings.Cut(rest, "."); more {
			hosts = append(hosts, "*."+rest)
		} else {
			hosts = append(hosts, "")
		}
	}
	return hosts
}

func nested(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

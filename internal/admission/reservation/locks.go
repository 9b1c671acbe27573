package reservation

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"example.com/handover/policy"
)

const (
	// keysPerHost is where a write stops naming paths and locks the whole host.
	keysPerHost = 64
	// inboundKeys bounds what others can add to a write's locks by pointing aliases at it.
	inboundKeys = 1024
)

// Locks are what a write needs, by shard.
type Locks map[int]*lock

// lock names what a write changes and what its verdict depends on. Two writes conflict when
// either changes what the other depends on. A hash collision only makes one of them wait.
type lock struct {
	Changes keys `json:"changes"`
	Depends keys `json:"depends"`
}

// RouteLocks returns the locks for adding routes, under the rules that are enforced.
func RouteLocks(settings policy.Settings, added []policy.Route) Locks {
	rule := policy.RuleIngressTakeover
	if settings.Rules[rule] != policy.ModeEnforce {
		rule = policy.RuleDuplicateIngress
	}
	if settings.Rules[rule] != policy.ModeEnforce {
		return nil
	}
	hosts := map[string]*lock{}
	for _, route := range added {
		own := at(hosts, route.Host)
		own.Changes = append(own.Changes, placeKey(route.Place()), wholeHost(route.Host))
		if rule == policy.RuleIngressTakeover {
			own.addStem(route)
		}
		for place := range route.Surroundings(rule, settings.IngressScope) {
			own.Depends = append(own.Depends, placeKey(place))
		}
	}
	locks := Locks{}
	for host, needed := range hosts {
		if needed.tidy(); len(needed.Depends) > keysPerHost {
			needed = wholeHostLock(host, rule)
		}
		// Wildcards are few, so one takes every shard, and the hosts under it only their own.
		for shard := range routeShards {
			if shard == int(hash(host)%routeShards) || rule == policy.RuleIngressTakeover && strings.HasPrefix(host, "*.") {
				at(locks, shard).add(needed)
			}
		}
	}
	for _, needed := range locks {
		needed.tidy()
	}
	return locks
}

func wholeHostLock(host string, rule policy.Rule) *lock {
	needed := &lock{Changes: keys{wholeHost(host)}}
	for place := range (policy.Route{Host: host}).Surroundings(rule, policy.ScopeHost) {
		needed.Depends = append(needed.Depends, wholeHost(place.Host))
	}
	return needed
}

// addStem makes a route wait for those that match it by character. They all start as it does.
func (l *lock) addStem(route policy.Route) {
	const length = len("/a")
	if len(route.Path) < length {
		return
	}
	key := hash("stem " + route.Host + " " + route.Path[:length])
	if l.Depends = append(l.Depends, key); route.ByCharacter {
		l.Changes = append(l.Changes, key)
	}
}

// AliasLocks returns the locks for retargeting a Service, given the chain that it would join.
func AliasLocks(settings policy.Settings, service policy.Ref, onward, inbound []policy.Ref) Locks {
	if settings.Rules[policy.RuleExternalNameLoop] != policy.ModeEnforce && settings.Rules[policy.RuleExternalNameChain] != policy.ModeEnforce {
		return nil
	}
	from := func(ref policy.Ref) uint32 { return hash("from " + ref.String()) }
	into := func(ref policy.Ref) uint32 { return hash("into " + ref.String()) }
	needed := &lock{Changes: keys{from(service)}, Depends: keys{into(service)}}
	if len(onward) > 0 {
		needed.Changes = append(needed.Changes, into(onward[0]))
	}
	for _, ref := range onward {
		needed.Depends = append(needed.Depends, from(ref))
	}
	if len(inbound) <= inboundKeys {
		for _, ref := range inbound {
			needed.Depends = append(needed.Depends, into(ref))
		}
	}
	needed.tidy()
	return Locks{0: needed}
}

func at[K comparable](locks map[K]*lock, key K) *lock {
	if locks[key] == nil {
		locks[key] = &lock{}
	}
	return locks[key]
}

func wholeHost(host string) uint32 { return placeKey(policy.Place{Host: host, WholeHost: true}) }

func placeKey(place policy.Place) uint32 {
	if place.WholeHost {
		return hash("host " + place.Host)
	}
	return hash("path " + place.Host + " " + place.Path)
}

func hash(name string) uint32 {
	sum := sha256.Sum256([]byte(name))
	return binary.BigEndian.Uint32(sum[:])
}

func (l *lock) add(other *lock) {
	l.Changes, l.Depends = append(l.Changes, other.Changes...), append(l.Depends, other.Depends...)
}

func (l *lock) tidy() {
	slices.Sort(l.Changes)
	slices.Sort(l.Depends)
	l.Changes, l.Depends = slices.Compact(l.Changes), slices.Compact(l.Depends)
}

func (l *lock) conflicts(other *lock) bool {
	return l.Changes.meet(other.Depends) || l.Depends.meet(other.Changes)
}

func (l Locks) cover(needed Locks) bool {
	for shard, lock := range needed {
		if held := l[shard]; held == nil || !held.Changes.include(lock.Changes) || !held.Depends.include(lock.Depends) {
			return false
		}
	}
	return true
}

package consumers

import (
	"cmp"
	"slices"
	"strings"

	"example.com/handover/policy"
)

// Spelling is the way in which a text names a Service.
type Spelling string

// The spellings.
const (
	// Bare is the name alone, which resolves only from the Service's own namespace.
	Bare Spelling = "bare"
	// Qualified is the name with its namespace, up to the full DNS name.
	Qualified Spelling = "qualified"
	// Variable is one of the environment variables that Kubernetes sets for a Service.
	Variable Spelling = "variable"
	// Address is an IP address or a load balancer's host name.
	Address Spelling = "address"
	// Backend is a field that refers to the Service object.
	Backend Spelling = "backend"
	// Mention is the Service's name, labels or UID in a kind whose fields Handover does not know.
	Mention Spelling = "mention"
	// ownRoute is a Backend in a controller's own kind of route.
	ownRoute Spelling = "route"
)

// Match is one place where a text names the Service.
type Match struct {
	Spelling Spelling
	// Text is the name as written, without anything around it: the rest may be a password.
	Text        string
	Replacement string
	start       int
}

// Matcher finds the names of one Service in text.
type Matcher struct {
	Name, Namespace string
	NewNamespace    string
	ClusterDomain   string
	Addresses       []string
}

// Find returns the names of the Service in a field's value, in order. from is the namespace in which
// the value is used: bare names and variables mean this Service only in its own.
func (m Matcher) Find(field Field, from string) []Match {
	lower := lowerASCII(field.Value)
	matches := m.findAddresses(field.Value, lower)
	for start := range occurrences(lower, m.Name) {
		if match, ok := m.nameAt(field, lower, start, from == m.Namespace); ok {
			matches = append(matches, match)
		}
	}
	if from == m.Namespace {
		matches = append(matches, m.findVariables(field.Value)...)
	}
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Compare(a.start, b.start) })
	return matches
}

func (m Matcher) nameAt(field Field, lower string, start int, local bool) (Match, bool) {
	before, after := lower[:start], lower[start+len(m.Name):]
	suffix, whole := hostSuffix(after)
	if !whole {
		return Match{}, false
	}
	text := field.Value[start : start+len(m.Name)+len(suffix)]
	if tail, ok := strings.CutPrefix(suffix, "."+m.Namespace); ok && m.isServiceZone(tail) {
		// A label in front is a Pod's or an SRV record's, which only the longer forms make certain.
		if startsHost(before) || tail != "" && strings.HasSuffix(before, ".") {
			return Match{Qualified, text, m.Name + "." + m.NewNamespace + tail, start}, true
		}
	}
	if suffix != "" {
		return Match{}, false
	}
	// The form of ingress-nginx's tcp-services and udp-services.
	if rest, ok := strings.CutSuffix(before, m.Namespace+"/"); ok && startsHost(rest) && !strings.HasSuffix(rest, "/") && startsPort(after) {
		return Match{Backend, field.Value[len(rest) : start+len(m.Name)], m.NewNamespace + "/" + m.Name, len(rest)}, true
	}
	if local && startsHost(before) && usedAsHost(field.Key, before, after) {
		return Match{Bare, text, m.Name + "." + m.NewNamespace, start}, true
	}
	return Match{}, false
}

func (m Matcher) isServiceZone(tail string) bool {
	return tail == "" || tail == ".svc" || tail == ".svc.clusterset.local" ||
		m.Name+"."+m.Namespace+tail == policy.ServiceHost(m.Name, m.Namespace, m.ClusterDomain)
}

func (m Matcher) newHost() string { return policy.ServiceHost(m.Name, m.NewNamespace, m.ClusterDomain) }

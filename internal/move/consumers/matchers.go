package consumers

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"example.com/handover/internal/move/view"
)

// Matchers finds any of many Services in text, at about the cost of looking for one.
type Matchers struct {
	byName map[string]Matcher
	// byWord gives the Services that a word could stand for: a name or an address.
	byWord  map[string][]string
	hasIPv6 bool
}

// Matchers returns those of the query's names and addresses, its pods' included.
func (q Query) Matchers(v *view.View) Matchers {
	all := Matchers{byName: map[string]Matcher{}, byWord: map[string][]string{}}
	for _, service := range q.Services {
		addresses := slices.Concat(addressesOf(service, q.Addresses[service.Name]), PodAddresses(v.Aside(), service))
		all.byName[service.Name] = Matcher{
			Name: service.Name, Namespace: service.Namespace, NewNamespace: cmp.Or(q.Target(), "<new-namespace>"),
			ClusterDomain: q.ClusterDomain, Addresses: slices.Compact(slices.Sorted(slices.Values(addresses))),
		}
		for _, word := range append(addresses, service.Name) {
			word = CanonicalAddress(lowerASCII(word))
			all.byWord[word], all.hasIPv6 = append(all.byWord[word], service.Name), all.hasIPv6 || strings.Contains(word, ":")
		}
	}
	return all
}

// Find is Matcher.Find for each Service, by name.
func (all Matchers) Find(field Field, from string) iter.Seq2[string, Match] {
	return func(yield func(string, Match) bool) {
		for _, name := range all.Candidates(field) {
			for _, match := range all.byName[name].Find(field, from) {
				if !yield(name, match) {
					return
				}
			}
		}
	}
}

// Candidates returns each Service that the fields could name, in whichever namespace.
func (all Matchers) Candidates(fields ...Field) (names []string) {
	if len(all.byName) == 0 {
		return nil
	}
	for _, field := range fields {
		names = append(names, all.namesIn(lowerASCII(field.Value))...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (all Matchers) namesIn(lower string) (names []string) {
	try := func(word string) {
		for escape := range min(len(word), 3) { // The end of a separator, as in %2f, may begin the word.
			names = append(names, all.byWord[word[escape:]]...)
		}
	}
	for host := range strings.FieldsFuncSeq(lower, func(r rune) bool { return r > 127 || !isHostByte(byte(r)) }) {
		try(strings.TrimRight(host, "."))
		for label := range strings.SplitSeq(host, ".") {
			try(label)
			for word := range strings.SplitSeq(label, "-") {
				for end := range occurrences(word[:min(len(word), reach)], "_") { // A variable's name begins with the Service's.
					names = append(names, all.byWord[strings.ReplaceAll(word[:end], "_", "-")]...)
				}
			}
		}
	}
	if all.hasIPv6 {
		for _, address := range ipv6Candidate.FindAllString(lower, -1) {
			try(CanonicalAddress(address))
		}
	}
	return names
}

// CanonicalAddress gives an IP address its one spelling, and leaves other text as it is.
func CanonicalAddress(written string) string {
	if address, err := netip.ParseAddr(written); err == nil {
		return address.String()
	}
	return written
}

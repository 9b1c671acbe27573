package audit

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/policy"
)

// Granter is someone who opened, extended or widened a grant.
type Granter struct {
	Author
	Time time.Time `json:"time"`
	Addition
}

// Attribution names each granter with what they added, and whoever has reworded the reason since.
func (e Exception) Attribution() string {
	var names []string
	for _, granter := range e.Granters {
		if granter.Opened {
			names = append(names, granter.By())
		} else {
			names = append(names, granter.By()+" ("+granter.Describe()+")")
		}
	}
	if e.ReasonBy != "" {
		return strings.Join(names, ", ") + " (reason by " + e.ReasonBy + ")"
	}
	return strings.Join(names, ", ")
}

// LetInBy reports whether the grant is one that let a use in.
func (e Entry) LetInBy(terms policy.Exception) bool {
	covers := func(terms policy.Exception) bool {
		return terms.Status == policy.ExceptionActive && slices.ContainsFunc(e.Overlaps, func(o v1alpha1.Overlap) bool {
			entry := exception.PathOf(policy.Route{Host: o.Host, Path: o.Path})
			host, _, _ := strings.Cut(entry, "/")
			return exception.ScopeOf(terms).Covers(exception.Terms{Hosts: []string{host}, Paths: []string{entry}, Peers: []string{o.With.Namespace}})
		})
	}
	// Lists that were cut short may cover nothing, and then any grant may be the one.
	return covers(terms) || terms.Status == policy.ExceptionActive && !slices.ContainsFunc(e.Exception.Each(), covers)
}

// grant is one of a namespace's grants, and what the records say of where it came from.
type grant struct {
	terms policy.Exception
	// truncated says that the terms may be cut short.
	truncated bool
	granters  []Granter
	reasonBy  string
}

// mayBe reports whether terms can be this grant's, as they were last recorded.
func (g grant) mayBe(terms policy.Exception) bool {
	return g.terms.Expires.Equal(terms.Expires.Truncate(time.Microsecond)) &&
		(g.truncated || exception.ScopeOf(g.terms).Covers(exception.ScopeOf(terms)))
}

func (g grant) is(terms policy.Exception) bool {
	return g.mayBe(terms) && g.terms.Reason == terms.Reason
}

// ledger holds each namespace's grants, as of the last write entered.
type ledger map[string][]grant

// lookUp returns the exception's grants. It names no granter of one that the records do not lead up to.
func (l ledger) lookUp(namespace string, held policy.Exception) (grants []grant) {
	known := l[namespace]
	for _, terms := range held.Each() {
		at := slices.IndexFunc(known, func(g grant) bool { return g.is(terms) })
		if at < 0 {
			at = slices.IndexFunc(known, func(g grant) bool { return g.mayBe(terms) })
		}
		found := grant{terms: terms}
		if at >= 0 {
			found.granters, found.reasonBy = known[at].granters, known[at].reasonBy
		}
		grants = append(grants, found)
	}
	return grants
}

// attribute returns an item for each of the exception's grants.
func (l ledger) attribute(held exception.Held) (all []Exception) {
	for _, found := range l.lookUp(held.Namespace, held.Exception) {
		one := Exception{Held: exception.Held{Namespace: held.Namespace, Exception: found.terms}, Granters: found.granters}
		if len(found.granters) > 0 {
			one.GrantedBy = found.granters[len(found.granters)-1].By()
			if found.reasonBy != one.GrantedBy {
				one.ReasonBy = found.reasonBy
			}
		}
		all = append(all, one)
	}
	return all
}

// enter takes note of a write, and tells the entry what follows from the earlier ones.
func (l ledger) enter(entry *Entry, spec *v1alpha1.Spec) {
	switch {
	case entry.Action == v1alpha1.Used:
		l.enterUse(entry)
	case entry.Removes():
		delete(l, entry.Namespace)
	default:
		l.enterChange(entry, spec)
	}
}

func (l ledger) enterUse(use *Entry) {
	for _, found := range l.lookUp(use.Namespace, use.Exception) {
		if !use.LetInBy(found.terms) {
			continue
		}
		for _, granter := range found.granters {
			if !slices.Contains(use.GrantedBy, granter.By()) {
				use.GrantedBy = append(use.GrantedBy, granter.By())
			}
			use.SelfGranted = use.SelfGranted || shareAny(granter.candidates(), use.candidates())
		}
	}
}

func (l ledger) enterChange(entry *Entry, spec *v1alpha1.Spec) {
	before, after := l.lookUp(entry.Namespace, exceptionOf(spec.Previous)), entry.Exception.Each()
	l[entry.Namespace] = nil
	for _, terms := range after {
		earlier := predecessor(terms, before, after)
		added := additionTo(earlier.terms, terms)
		if spec.Truncated && !added.Opened {
			// The webhook saw the whole lists.
			added = Addition{Extended: added.Extended, Widened: spec.Action == v1alpha1.Granted && (len(after) == 1 || !earlier.is(terms))}
		}
		next := grant{terms, spec.Truncated, earlier.granters, earlier.reasonBy}
		switch {
		case added.Opened || added.Extended || added.Widened:
			entry.Added = append(entry.Added, added)
			next.granters, next.reasonBy = withGranter(earlier.granters, Granter{entry.Author, entry.Time, added}), ""
		case terms.Reason != earlier.terms.Reason:
			next.reasonBy = entry.By()
		case reflect.DeepEqual(terms, earlier.terms):
			entry.untouched = append(entry.untouched, terms)
		}
		l[entry.Namespace] = append(l[entry.Namespace], next)
	}
}

// predecessor returns the grant that a write turned into terms, or the zero grant if they are new.
func predecessor(terms policy.Exception, before []grant, after []policy.Exception) grant {
	replaced := func(g grant) bool { return !slices.ContainsFunc(after, g.is) }
	for _, matches := range []func(grant) bool{
		func(g grant) bool { return g.is(terms) },
		func(g grant) bool { return replaced(g) && exception.TermsOf(g.terms).Covers(exception.TermsOf(terms)) },
		func(g grant) bool {
			return replaced(g) && (g.terms.Hosts == nil || terms.Hosts == nil || shareAny(g.terms.Hosts, terms.Hosts))
		},
	} {
		if at := slices.IndexFunc(before, matches); at >= 0 {
			return before[at]
		}
	}
	return grant{}
}

// withGranter keeps only the last of one user's renewals.
func withGranter(earlier []Granter, latest Granter) []Granter {
	return append(slices.DeleteFunc(slices.Clone(earlier), func(g Granter) bool {
		return latest.Opened || latest.Extended && !g.Opened && !g.Widened && g.By() == latest.By()
	}), latest)
}

func shareAny(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

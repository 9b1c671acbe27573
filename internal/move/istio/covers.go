package istio

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// RulesOf returns a policy's rules with each ServiceAccount's namespace written out, so that they mean the same anywhere.
func RulesOf(policy *Object) []Rule {
	qualified := func(accounts []string) (all []string) {
		for _, account := range accounts {
			if !strings.Contains(account, "/") {
				account = policy.Namespace + "/" + account
			}
			all = append(all, account)
		}
		return all
	}
	var rules []Rule
	for _, rule := range policy.Spec.Rules {
		rule.From, rule.When = slices.Clone(rule.From), slices.Clone(rule.When)
		for i := range rule.From {
			source := &rule.From[i].Source
			source.ServiceAccounts, source.NotServiceAccounts = qualified(source.ServiceAccounts), qualified(source.NotServiceAccounts)
		}
		for i, when := range rule.When {
			if strings.EqualFold(when.Key, "source.serviceAccount") {
				rule.When[i].Values, rule.When[i].NotValues = qualified(when.Values), qualified(when.NotValues)
			}
		}
		rules = append(rules, rule)
	}
	return rules
}

// Covers reports whether r certainly matches every request that other does.
func (r Rule) Covers(other Rule) bool {
	isCovered := func(narrow struct{ Source Source }) bool {
		return slices.ContainsFunc(r.From, func(wide struct{ Source Source }) bool { return wide.Source.covers(narrow.Source) })
	}
	return (len(r.To) == 0 || bytes.Equal(r.To, other.To)) &&
		(len(r.From) == 0 || len(other.From) > 0 && each(other.From, isCovered)) &&
		each(r.When, func(wide Condition) bool {
			return slices.ContainsFunc(other.When, func(narrow Condition) bool {
				return narrow.Key == wide.Key && asksNoMore(wide.Values, wide.NotValues, narrow.Values, narrow.NotValues)
			})
		})
}

// Without returns the rule less its demands on who the caller is, if the caller meets them.
func (r Rule) Without(c Caller) (rest Rule, met bool) {
	rest = Rule{To: r.To, When: slices.DeleteFunc(slices.Clone(r.When), func(when Condition) bool { return c.Attribute(when.Key) != nil })}
	for _, from := range r.From {
		if s := &from.Source; s.Matches(c) {
			s.Principals, s.NotPrincipals, s.Namespaces, s.NotNamespaces, s.ServiceAccounts, s.NotServiceAccounts = nil, nil, nil, nil, nil, nil
			rest.From = append(rest.From, from)
		}
	}
	return rest, r.Matches(c)
}

// Accounts returns the ServiceAccounts of one namespace that a rule names, if it matches nobody else.
func (r Rule) Accounts(namespace string) (accounts []string) {
	for _, from := range r.From {
		if len(from.Source.Principals)+len(from.Source.ServiceAccounts) == 0 {
			return nil
		}
		for _, identity := range slices.Concat(from.Source.Principals, from.Source.ServiceAccounts) {
			account := path.Base(identity)
			if strings.Contains(account, "*") || identity != namespace+"/"+account && !strings.HasSuffix(identity, SpiffePath(namespace, account)) {
				return nil
			}
			accounts = append(accounts, account)
		}
	}
	return accounts
}

func (s Source) covers(o Source) bool {
	return asksNoMore(s.Principals, s.NotPrincipals, o.Principals, o.NotPrincipals) && asksNoMore(s.Namespaces, s.NotNamespaces, o.Namespaces, o.NotNamespaces) &&
		asksNoMore(s.ServiceAccounts, s.NotServiceAccounts, o.ServiceAccounts, o.NotServiceAccounts) &&
		asksNoMore(s.RequestPrincipals, s.NotRequestPrincipals, o.RequestPrincipals, o.NotRequestPrincipals) &&
		asksNoMore(s.IPBlocks, s.NotIPBlocks, o.IPBlocks, o.NotIPBlocks) && asksNoMore(s.RemoteIPBlocks, s.NotRemoteIPBlocks, o.RemoteIPBlocks, o.NotRemoteIPBlocks)
}

// asksNoMore reports whether a value that meets the second pair of lists must meet the first.
func asksNoMore(values, notValues, otherValues, otherNotValues []string) bool {
	within := func(patterns []string) func(string) bool {
		return func(value string) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool { return Matches(pattern, value) })
		}
	}
	return (len(values) == 0 || len(otherValues) > 0 && each(otherValues, within(values))) && each(notValues, within(otherNotValues))
}

func each[T any](all []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(all, func(item T) bool { return !holds(item) })
}

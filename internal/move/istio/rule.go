// Package istio reads Istio's objects, as far as they turn on a workload's namespace.
package istio

import (
	"encoding/json"
	"slices"
	"strings"
)

// Rule is one rule of an AuthorizationPolicy.
type Rule struct {
	From []struct{ Source Source }
	To   json.RawMessage
	When []Condition
}

type Source struct {
	Principals, NotPrincipals           []string
	Namespaces, NotNamespaces           []string
	ServiceAccounts, NotServiceAccounts []string
	// These do not change with the namespace. They only tell two rules apart.
	RequestPrincipals, NotRequestPrincipals []string
	IPBlocks, NotIPBlocks                   []string
	RemoteIPBlocks, NotRemoteIPBlocks       []string
}

type Condition struct {
	Key               string
	Values, NotValues []string
}

// Caller is a workload's identity, as a policy in PolicyNamespace sees it.
type Caller struct{ Namespace, Account, PolicyNamespace string }

// Matches reports whether the rule's demands on identity hold. It takes its other demands to be met.
func (r Rule) Matches(c Caller) bool {
	return (len(r.From) == 0 || slices.ContainsFunc(r.From, func(from struct{ Source Source }) bool { return from.Source.Matches(c) })) &&
		!slices.ContainsFunc(r.When, func(when Condition) bool {
			test := c.Attribute(when.Key)
			return test != nil && !meets(when.Values, when.NotValues, test)
		})
}

func (s Source) Matches(c Caller) bool {
	return meets(s.Principals, s.NotPrincipals, c.IsPrincipal) &&
		meets(s.Namespaces, s.NotNamespaces, c.isInNamespace) &&
		meets(s.ServiceAccounts, s.NotServiceAccounts, c.isAccount)
}

// OnlyIdentity reports whether a caller that matches is asked nothing more about who it is.
func (r Rule) OnlyIdentity(c Caller) bool {
	return (len(r.From) == 0 || slices.ContainsFunc(r.From, func(from struct{ Source Source }) bool {
		s := from.Source
		return s.Matches(c) && len(slices.Concat(s.RequestPrincipals, s.NotRequestPrincipals, s.IPBlocks, s.NotIPBlocks, s.RemoteIPBlocks, s.NotRemoteIPBlocks)) == 0
	})) && !slices.ContainsFunc(r.When, func(when Condition) bool { return c.Attribute(when.Key) == nil })
}

func meets(values, notValues []string, test func(string) bool) bool {
	return (len(values) == 0 || slices.ContainsFunc(values, test)) && !slices.ContainsFunc(notValues, test)
}

// Attribute returns the test of a condition's key, or nil if the key is not about identity.
func (c Caller) Attribute(key string) func(string) bool {
	switch strings.ToLower(key) {
	case "source.principal":
		return c.IsPrincipal
	case "source.namespace":
		return c.isInNamespace
	case "source.serviceaccount":
		return c.isAccount
	}
	return nil
}

// IsPrincipal takes the pattern's trust domain to be the mesh's, which no API object states.
func (c Caller) IsPrincipal(pattern string) bool {
	trustDomain, _, _ := strings.Cut(pattern, "/")
	return Matches(pattern, strings.Trim(trustDomain, "*")+SpiffePath(c.Namespace, c.Account))
}

func (c Caller) isInNamespace(pattern string) bool { return Matches(pattern, c.Namespace) }

func (c Caller) isAccount(name string) bool {
	return name == c.Namespace+"/"+c.Account || name == c.Account && c.Namespace == c.PolicyNamespace
}

// Matches is Istio's string match: exact, prefix*, *suffix or *.
func Matches(pattern, value string) bool {
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
		return strings.HasSuffix(value, suffix)
	}
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		return strings.HasPrefix(value, prefix)
	}
	return pattern == value
}

// SpiffePath is an identity without its trust domain.
func SpiffePath(namespace, account string) string { return "/ns/" + namespace + "/sa/" + account }

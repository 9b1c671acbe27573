// Package standing finds what already breaks the rules in an index, for an audit and for the leader's reports.
package standing

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/overlap"
	"example.com/handover/policy"
)

// Severity is how much a finding matters.
type Severity string

// The severities. A violation would be denied if it were written today; a notice needs nothing done.
const (
	Violation Severity = "violation"
	Warning   Severity = "warning"
	Notice    Severity = "notice"
)

func severityOf(finding policy.Finding) Severity {
	return map[policy.Effect]Severity{policy.EffectDeny: Violation, policy.EffectWarn: Warning, policy.EffectExcepted: Notice}[finding.Effect]
}

// The types of finding that are no rule's.
const (
	typeExpired    = "exception-expired"
	typeOutlived   = "overlap-outlived"
	TypeNotAudited = "not-audited"
)

// Finding is something to know about one object.
type Finding struct {
	// Type is the name of a rule, or one of the audit's own.
	Type     string   `json:"type"`
	Severity Severity `json:"severity"`
	// Object is Kind/namespace/name, Kind/name, or only a kind that could not be read.
	Object  string `json:"object"`
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Others are the other objects that take part, spelled as Object is.
	Others []string `json:"-"`
}

// Namespace returns that of the finding's object, or "" for a kind and for an object that has none.
func (f Finding) Namespace() string { return NamespaceOf(f.Object) }

// NamespaceOf returns the namespace of an object that is spelled as in a Finding. A Namespace is in itself.
func NamespaceOf(object string) string {
	kind, name, _ := strings.Cut(object, "/")
	namespace, _, namespaced := strings.Cut(name, "/")
	if !namespaced && kind != "Namespace" {
		return ""
	}
	return namespace
}

// Sort puts the gravest findings first.
func Sort(findings []Finding) {
	rank := map[Severity]int{Violation: 0, Warning: 1, Notice: 2}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(rank[a.Severity]-rank[b.Severity], cmp.Compare(a.Type, b.Type), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Message, b.Message))
	})
}

// Scan is one look at an index, at the instant Now.
type Scan struct {
	overlap.Finder
	Now  time.Time
	Uses overlap.Uses
	// Created tells which of two that clash is at fault. Where it is silent, that is the later by name.
	Created map[overlap.ID]time.Time
}

// Findings returns, in no order, the overlaps, the faulty aliases, and those of the exceptions that grant nothing.
func (s Scan) Findings(ctx context.Context, exceptions []exception.Held) ([]Finding, error) {
	overlaps, err := s.overlaps(ctx)
	if err != nil {
		return nil, err
	}
	aliases, err := s.aliases(ctx)
	return slices.Concat(leftBehind(exceptions), overlaps, aliases), err
}

// Package audit tells how a cluster stands with the rules: its exceptions, their history, and what is wrong now.
package audit

import (
	"context"
	"slices"
	"time"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/manifest"
	"example.com/handover/internal/shared/overlap"
	"example.com/handover/internal/shared/standing"
	"example.com/handover/policy"
)

// Report is an audit's result.
type Report struct {
	Time  time.Time `json:"time"`
	About About     `json:"about"`
	// Namespace is set if the report is narrowed to one.
	Namespace  string      `json:"namespace,omitempty"`
	Exceptions []Exception `json:"exceptions"`
	History    []Entry     `json:"history"`
	Totals     []Total     `json:"totals"`
	Moves      []Move      `json:"moves"`
	Findings   []Finding   `json:"findings"`
	// Errors are the manifests that could not be read.
	Errors []manifest.Problem `json:"errors,omitempty"`
}

// Exception is a grant that a namespace carries now.
type Exception struct {
	exception.Held
	// GrantedBy is the user who last opened, extended or widened it, if a record says.
	GrantedBy string `json:"grantedBy,omitempty"`
	// Granters are all who did, oldest first.
	Granters []Granter `json:"granters,omitempty"`
	// ReasonBy is another user who has rewritten the reason since, which takes no right to grant.
	ReasonBy string `json:"reasonBy,omitempty"`
}

// A report's findings are those of package standing, and some of its own.
type (
	Finding  = standing.Finding
	Severity = standing.Severity
)

// The severities.
const (
	Violation = standing.Violation
	Warning   = standing.Warning
	Notice    = standing.Notice
)

// The audit's own types of finding.
const (
	typeUnfinished  = "move-unfinished"
	typeUnconfirmed = "record-unconfirmed"
	typeRetained    = "volume-retained"
	typeReleased    = "volume-released"
	typeDeadAlias   = "alias-leads-nowhere"
	typeInDefault   = "default-namespace"
)

// Clean reports whether nothing needs to be done.
func (r Report) Clean() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity != Notice })
}

// SelfGranted counts the uses whose author was one of the exception's granters.
func (r Report) SelfGranted() (count int) {
	for _, entry := range r.History {
		if entry.SelfGranted {
			count++
		}
	}
	return count
}

// Run audits the inventory at the instant now. History, totals and moves start at since.
func Run(ctx context.Context, v *Inventory, settings policy.Settings, since, now time.Time) (Report, error) {
	engine, err := policy.NewEngine(ctx, settings)
	if err != nil {
		return Report{}, err
	}
	held, err := exception.Of(ctx, engine, v.index.Namespaces(), now)
	if err != nil {
		return Report{}, err
	}
	scan := standing.Scan{Finder: overlap.Finder{Index: v.index, Engine: engine, Settings: settings}, Now: now, Uses: overlap.Uses{}, Created: v.created}
	for _, record := range v.records {
		scan.Uses.Add(record)
	}
	found, err := scan.Findings(ctx, held)
	if err != nil {
		return Report{}, err
	}
	// The rule's own finding has no remedy.
	found = slices.DeleteFunc(found, func(f Finding) bool {
		return f.Type == string(policy.RuleExternalNameTarget) && slices.ContainsFunc(v.noted, func(noted Finding) bool { return noted.Type == typeDeadAlias && noted.Object == f.Object })
	})
	past := newHistory(v.records, now)
	report := Report{
		Time: now.UTC(), About: About{Rules: settings.Rules},
		Exceptions: []Exception{}, History: past.since(since), Totals: past.totals(since, now), Moves: v.movesSince(since),
		Findings: v.locate(append([]Finding{}, slices.Concat(found, v.noted, unconfirmed(v.records, since, now))...)),
	}
	for _, one := range held {
		report.Exceptions = append(report.Exceptions, past.ledger.attribute(one)...)
	}
	standing.Sort(report.Findings)
	return report, nil
}

package cli

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/report/check"
	"example.com/handover/internal/report/sarif"
	"example.com/handover/internal/shared/manifest"
)

const formatSARIF = "sarif"

func checkSARIF(report check.Report, notes []string) sarif.Log {
	var findings []sarif.Finding
	add := func(level sarif.Level, found []check.Finding) {
		for _, f := range found {
			at := manifest.Position{File: f.File, Line: f.Line}
			findings = append(findings, sarif.Finding{Position: at, Rule: string(f.Rule), Level: level, Object: f.Object, Message: f.Message})
		}
	}
	add(sarif.Error, report.Violations)
	add(sarif.Warning, report.Warnings)
	return sarif.New(currentBuild().Version, findings, report.Errors, notes)
}

func auditSARIF(report audit.Report, notes []string) sarif.Log {
	levels := map[audit.Severity]sarif.Level{audit.Violation: sarif.Error, audit.Warning: sarif.Warning, audit.Notice: sarif.Note}
	var findings []sarif.Finding
	for _, f := range report.Findings {
		at := manifest.Position{File: f.File, Line: f.Line}
		findings = append(findings, sarif.Finding{Position: at, Rule: f.Type, Level: levels[f.Severity], Object: f.Object, Message: f.Message})
	}
	for _, m := range report.Moves {
		notes = append(notes, fmt.Sprintf("Move of %s: %s; accepted: %s.", moveText(m), m.Phase, cmp.Or(strings.Join(m.Accepted, ", "), "nothing")))
	}
	for _, entry := range report.History {
		if entry.SelfGranted {
			notes = append(notes, fmt.Sprintf("Self-granted: %s granted the exception that let in their %s at %s.", entry.By(), entry.Object, stamp(entry.Time)))
		}
	}
	for _, fact := range report.About.Facts() {
		notes = append(notes, fact.Name+": "+fact.Value+".")
	}
	return sarif.New(currentBuild().Version, findings, report.Errors, notes)
}

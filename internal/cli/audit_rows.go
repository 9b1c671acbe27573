package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

func (a *app) printAudit(report audit.Report) error {
	// The reason, which may be long, stays last.
	exceptions := [][]string{slices.Insert(exceptionHeader(), 2, "GRANTED BY")}
	for _, e := range report.Exceptions {
		exceptions = append(exceptions, slices.Insert(exceptionRow(e.Held, report.Time), 2, cmp.Or(e.Attribution(), "(no record)")))
	}
	history := [][]string{{"TIME", "NAMESPACE", "ACTION", "USER", "DETAIL"}}
	for _, entry := range report.History {
		action := string(entry.Action)
		if entry.SelfGranted {
			action += " (self-granted)"
		}
		history = append(history, []string{stamp(entry.Time), entry.Namespace, action, entry.By(), entryDetail(entry)})
	}
	totals := [][]string{{"NAMESPACE", "OPEN FOR", "GRANTS", "USES"}}
	for _, total := range report.Totals {
		totals = append(totals, []string{total.Namespace, (time.Duration(total.OpenSeconds) * time.Second).String(), strconv.Itoa(total.Grants), strconv.Itoa(total.Uses)})
	}
	findings := [][]string{{"SEVERITY", "TYPE", "OBJECT", "MESSAGE"}}
	for _, f := range report.Findings {
		if f.File != "" {
			f.Message += fmt.Sprintf(" (%s:%d)", f.File, f.Line)
		}
		findings = append(findings, []string{string(f.Severity), f.Type, f.Object, f.Message})
	}
	titles := []string{"Exceptions", "\nHistory", "\nTotals", "\nMoves", "\nFindings"}
	for i, rows := range [][][]string{exceptions, history, totals, moveRows(report.Moves), findings} {
		if len(rows) == 1 {
			a.printf("%s: none\n", titles[i])
			continue
		}
		a.printf("%s:\n", titles[i])
		if err := text.Table(a.Out, rows); err != nil {
			return err
		}
	}
	a.printf("\nAbout this audit:\n")
	var about [][]string
	for _, fact := range report.About.Facts() {
		about = append(about, []string{fact.Name, fact.Value})
	}
	return text.Table(a.Out, about)
}

func moveRows(moves []audit.Move) [][]string {
	rows := [][]string{{"FROM", "TO", "PHASE", "STARTED BY", "FINISHED", "ACCEPTED", "WHAT"}}
	for _, m := range moves {
		rows = append(rows, []string{
			m.From, m.To, string(m.Phase), cmp.Or(m.Starter(), "-"), cmp.Or(stamp(m.FinishedAt), "-"),
			cmp.Or(strings.Join(m.Accepted, ","), "-"), strings.Join(m.Moved(), ", "),
		})
	}
	return rows
}

func moveText(m audit.Move) string {
	return fmt.Sprintf("%s from %s to %s", strings.Join(m.Moved(), ", "), m.From, m.To)
}

func entryDetail(entry audit.Entry) string {
	if entry.Action == v1alpha1.Used {
		return entry.Object + ": " + overlapsText(entry.Overlaps)
	}
	var grants []string
	for _, e := range entry.Exception.Each() {
		switch {
		case entry.Removes():
			grants = append(grants, fmt.Sprintf("was %s: %s", e.Status, e.Reason))
		case !entry.Wrote(e):
			grants = append(grants, "still "+string(e.Status)+": "+e.Reason)
		case e.Status == policy.ExceptionInvalid:
			grants = append(grants, "invalid: "+e.Problem)
		default:
			grants = append(grants, termsText(exception.TermsOf(e))+": "+e.Reason)
		}
	}
	return strings.Join(append(entry.Widenings(), grants...), "; ")
}

func overlapsText(overlaps []v1alpha1.Overlap) string {
	var parts []string
	for _, o := range overlaps {
		parts = append(parts, fmt.Sprintf("%s%s beside %s", o.Host, o.Path, o.With))
	}
	return strings.Join(slices.Compact(parts), ", ")
}

// csvRow is one line of the one table that holds a whole report.
type csvRow struct {
	section, time, namespace, object, kind, state, user string
	terms                                               policy.Exception
	totals                                              [3]string
	message, accepted, granters, selfGranted            string
}

func auditCSV(report audit.Report) [][]string {
	rows := [][]string{{
		"section", "time", "namespace", "object", "type", "state", "user",
		"expires", "hosts", "peers", "reason", "open_seconds", "grants", "uses", "message", "paths", "accepted", "granters", "self_granted",
	}}
	add := func(r csvRow) {
		rows = append(rows, []string{
			r.section, cmp.Or(r.time, stamp(report.Time)), r.namespace, r.object, r.kind, r.state, r.user,
			stamp(r.terms.Expires), strings.Join(r.terms.Hosts, ","), strings.Join(r.terms.Peers, ","), r.terms.Reason,
			r.totals[0], r.totals[1], r.totals[2], cmp.Or(r.message, r.terms.Problem), strings.Join(r.terms.Paths, ","), r.accepted, r.granters, r.selfGranted,
		})
	}
	for _, e := range report.Exceptions {
		add(csvRow{
			section: "exception", namespace: e.Namespace, object: "Namespace/" + e.Namespace, state: string(e.Status),
			user: e.GrantedBy, terms: e.Exception, granters: e.Attribution(),
		})
	}
	for _, e := range report.History {
		row := csvRow{
			section: "history", time: stamp(e.Time), namespace: e.Namespace, object: e.Object, kind: string(e.Action), state: string(e.Phase),
			user: e.By(), terms: e.Exception, message: strings.Join(e.Widenings(), "; "),
		}
		if e.Action == v1alpha1.Used {
			row.message, row.granters, row.selfGranted = overlapsText(e.Overlaps), strings.Join(e.GrantedBy, ", "), strconv.FormatBool(e.SelfGranted)
		} else if len(e.Exception.Grants) > 0 {
			row.message = entryDetail(e)
		}
		add(row)
	}
	for _, t := range report.Totals {
		add(csvRow{section: "total", namespace: t.Namespace, totals: [3]string{strconv.FormatInt(t.OpenSeconds, 10), strconv.Itoa(t.Grants), strconv.Itoa(t.Uses)}})
	}
	for _, m := range report.Moves {
		add(csvRow{
			section: "move", time: cmp.Or(stamp(m.FinishedAt), stamp(m.StartedAt)), namespace: m.From, object: m.Journal,
			state: string(m.Phase), user: m.Starter(), message: moveText(m), accepted: strings.Join(m.Accepted, ","),
		})
	}
	for _, f := range report.Findings {
		add(csvRow{section: "finding", namespace: f.Namespace(), object: f.Object, kind: f.Type, state: string(f.Severity), message: f.Message})
	}
	about := report.About
	add(csvRow{section: "about", kind: "run-by", user: about.RunBy, message: about.DescribeRunBy()})
	add(csvRow{section: "about", kind: "retention", state: about.Retention, message: about.DescribeRetention()})
	add(csvRow{section: "about", kind: "rules-from", message: about.RulesFrom})
	for _, rule := range slices.Sorted(maps.Keys(about.Rules)) {
		add(csvRow{section: "rule", kind: string(rule), state: string(about.Rules[rule])})
	}
	return rows
}

package preflight

import (
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/shared/text"
)

// Limits is what no plan can see.
const Limits = "Not visible to a plan: names in images, names built at run time, unknown kinds outside the old namespace, and whatever is outside the cluster."

// Summary counts the findings, and is empty if there are none.
func Summary(findings []Finding) string {
	var blockers, warnings, unseen, accepted int
	for _, f := range findings {
		switch {
		case f.Accepted:
			accepted++
		case f.Severity == Blocker:
			blockers++
		case f.Severity == Unseen:
			unseen++
		default:
			warnings++
		}
	}
	counts := []string{text.Count(blockers, "blocker"), text.Count(warnings, "warning"), text.Count(unseen, "check") + " could not look", fmt.Sprint(accepted, " accepted")}
	if counts = slices.DeleteFunc(counts, func(count string) bool { return strings.HasPrefix(count, "0 ") }); len(counts) == 0 {
		return ""
	}
	return "Preflight: " + strings.Join(counts, ", ") + "."
}

// mostShown is how many findings of one check a short plan spells out.
const mostShown = 3

// Write prints findings for a terminal. What several break, and their fix, is said once. Unless all is set, only the
// first few of one check are spelled out, and no commands where --carry does their work.
func Write(out *strings.Builder, findings []Finding, all bool) {
	for _, group := range groups(findings) {
		shown := group
		if !all {
			shown = firstFew(group)
		}
		for i, f := range shown {
			fmt.Fprintf(out, "%s %s\n  found:  %s\n", heading(f), text.Line(f.Key()), text.Line(f.Found))
			sharesFix := i+1 < len(shown) && shown[i+1].Fix == f.Fix && len(f.Commands) == 0
			if !sharesFix || breaks(shown[i+1]) != breaks(f) {
				fmt.Fprintf(out, "  breaks: %s\n", text.Line(breaks(f)))
			}
			if !sharesFix {
				fmt.Fprintf(out, "  fix:    %s\n", text.Line(f.Fix))
			}
			for _, command := range f.Commands {
				fmt.Fprintf(out, "            %s\n", text.Line(command))
			}
		}
		if rest := group[len(shown):]; len(rest) > 0 {
			fmt.Fprintf(out, "  and %d more of %s%s\n", len(rest), group[0].ID, subjects(rest))
		}
		out.WriteString("\n")
	}
}

// firstFew is what a short plan spells out of a group. It never leaves out just one.
func firstFew(group []Finding) []Finding {
	shown, most := slices.Clone(group), mostShown
	if group[0].Carry != "" { // One flag mends them all.
		most = 1
		for i := range shown {
			shown[i].Commands = nil
		}
	}
	if len(shown) > most+1 {
		return shown[:most]
	}
	return shown
}

func breaks(f Finding) string {
	if f.Final {
		return f.Breaks + " This cannot be accepted."
	}
	return f.Breaks
}

// WriteBriefly prints a line for each check that has findings.
func WriteBriefly(out *strings.Builder, findings []Finding) {
	for _, group := range groups(findings) {
		f := group[0]
		if f.Severity != Unseen && strings.Contains(f.Found, strings.Replace(f.Subject, "/", " ", 1)) {
			f.Subject = "" // The sentence names it.
		}
		fmt.Fprintf(out, "%s %s: %s", heading(f), text.Line(f.Key()), text.Line(f.Found))
		if len(group) > 1 {
			fmt.Fprintf(out, " And %d more%s.", len(group)-1, subjects(group[1:]))
		}
		out.WriteString("\n")
	}
}

// subjects names what findings are about, after a colon.
func subjects(findings []Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, f.Subject)
	}
	if all = without(distinct(all), []string{""}); len(all) == 0 {
		return ""
	}
	return ": " + text.Line(text.Some(all))
}

// groups puts together the findings of one check that bear on the move alike.
func groups(findings []Finding) (all [][]Finding) {
	for _, f := range findings {
		isAlike := func(group []Finding) bool {
			return group[0].ID == f.ID && heading(group[0]) == heading(f) && group[0].Carry == f.Carry && group[0].Final == f.Final
		}
		if at := slices.IndexFunc(all, isAlike); at >= 0 {
			all[at] = append(all[at], f)
		} else {
			all = append(all, []Finding{f})
		}
	}
	return all
}

func heading(f Finding) string {
	switch {
	case f.Accepted:
		return "ACCEPTED"
	case f.Severity == Unseen && f.Blocks:
		return "COULD NOT LOOK (blocks)"
	case f.Severity == Unseen:
		return "COULD NOT LOOK"
	}
	return strings.ToUpper(string(f.Severity))
}

package preflight

import (
	"fmt"
	"slices"
	"strings"

	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/shared/text"
)

// Limits is what no plan can see.
const Limits = "Not visible to a plan: names in images, names built at run time, unknown kinds outside the old namespace, and whatever is outside the cluster."

// Summary counts the findings.
func Summary(findings []Finding) string {
	counts := map[stage.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	return fmt.Sprintf("Preflight: %s, %s, %s could not look.",
		text.Count(counts[Blocker], "blocker"), text.Count(counts[Warning], "warning"), text.Count(counts[Unseen], "check"))
}

// mostShown is how many findings of one check a short plan spells out.
const mostShown = 3

// Write prints findings for a terminal. Those that break the same thing are merged, and unless all is set, only the
// first few of one check are spelled out.
func Write(out *strings.Builder, findings []Finding, all bool) {
	for _, group := range groups(findings) {
		shown := group
		if !all {
			shown = group[:min(len(group), mostShown)]
		}
		for i, f := range shown {
			fmt.Fprintf(out, "%s %s\n  found:  %s\n", heading(f), text.Line(f.Key()), text.Line(f.Found))
			if i+1 < len(shown) && shown[i+1].Breaks == f.Breaks && shown[i+1].Fix == f.Fix && len(f.Commands) == 0 {
				continue
			}
			if f.Final {
				f.Breaks += " This cannot be accepted."
			}
			fmt.Fprintf(out, "  breaks: %s\n  fix:    %s\n", text.Line(f.Breaks), text.Line(f.Fix))
			for _, command := range f.Commands {
				fmt.Fprintf(out, "            %s\n", text.Line(command))
			}
		}
		if more := len(group) - len(shown); more > 0 {
			fmt.Fprintf(out, "  and %d more of %s\n", more, group[0].ID)
		}
		out.WriteString("\n")
	}
}

// WriteBriefly prints a line for each check that has findings.
func WriteBriefly(out *strings.Builder, findings []Finding) {
	for _, group := range groups(findings) {
		f := group[0]
		if len(group) == 1 {
			fmt.Fprintf(out, "%s %s: %s\n", heading(f), text.Line(f.Key()), text.Line(f.Found))
		} else {
			fmt.Fprintf(out, "%s %s, and %d more like it: %s\n", heading(f), text.Line(f.Key()), len(group)-1, text.Line(f.Found))
		}
	}
}

// groups puts together the findings of one check that bear on the move alike.
func groups(findings []Finding) (all [][]Finding) {
	for _, f := range findings {
		if at := slices.IndexFunc(all, func(group []Finding) bool { return group[0].ID == f.ID && heading(group[0]) == heading(f) }); at >= 0 {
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

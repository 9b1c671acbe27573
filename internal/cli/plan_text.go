package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/volumes"
	"example.com/handover/internal/shared/text"
)

// planOutput is how a plan is shown.
type planOutput struct {
	*output
	verbose bool
}

func addVerboseFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("verbose", false, "Show the whole plan: each change and its undo, each address, and each finding in full")
}

// writePlan puts the verdict first, then what blocks, then what moves.
func writePlan(w io.Writer, plan *migrate.Plan, verbose bool) error {
	footer := ""
	if len(plan.Changes) > 0 {
		footer = planFooter(text.Count(len(plan.Changes), "change"), verbose)
	}
	return writePlanWith(w, plan, verbose, footer)
}

func planFooter(changes string, verbose bool) string {
	if verbose {
		return preflight.Limits
	}
	return "Add --verbose for the " + changes + ", the addresses, the fixes and what no plan can see."
}

func writePlanWith(w io.Writer, plan *migrate.Plan, verbose bool, footer string) error {
	var out strings.Builder
	writeVerdict(&out, plan, verbose)
	writeBlockers(&out, plan, verbose)
	writeWorkloads(&out, plan.Workloads)
	lines := summariseVolumes(plan.Volumes)
	if verbose {
		lines = describeVolumes(plan.Volumes)
	}
	for _, line := range lines {
		fmt.Fprintf(&out, "VOLUME %s\n", text.Line(line))
	}
	writeCarried(&out, plan.Carried, verbose)
	others := slices.DeleteFunc(slices.Clone(plan.Findings), func(f preflight.Finding) bool { return f.Blocks && !f.Accepted })
	if verbose {
		writeChanges(&out, plan.Changes)
		if out.WriteString("\n"); len(plan.Addresses) > 0 {
			_ = preflight.WriteAddresses(&out, plan.Addresses)
			out.WriteString("\n")
		}
		preflight.Write(&out, others, true)
	} else {
		out.WriteString("\n")
		preflight.WriteBriefly(&out, others)
	}
	for _, note := range plan.Notes {
		fmt.Fprintf(&out, "NOTE %s\n", text.Line(note))
	}
	out.WriteString(footer)
	_, err := io.WriteString(w, text.Lines(strings.ReplaceAll(strings.TrimSpace(out.String()), "\n\n\n", "\n\n")+"\n"))
	return err
}

func writeVerdict(out *strings.Builder, plan *migrate.Plan, verbose bool) {
	switch {
	case plan.Blocked:
		out.WriteString("The move is blocked.")
	case len(plan.Changes) == 0:
		out.WriteString("Every step is done.")
	default:
		out.WriteString("The move can go ahead.")
	}
	if summary := preflight.Summary(plan.Findings); summary != "" {
		out.WriteString(" " + summary)
	}
	fmt.Fprintf(out, "\nMove %s to namespace %s.\n", plan.Title(), plan.To)
	if verbose || plan.Forward != migrate.Bridge {
		fmt.Fprintf(out, "Forwarding: %s, since %s.\n", plan.Forward, plan.Why)
	}
	if plan.Resumes != "" {
		fmt.Fprintf(out, "An earlier run got as far as %s.\n", plan.Resumes)
	}
	out.WriteString("\n")
}

func writeBlockers(out *strings.Builder, plan *migrate.Plan, verbose bool) {
	for _, obstacle := range plan.Obstacles {
		fmt.Fprintf(out, "OBSTACLE %s\n\n", text.Line(obstacle))
	}
	blocking := preflight.Blocking(plan.Findings)
	preflight.Write(out, blocking, verbose)
	lacksFlag := func(f preflight.Finding) bool {
		return !f.Final && f.Carry == "" && !strings.Contains(f.Fix, "--accept")
	}
	if at := slices.IndexFunc(blocking, lacksFlag); at >= 0 {
		fmt.Fprintf(out, "To pass one knowingly, add its id, as in: --accept %s\n\n", text.Quote(blocking[at].Key()))
	}
}

func writeWorkloads(out io.Writer, workloads []migrate.Workload) {
	if len(workloads) == 0 {
		return
	}
	rows := [][]string{{"WORKLOAD", "PODS", "SERVICES", "ROUTES", "HOW"}}
	for _, w := range workloads {
		rows = append(rows, []string{
			w.String(), strconv.Itoa(int(w.Pods)), cmp.Or(strings.Join(w.Services, ","), "-"), cell(w.Routes), w.How,
		})
	}
	_ = text.Table(out, rows)
}

// summariseVolumes has one line for the volumes that are bound alike. Any other keeps its own, with its name.
func summariseVolumes(all []volumes.Status) (lines []string) {
	done := map[volumes.Status]bool{}
	likeness := func(v volumes.Status) volumes.Status {
		if v.Phase != corev1.VolumeBound || v.HeldBy == "" || v.ReclaimPolicy == "" {
			return v
		}
		return volumes.Status{HeldBy: v.HeldBy, ReclaimPolicy: v.ReclaimPolicy}
	}
	claims := map[volumes.Status][]string{}
	for _, v := range all {
		claims[likeness(v)] = append(claims[likeness(v)], v.Claim)
	}
	for _, v := range all {
		switch alike := claims[likeness(v)]; {
		case len(alike) == 1:
			lines = append(lines, describeVolumes([]volumes.Status{v})...)
		case !done[likeness(v)]:
			done[likeness(v)] = true
			lines = append(lines, fmt.Sprintf("%d Bound in %s, claims %s, original policy %s", len(alike), v.HeldBy, text.Some(alike), v.ReclaimPolicy))
		}
	}
	return lines
}

// summariseAccepted counts the keys of a check that has several.
func summariseAccepted(keys []string) string {
	byID := map[string][]string{}
	for _, key := range keys {
		id, _, _ := strings.Cut(key, ":")
		byID[id] = append(byID[id], key)
	}
	var parts []string
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		if len(byID[id]) > 2 {
			byID[id] = []string{fmt.Sprintf("%s (%d findings)", id, len(byID[id]))}
		}
		parts = append(parts, byID[id]...)
	}
	return strings.Join(parts, ", ")
}

package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/preflight"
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
	var out strings.Builder
	writeVerdict(&out, plan)
	writeBlockers(&out, plan, verbose)
	writeWorkloads(&out, plan.Workloads)
	for _, line := range describeVolumes(plan.Volumes) {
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
	if !plan.Blocked && len(plan.Changes) > 0 {
		out.WriteString(preflight.Limits + "\n")
	}
	if !verbose && len(plan.Changes) > 0 {
		fmt.Fprintf(&out, "Add --verbose for the %s, the addresses and the fixes.\n", text.Count(len(plan.Changes), "change"))
	}
	_, err := io.WriteString(w, text.Lines(strings.ReplaceAll(strings.TrimSpace(out.String()), "\n\n\n", "\n\n")+"\n"))
	return err
}

func writeVerdict(out *strings.Builder, plan *migrate.Plan) {
	switch {
	case plan.Blocked:
		out.WriteString("The move is blocked.")
	case len(plan.Changes) == 0:
		out.WriteString("Every step is done.")
	default:
		out.WriteString("The move can go ahead.")
	}
	if len(plan.Changes)+len(plan.Findings) > 0 {
		out.WriteString(" " + preflight.Summary(plan.Findings))
	}
	fmt.Fprintf(out, "\nMove %s to namespace %s.\nForwarding: %s, since %s.\n", plan.Title(), plan.To, plan.Forward, plan.Why)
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
	if at := slices.IndexFunc(blocking, func(f preflight.Finding) bool { return !f.Final }); at >= 0 {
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
			w.String(), strconv.Itoa(int(w.Pods)), cmp.Or(strings.Join(w.Services, ","), "-"), cmp.Or(strings.Join(w.Routes, ","), "-"), w.How,
		})
	}
	_ = text.Table(out, rows)
}

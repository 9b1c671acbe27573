package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/batch"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/movefile"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/report/leftin"
	"example.com/handover/internal/shared/text"
)

const formatMoveFile = "movefile"

type surveyReport struct {
	Namespace    string              `json:"namespace"`
	Applications []batch.Application `json:"applications"`
	// Rest belongs to none of them.
	Rest   []leftin.Object `json:"rest"`
	Unseen []view.Gap      `json:"unseen"`
}

func newSurveyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "survey NAMESPACE",
		Short: "List a namespace's applications, and say whether each can move",
		Long: `Divide a namespace into applications: Helm releases, and what Services, claims and labels tie together.
Each gets the verdict of a plan to a new namespace, with what it needs carried. Then comes what belongs to none.
-o movefile writes a move for each, for handover move -f once you have chosen the targets.
It writes nothing to the cluster. It exits 1 if an application is blocked, except with -o movefile.`,
		Example: "  handover survey default\n  handover survey default -o movefile > moves.yaml",
		Args:    arguments("NAMESPACE"),
	}
	out := addOutputFlag(cmd, formatMoveFile)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(validation.IsDNS1123Label(args[0])) > 0 {
			return usagef("%q is not the name of a namespace", args[0])
		}
		report, err := a.survey(cmd, args[0])
		switch {
		case err != nil:
			return err
		case out.format == formatMoveFile && len(report.Applications) == 0:
			return refusedError{fmt.Errorf("namespace %s has nothing to move", report.Namespace)}
		case out.format == formatMoveFile:
			return movefile.Draft(a.Out, report.Namespace, report.Applications)
		case out.isJSON():
			err = a.printJSON(report)
		default:
			err = a.printSurvey(report)
		}
		if err == nil && slices.ContainsFunc(report.Applications, func(row batch.Application) bool { return row.Verdict == string(batch.Blocked) }) {
			return errFindings
		}
		return err
	}
	return cmd
}

func (a *app) survey(cmd *cobra.Command, namespace string) (report surveyReport, err error) {
	ctx, settings := cmd.Context(), migrate.DefaultSettings()
	settings.From = namespace
	mover, err := a.mover(cmd, &settings)
	if err != nil {
		return report, err
	}
	tuneGC(surveyGCPercent)
	v := migrate.OneReading(ctx, mover.Client, namespace)
	left, err := leftin.Find(v, namespace)
	if err != nil {
		return report, err
	}
	report.Namespace, report.Unseen = namespace, left.Unseen
	report.Applications, err = batch.Survey(ctx, v, *mover)
	report.Rest = slices.DeleteFunc(left.Left, func(object leftin.Object) bool {
		path := schema.ParseGroupKind(object.Kind).Kind + "/" + namespace + "/" + object.Name
		return slices.ContainsFunc(report.Applications, func(row batch.Application) bool {
			return slices.Contains(object.Applications, row.Name) || slices.Contains(row.State, path)
		})
	})
	return report, err
}

func (a *app) printSurvey(report surveyReport) error {
	a.printf("Namespace %s holds %s, and %s besides.\n", report.Namespace, text.Count(len(report.Applications), "application"), text.Count(len(report.Rest), "object"))
	rows, blockers := [][]string{{"APPLICATION", "VERDICT", "PAUSE", "VOLUMES", "CALLS", "NEEDS"}}, &strings.Builder{}
	for _, row := range report.Applications {
		rows = append(rows, surveyRow(row))
		// The column PAUSE stands for downtime.
		findings := slices.DeleteFunc(slices.Clone(row.Blockers), func(f preflight.Finding) bool { return f.ID == "downtime" })
		if len(findings)+len(row.Obstacles) > 0 {
			fmt.Fprintf(blockers, "\n== %s\n", text.Line(row.Name))
		}
		for _, obstacle := range row.Obstacles {
			fmt.Fprintf(blockers, "OBSTACLE %s\n", text.Line(obstacle))
		}
		preflight.WriteBriefly(blockers, findings)
	}
	if err := a.printTables(rows); err != nil {
		return err
	}
	if a.printf("%s", blockers); len(report.Rest) > 0 {
		a.printf("\nThese belong to none of them, and would stay:")
	}
	return a.printTables(leftRows(report.Rest), unseenRows(report.Unseen))
}

func surveyRow(row batch.Application) []string {
	verdict, volumes, needs := row.Verdict, cell(row.Volumes), slices.Clone(row.Carry)
	switch by := blockedBy(row.Blockers, row.Obstacles); {
	case by != "":
		verdict += ": " + by
	case row.To != "":
		verdict += " to " + row.To
	case len(row.WaitsFor) > 0:
		verdict += ", after " + cell(row.WaitsFor)
	}
	if len(row.Volumes) > 1 {
		volumes = text.Count(len(row.Volumes), "claim")
	}
	if len(row.With) > 0 {
		needs = append(needs, "with")
	}
	if len(row.Neighbours) > 0 {
		needs = append(needs, "neighbours")
	}
	return []string{row.Name, verdict, row.Pause, volumes, cell(row.Calls), cmp.Or(strings.Join(needs, ","), "-")}
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/view"
	"example.com/handover/internal/report/leftin"
	"example.com/handover/internal/shared/text"
)

func (c *auditCommand) checkLeftIn(cmd *cobra.Command) error {
	for _, name := range []string{"filename", "kustomize", "exclude", "var", "since", "at", "settings", "ingress-scope", "namespace"} {
		if cmd.Flags().Changed(name) {
			return usagef("--%s cannot be used with --left-in, which lists one namespace of a cluster", name)
		}
	}
	if c.out.format == formatSARIF || c.out.format == formatHTML {
		return usagef("--left-in prints text, json or csv")
	}
	if len(validation.IsDNS1123Label(c.leftIn)) > 0 {
		return usagef("--left-in: %q is not the name of a namespace", c.leftIn)
	}
	return nil
}

func (c *auditCommand) ofWhatIsLeft(ctx context.Context) error {
	cluster, err := c.connectToSurvey(ctx)
	if err != nil {
		return err
	}
	report, err := leftin.Find(view.New(ctx, cluster), c.leftIn)
	if err != nil {
		return err
	}
	switch c.out.format {
	case formatJSON:
		err = c.printJSON(report)
	case formatCSV:
		err = text.CSV(c.Out, leftInCSV(report))
	default:
		err = c.printLeftIn(report)
	}
	if err == nil && !report.Empty {
		return errFindings
	}
	return err
}

func (a *app) printLeftIn(report leftin.Report) error {
	switch {
	case report.Empty:
		a.printf("Namespace %s is empty, apart from what Kubernetes puts there and %s.\n", report.Namespace, text.Count(len(report.Forwarders), "forwarder"))
	case len(report.Left) == 0:
		a.printf("Nothing was found in namespace %s, but not all of it could be read.\n", report.Namespace)
	default:
		a.printf("Namespace %s still holds %s.\n", report.Namespace, text.Count(len(report.Left), "object"))
	}
	forwarders := [][]string{{"FORWARDER", "BY", "TO"}}
	for _, forwarder := range report.Forwarders {
		forwarders = append(forwarders, []string{"Service/" + forwarder.Service, forwarder.By, forwarder.To})
	}
	return a.printTables(leftRows(report.Left), forwarders, unseenRows(report.Unseen))
}

func leftRows(left []leftin.Object) [][]string {
	rows := [][]string{{"APPLICATION", "KIND", "NAME", "NOTE"}}
	for _, object := range left {
		if object.Dependents > 0 {
			object.Note = strings.TrimPrefix(object.Note+", with "+text.Count(object.Dependents, "dependent"), ", ")
		}
		rows = append(rows, []string{cell(object.Applications), object.Kind, object.Name, object.Note})
	}
	return rows
}

func unseenRows(gaps []view.Gap) [][]string {
	rows := [][]string{{"COULD NOT"}}
	for _, gap := range gaps {
		rows = append(rows, []string{gap.String()})
	}
	return rows
}

// cell puts a list into a table.
func cell(items []string) string {
	const shown = 3
	if len(items) > shown+1 {
		return fmt.Sprintf("%s,+%d", strings.Join(items[:shown], ","), len(items)-shown)
	}
	return cmp.Or(strings.Join(items, ","), "-")
}

// printTables leaves out a table that has only its heading.
func (a *app) printTables(tables ...[][]string) error {
	for _, rows := range tables {
		if len(rows) == 1 {
			continue
		}
		a.printf("\n")
		if err := text.Table(a.Out, rows); err != nil {
			return err
		}
	}
	return nil
}

func leftInCSV(report leftin.Report) [][]string {
	rows := [][]string{{"section", "namespace", "kind", "name", "dependents", "message", "applications"}}
	for _, object := range report.Left {
		rows = append(rows, []string{"left", report.Namespace, object.Kind, object.Name, strconv.Itoa(object.Dependents), object.Note, strings.Join(object.Applications, " ")})
	}
	for _, forwarder := range report.Forwarders {
		rows = append(rows, []string{"forwarder", report.Namespace, "Service", forwarder.Service, "", forwarder.By + " to " + forwarder.To, ""})
	}
	for _, gap := range report.Unseen {
		rows = append(rows, []string{"unseen", report.Namespace, "", "", "", "could not " + gap.String(), ""})
	}
	return rows
}

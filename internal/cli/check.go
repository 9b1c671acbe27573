package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/report/check"
	"example.com/handover/internal/shared/manifest"
	"example.com/handover/internal/shared/text"
)

type checkCommand struct {
	*inputFlags
	existing   *pathList
	settings   *settingsFlags
	at         instant
	askCluster bool
	out        *output
}

func newCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check (-f PATH... | -k DIR...) [--against PATH...]",
		Short: "Tell what the webhook would say of manifests",
		Long: `Judges Ingresses, routes, Services and Namespaces by the webhook's own rules, without a cluster.

--against is what exists. -f and -k are applied on top of it as one set, so their order changes
no verdict.

` + inputUsage,
		Example: `  handover check -f . --exclude 'test/**' --var DOMAIN=example.com
  handover check -k overlays/production -o sarif > handover.sarif
  helm template shop ./chart | handover check -n shop -f - --against cluster.yaml
  handover check -f k8s/ --cluster`,
	}
	c := &checkCommand{inputFlags: addInputFlags(a, cmd, "What to apply")}
	c.existing = c.paths.add("against", "", "What exists already")
	c.settings = addSettingsFlags(cmd)
	cmd.Flags().Var(&c.at, "at", "Judge exceptions at this time and not now")
	cmd.Flags().BoolVar(&c.askCluster, "cluster", false, "Ask the cluster's webhook, by dry run")
	c.out = addOutputFlag(cmd, formatSARIF)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := c.paths.finish(); err != nil {
			return err
		}
		if !c.given() {
			return usagef("say what to check with -f or -k")
		}
		if !c.askCluster {
			return c.offline(cmd.Context())
		}
		for _, name := range []string{"against", "at", "settings", "ingress-scope"} {
			if cmd.Flags().Changed(name) {
				return usagef("--%s cannot be used with --cluster, where the cluster decides", name)
			}
		}
		return c.onCluster(cmd.Context())
	}
	return cmd
}

func (c *checkCommand) offline(ctx context.Context) error {
	now := c.now()
	settings, err := c.settings.load(defaultSettings)
	if err != nil {
		return err
	}
	reader := c.reader(manifest.PolicyKinds(), metav1.NamespaceDefault)
	applied, err := c.read(reader)
	if err != nil {
		return err
	}
	reader.KeepNamed = true // so that a dump inside the repository can be excluded from -f alone
	existing, err := reader.Read(c.existing.paths...)
	if err != nil {
		return err
	}
	cluster := check.Cluster{
		Settings: settings, Budget: c.settings.budget.Value(), Existing: slices.Concat(existing.Objects, existing.Workloads), Now: c.at.resolve(now, now),
	}
	report, err := check.Offline(ctx, cluster, slices.Concat(applied.Objects, applied.Workloads))
	if err != nil {
		return err
	}
	return c.finish(report, applied, existing)
}

func (c *checkCommand) onCluster(ctx context.Context) error {
	config, err := c.restConfig(ctx)
	if err != nil {
		return err
	}
	namespace, _, err := c.connection.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return err
	}
	applied, err := c.read(c.reader(manifest.PolicyKinds(), namespace))
	if err != nil {
		return err
	}
	config.WarningHandlerWithContext = check.WarningHandler{}
	cluster, err := newClient(config)
	if err != nil {
		return err
	}
	report, err := check.OnCluster(ctx, cluster, applied.Objects, c.note)
	if err != nil {
		return errors.Join(c.failure(applied.Problems), err)
	}
	return c.finish(report, applied, manifest.Input{})
}

// finish prints the notes, the report and the errors, in that order.
func (c *checkCommand) finish(report check.Report, applied, existing manifest.Input) error {
	all := applied
	all.Add(existing)
	report.Errors = slices.Concat(all.Problems, report.Errors)
	c.printNotes(all)
	if report.Checked == 0 && len(report.Errors) == 0 {
		c.noteNothingJudged(applied)
	}
	if err := c.print(report); err != nil {
		return err
	}
	if len(report.Errors) == 0 && len(report.Violations) > 0 {
		return errFindings
	}
	return c.failure(report.Errors)
}

func (c *checkCommand) print(report check.Report) error {
	switch {
	case c.out.format == formatSARIF:
		return c.printJSON(checkSARIF(report, c.notes))
	case report.Checked == 0 && len(report.Errors) > 0:
		return nil
	case c.out.isJSON():
		return c.printJSON(report)
	}
	c.printFindings("warning", report.Warnings)
	c.printFindings("denied", report.Violations)
	counts := text.Count(len(report.Violations), "violation") + ", " + text.Count(len(report.Warnings), "warning")
	if len(report.Errors) > 0 {
		counts += ", " + text.Count(len(report.Errors), "error")
	}
	c.printf("%s checked: %s.\n", text.Count(report.Checked, "object"), counts)
	return nil
}

// printFindings starts each with file and line, as editors and CI systems expect.
func (c *checkCommand) printFindings(effect string, findings []check.Finding) {
	for _, f := range findings {
		c.printf("%s:%d: %s: %s: %s: %s\n", text.Line(f.File), f.Line, effect, text.Line(f.Object), f.Rule, strings.ReplaceAll(f.Message, "\n", "\n    "))
	}
}

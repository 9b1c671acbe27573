package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/report/page"
	"example.com/handover/internal/shared/kube"
	"example.com/handover/internal/shared/manifest"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

type auditCommand struct {
	*inputFlags
	settings  *settingsFlags
	since, at instant
	leftIn    string
	sharing   bool
	out       *output
}

func newAuditCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [-f PATH...] [-k DIR...] [--left-in NAMESPACE | --suggest-sharing]",
		Short: "Report exceptions, their history, and what breaks the rules now",
		Long: `Reports who opened which exception, why and for how long, what got in under it, and what is still
there: duplicates, loops, dangling aliases, unfinished moves and workloads in default. It also lists
moves, with the blockers that each accepted, and flags each use by one of the exception's granters.

It reads the whole cluster, with or without the webhook, or else the files given with -f and -k.
For a cluster, -n keeps only what involves that namespace. It exits 1 if it finds a violation or
a warning.

--left-in lists all that remains in a namespace instead. It exits 0 only when that is nothing but
what Kubernetes puts there, and Services that forward to another namespace.

--suggest-sharing prints the commands by which holders would consent to the routes that lie
inside theirs today. It exits 1 if something stands that gets no command.

` + inputUsage,
		Example: `  handover audit --since 30d
  handover audit -o html > audit.html
  handover audit --left-in default
  handover audit --suggest-sharing > share.sh
  handover audit -f cluster.yaml -o csv`,
	}
	c := &auditCommand{inputFlags: addInputFlags(a, cmd, "Audit these files and not a cluster"), since: instant{allowAgo: true}}
	cmd.Flags().Var(&c.since, "since", "Start the history at this time, or this long ago")
	cmd.Flags().Var(&c.at, "at", "Judge exceptions at this time and not now")
	cmd.Flags().StringVar(&c.leftIn, "left-in", "", "List what remains in this `namespace`, of every kind")
	cmd.Flags().BoolVar(&c.sharing, "suggest-sharing", false, "Print the commands that give consent to the hosts that are shared today")
	c.settings, c.out = addSettingsFlags(cmd), addOutputFlag(cmd, formatCSV, formatSARIF, formatHTML)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := c.paths.finish(); err != nil {
			return err
		}
		switch {
		case c.sharing && (cmd.Flags().Changed("left-in") || cmd.Flags().Changed("since") || cmd.Flags().Changed("output") && !c.out.isJSON()):
			return usagef("--suggest-sharing prints commands, or JSON, and takes neither --left-in nor --since")
		case cmd.Flags().Changed("left-in"):
			if err := c.checkLeftIn(cmd); err != nil {
				return err
			}
			return c.ofWhatIsLeft(cmd.Context())
		case c.given():
			return c.ofFiles(cmd.Context())
		case c.out.format == formatSARIF, len(c.exclude) > 0, len(c.variables) > 0:
			return usagef("--exclude, --var and -o sarif are for files: give -f or -k")
		}
		return c.ofCluster(cmd.Context())
	}
	return cmd
}

func (c *auditCommand) ofFiles(ctx context.Context) error {
	settings, err := c.settings.load(defaultSettings)
	if err != nil {
		return err
	}
	input, err := c.read(c.reader(audit.Kinds(), metav1.NamespaceDefault))
	if err != nil {
		return err
	}
	c.printNotes(input)
	if len(input.Objects) == 0 && len(input.Problems) > 0 && c.out.format != formatSARIF {
		return c.failure(input.Problems)
	}
	if c.sharing {
		return cmp.Or(c.failure(input.Problems), c.printSharing(ctx, audit.FromFiles(input.Objects, settings), ""))
	}
	report, err := c.run(ctx, audit.FromFiles(input.Objects, settings), settings)
	if err != nil {
		return err
	}
	report.Errors = input.Problems
	report.About.Offline, report.About.RulesFrom = true, c.rulesFrom(false)
	if !slices.ContainsFunc(input.Objects, manifest.Object.IsJudged) && len(report.Findings)+len(report.History)+len(report.Errors) == 0 {
		c.noteNothingJudged(input)
	}
	return c.finish(report, strings.Join(slices.Concat(c.files.paths, c.kustomizations.paths), ", "))
}

func (c *auditCommand) ofCluster(ctx context.Context) error {
	config, err := c.restConfig(ctx)
	if err != nil {
		return err
	}
	cluster, err := newClient(config)
	if err != nil {
		return err
	}
	settings, err := c.settings.load(c.installedSettings(ctx, cluster))
	if err != nil {
		return err
	}
	inventory, err := audit.FromCluster(ctx, cluster, settings)
	if err != nil {
		return err
	}
	only := *c.connection.Namespace
	if only != "" && !inventory.Knows(only) {
		return fmt.Errorf("there is no namespace %q, and no record of one", only)
	}
	if c.sharing {
		return c.printSharing(ctx, inventory, only)
	}
	report, err := c.run(ctx, inventory, settings)
	if err != nil {
		return err
	}
	if only != "" {
		report.Narrow(only)
	}
	if err := c.describeCluster(ctx, cluster, &report.About); err != nil {
		return err
	}
	return c.finish(report, "the cluster at "+config.Host)
}

// describeCluster leaves out what is not installed, or may not be read.
func (c *auditCommand) describeCluster(ctx context.Context, cluster client.Client, about *audit.About) (err error) {
	_, unread := kube.InstalledSettings(ctx, cluster)
	about.RunBy, about.RulesFrom = kube.User(ctx, cluster), c.rulesFrom(unread == nil)
	about.Retention, err = kube.InstalledRetention(ctx, cluster)
	if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("reading the webhook's settings: %w", err)
	}
	return nil
}

func (c *auditCommand) rulesFrom(installed bool) string {
	switch {
	case c.settings.file != "":
		return "the file " + c.settings.file
	case installed:
		return "the cluster's settings"
	}
	return "the defaults, which may not be the cluster's"
}

func (c *auditCommand) run(ctx context.Context, inventory *audit.Inventory, settings policy.Settings) (audit.Report, error) {
	now := c.at.resolve(c.now(), c.now())
	return audit.Run(ctx, inventory, settings, c.since.resolve(now, time.Time{}), now)
}

func (c *auditCommand) finish(report audit.Report, source string) (err error) {
	switch c.out.format {
	case formatJSON:
		err = c.printJSON(report)
	case formatSARIF:
		err = c.printJSON(auditSARIF(report, c.notes))
	case formatHTML:
		err = page.Page{Report: report, Source: source, Version: currentBuild().Version, Since: c.since.resolve(report.Time, time.Time{}), Notes: c.notes}.Write(c.Out)
	case formatCSV:
		err = text.CSV(c.Out, auditCSV(report))
	default:
		err = c.printAudit(report)
	}
	if err == nil && len(report.Errors) == 0 && !report.Clean() {
		return errFindings
	}
	return cmp.Or(err, c.failure(report.Errors))
}

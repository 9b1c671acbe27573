package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/text"
	"example.com/handover/policy"
)

func newExceptionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exception",
		Short: "Let a namespace hold a duplicate route for a while",
		Args:  arguments(),
		RunE:  func(*cobra.Command, []string) error { return usagef("missing a verb: grant, list, revoke or prune") },
	}
	cmd.AddCommand(newGrantCommand(a), newExceptionListCommand(a), newRevokeCommand(a), newPruneCommand(a))
	return cmd
}

func newExceptionListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List active, expired and invalid exceptions", Args: arguments()}
	settings, out := addSettingsFlags(cmd), addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := a.connect(cmd.Context())
		if err != nil {
			return err
		}
		inForce, err := settings.load(a.installedSettings(cmd.Context(), c))
		if err != nil {
			return err
		}
		now := a.now()
		all, err := listExceptions(cmd.Context(), c, inForce, now)
		switch {
		case err != nil:
			return err
		case out.isJSON():
			return a.printJSON(struct {
				Exceptions []exception.Held `json:"exceptions"`
			}{all})
		case len(all) == 0:
			a.printf("No namespace has an exception.\n")
			return nil
		}
		rows := [][]string{exceptionHeader()}
		for _, held := range all {
			for _, grant := range held.Each() {
				rows = append(rows, exceptionRow(exception.Held{Namespace: held.Namespace, Exception: grant}, now))
			}
		}
		return text.Table(a.Out, rows)
	}
	return cmd
}

func listExceptions(ctx context.Context, c client.Reader, settings policy.Settings, now time.Time) ([]exception.Held, error) {
	engine, err := policy.NewEngine(ctx, settings)
	if err != nil {
		return nil, err
	}
	return exception.List(ctx, c, engine, now)
}

func exceptionHeader() []string {
	return []string{"NAMESPACE", "STATUS", "EXPIRES", "HOSTS", "PEERS", "REASON"}
}

func exceptionRow(held exception.Held, now time.Time) []string {
	status, reason := string(held.Status), cmp.Or(held.Reason, "-")
	if held.Status == policy.ExceptionActive {
		status += " (" + duration.HumanDuration(held.Expires.Sub(now)) + " left)"
	}
	if held.Problem != "" {
		reason += " (" + held.Problem + ")"
	}
	return []string{held.Namespace, status, cmp.Or(stamp(held.Expires), "-"), hostsAndPaths(held.Hosts, held.Paths), anyOrList(held.Peers), reason}
}

// hostsAndPaths shows the first few paths: a move may list thousands, and JSON has them all.
func hostsAndPaths(hosts, paths []string) string {
	const shown = 5
	switch {
	case paths == nil:
		return anyOrList(hosts)
	case len(paths) > shown:
		return fmt.Sprintf("%s (only %s and %d more)", anyOrList(hosts), anyOrList(paths[:shown]), len(paths)-shown)
	}
	return fmt.Sprintf("%s (only %s)", anyOrList(hosts), anyOrList(paths))
}

func anyOrList(items []string) string {
	if items == nil {
		return "(any)"
	}
	return cmp.Or(strings.Join(items, ","), "(none)")
}

// stamp is empty for the zero time.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

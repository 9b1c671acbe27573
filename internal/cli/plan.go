package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/handover/internal/move/export"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/shared/text"
)

func newPlanCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan " + selectionUsage + " --to NAMESPACE",
		Short: "Show what a move would change and what it would break",
		Long: `Say whether a move can go ahead, what stands in its way, and what moves. --verbose adds each change
with its undo, each address, and each warning in full. It writes nothing to the cluster, and exits 1
if the move is blocked.

With --export it writes the move as a folder of manifests per commit, for GitOps.`,
		Example: "  handover plan auth-svc --from default --to authentication\n  handover plan -f move.yaml --export moves/auth-svc",
	}
	flags, out := addMoveFlags(cmd).withTarget().withTraffic().withGates(), addOutputFlag(cmd)
	verbose := addVerboseFlag(cmd)
	dir := cmd.Flags().String("export", "", "A new or empty `directory` for the manifests")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if entries, _ := os.ReadDir(*dir); len(entries) > 0 {
			return usagef("--export: %s is not empty", *dir)
		}
		mover, several, err := a.movers(flags, args, (*migrate.Settings).Validate)
		if err != nil {
			return err
		} else if several != nil {
			return a.planSeveral(cmd.Context(), several, *dir, planOutput{out, *verbose})
		}
		var plan *migrate.Plan
		var files export.Files
		if *dir == "" {
			plan, err = mover.Plan(cmd.Context())
		} else {
			plan, files, err = mover.Export(cmd.Context())
		}
		if err != nil {
			return refuseIfStopped(err)
		}
		if err := a.printPlan(plan, planOutput{out, *verbose}); err != nil || files == nil {
			return err
		}
		return a.writeExport(*dir, files)
	}
	return cmd
}

func (a *app) writeExport(dir string, files export.Files) error {
	for name, data := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	a.progressf("Wrote %s to %s. Each folder's README.md has its commands.", text.Count(len(files), "file"), dir)
	return nil
}

// printPlan returns errFindings for a plan that is blocked.
func (a *app) printPlan(plan *migrate.Plan, out planOutput) (err error) {
	if out.isJSON() {
		err = a.printJSON(plan)
	} else {
		err = writePlan(a.Out, plan, out.verbose)
	}
	if err == nil && plan.Blocked {
		return errFindings
	}
	return err
}

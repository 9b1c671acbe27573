package cli

import (
	"github.com/spf13/cobra"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
)

func newCleanupCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cleanup " + selectionUsage,
		Short: "Delete the side of a move that is no longer serving",
		Long: `Delete the old workload after a move, or the new one after a rollback. This cannot be undone.

The Service that forwards stays unless --remove-alias is given, which is refused while any
configuration names it. --to-alias turns a bridge into an alias, which needs nothing of Handover's to run.
Both still work after --purge.`,
		Example: "  handover cleanup auth-svc --from default\n  handover cleanup auth-svc --from default --remove-alias",
	}
	flags := addMoveFlags(cmd).withDNS().withAccept("Remove the alias despite `consumers` or its external-address; go on though places cannot be searched (unseen) or claims cannot be read (unseen:claim-deletion)")
	addPeerFlag(cmd, &flags.peerContexts)
	out, confirm := addOutputFlag(cmd), addYesFlag(cmd)
	var options migrate.CleanupOptions
	cmd.Flags().BoolVar(&options.RemoveAlias, "remove-alias", false, "Also delete the Service that forwards, and so its name and address")
	cmd.Flags().BoolVar(&options.ToAlias, "to-alias", false, "Also turn a bridge into an ExternalName, and pass its address on")
	cmd.Flags().BoolVar(&options.Purge, "purge", false, "Also delete the old configuration that nothing uses")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.RemoveAlias && options.ToAlias {
			return usagef("use --to-alias to keep the old name, or --remove-alias to delete it, not both")
		}
		mover, several, err := a.movers(flags, args, flags.validateLater)
		if err != nil {
			return err
		} else if several != nil {
			return a.cleanUpSeveral(cmd.Context(), several, options, confirm, out)
		}
		ctx := cmd.Context()
		j, changes, err := mover.PlanCleanup(ctx, options)
		if err != nil {
			return refuseIfStopped(err)
		}
		if len(changes) > 0 {
			writeChanges(a.ErrOut, changes)
			a.progressf("")
			if j.Phase == journal.Moved && j.CleanedAt.IsZero() {
				a.progressf("After this, the move cannot be rolled back.")
			}
			if err := confirm.ask(ctx, a, "Delete for good?"); err != nil {
				return err
			}
		}
		j, err = mover.Cleanup(ctx, j, options)
		if options.Purge && err == nil && !out.isJSON() {
			a.printf("The move is purged. To see what remains: handover audit --left-in %s\n", j.From)
			return nil
		}
		return a.conclude(ctx, mover, j, err, out)
	}
	return cmd
}

package cli

import "github.com/spf13/cobra"

func newRollbackCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback " + selectionUsage,
		Short: "Undo a move, from any step or after its end",
		Long: `Undo the steps of a move, the last first, under the same policy. --from is the old namespace.

It first brings back any volumes, makes the old side as large as the new one, and takes the routes back as they are now. If it
could not finish, or would serve another release than the new side does, it refuses and changes nothing.

Once the old Service has forwarded, callers may hold the new name or address. The new Service then
stays and leads to the old pods, until cleanup.`,
		Example: "  handover rollback auth-svc --from default",
	}
	flags, out, confirm := addMoveFlags(cmd).withTraffic(), addOutputFlag(cmd), addYesFlag(cmd)
	flags.withAccept("Go back despite `differences` between the two sides, or before the old one has the new one's capacity; create a release's rights again")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		mover, several, err := a.movers(flags, args, flags.validateLater)
		if err != nil {
			return err
		} else if several != nil {
			return a.rollBackSeveral(cmd.Context(), several, confirm, out)
		}
		ctx := cmd.Context()
		j, changes, err := mover.PlanRollback(ctx)
		if err != nil {
			return refuseIfStopped(err)
		}
		if len(changes) > 0 {
			a.progressf("Roll back the move of %s to namespace %s.", j.Title(), j.To)
			writeChanges(a.ErrOut, changes)
			a.progressf("")
			if err := confirm.ask(ctx, a, "Roll it back?"); err != nil {
				return err
			}
		}
		j, err = mover.Rollback(ctx, j)
		return a.conclude(ctx, mover, j, err, out)
	}
	return cmd
}

package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/shared/text"
)

func newMoveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "move " + selectionUsage + " --to NAMESPACE",
		Short: "Move a live Service, or a whole application, to another namespace",
		Long: `Show the plan, ask, and take the steps: ` + strings.Join(migrate.StepNames(), ", ") + `.
Only a move with workloads that stop first, such as those with volumes, has the step swap.

Several names, KIND/NAME, --release, -l or --all make a set: each step is taken for all of it before
the next, and Services that share pods move together. A file with moves, as survey writes, takes several
in turn: each after those that it calls. One that cannot go on stops only those that depend on it.

A gate that fails rolls the move back; one that cannot tell pauses it. Both exit 1. To take up a
move that stopped, from any machine, run the same command again.`,
		Example: "  handover move auth-svc --from default --to authentication --probe https://auth.example.com/healthz\n  handover move --release shop --from default --to shop\n  handover move -f move.yaml --context staging",
	}
	flags, out, confirm := addMoveFlags(cmd).withTarget().withTraffic().withGates(), addOutputFlag(cmd), addYesFlag(cmd)
	verbose := addVerboseFlag(cmd)
	last := cmd.Flags().String("until", "", "Stop after this `step`")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("until", cobra.FixedCompletions(migrate.StepNames(), cobra.ShellCompDirectiveNoFileComp)))
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedName() == "dry-run" {
			return usagef("%w: handover plan shows a move and changes nothing", err)
		}
		return usageError{err}
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := migrate.CheckStep(*last); err != nil && *last != "" {
			return usagef("--until: %w", err)
		}
		mover, several, err := a.movers(flags, args, (*migrate.Settings).Validate)
		if err != nil {
			return err
		} else if several != nil {
			return a.moveSeveral(cmd.Context(), several, *last, confirm, planOutput{out, *verbose})
		}
		return a.move(cmd.Context(), mover, *last, confirm, planOutput{out, *verbose})
	}
	return cmd
}

func (a *app) move(ctx context.Context, mover *migrate.Mover, last string, confirm *confirmation, out planOutput) error {
	plan, err := mover.Plan(ctx)
	if err != nil {
		return refuseIfStopped(err)
	}
	if plan.Blocked || last == migrate.StepNames()[0] {
		return a.printPlan(plan, out)
	}
	if len(plan.Changes) > 0 {
		if err := writePlan(a.ErrOut, plan, out.verbose); err != nil {
			return err
		}
		a.progressf("")
		if err := confirm.ask(ctx, a, "Move it?"); err != nil {
			return err
		}
	} else {
		for _, note := range plan.Notes { // Such as what has come since a finished move began.
			a.progressf("NOTE %s", text.Line(note))
		}
	}
	j, err := mover.Move(ctx, plan, last)
	if err := a.conclude(ctx, mover, j, err, out.output); err != nil || j.Phase != journal.Moved {
		return err
	}
	return a.adviseGit(ctx, mover, j, out.output)
}

func (a *app) adviseGit(ctx context.Context, mover *migrate.Mover, j *journal.Journal, out *output) error {
	advice, err := mover.GitMustHold(ctx, j)
	if advice != "" && out.isJSON() {
		a.progressf("\n%s", advice)
	} else if advice != "" {
		a.printf("\n%s", advice)
	}
	return err
}

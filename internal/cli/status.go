package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/volumes"
	"example.com/handover/internal/shared/text"
)

func newStatusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [" + selectionUsage + "]",
		Short: "Show where a move stands, or list the moves",
		Long: `Show where a move stands, or list those of a namespace or of the cluster. It exits 1 if something
that a step made true no longer is, as when a pipeline has deployed to the old namespace again.

--wait returns once a step is done, or with undo- before its name, undone. For a move by commits it
also watches the gates.`,
		Example: "  handover status\n  handover status auth-svc --from default --wait forward",
	}
	flags, out := addMoveFlags(cmd).withTraffic().withGates(), addOutputFlag(cmd)
	flags.withAccept("With --wait, the `id` of a risk to data that the next commit may take")
	awaited := cmd.Flags().String("wait", "", "Wait for this `step`")
	importing := cmd.Flags().Bool("import", false, "First make a Move of each journal that a release up to 0.1.0 left in a ConfigMap, so that audit lists it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		mover, several, err := a.movers(flags, args, func(s *migrate.Settings) error {
			switch {
			case *awaited != "":
				return cmp.Or(migrate.CheckAwaited(*awaited), s.ValidateSource(), s.ValidateGates())
			case s.Selected().Ways() > 0:
				return s.ValidateSource()
			}
			return nil
		})
		if err != nil {
			return err
		}
		ctx := cmd.Context()
		var j *journal.Journal
		switch {
		case several != nil && !*importing:
			return a.statusOfSeveral(ctx, several, *awaited, out)
		case several == nil && mover.Selected().Ways() == 0:
			return a.listMoves(ctx, mover, *importing, out)
		case *importing:
			return usagef("--import takes every journal, or those of the namespace --from, and no selection")
		case *awaited != "":
			j, err = mover.Await(ctx, *awaited)
		default:
			j, err = mover.Find(ctx)
		}
		if err != nil {
			return refuseIfStopped(err)
		}
		status := mover.Status(ctx, j)
		if err := a.printStatus(status, out); err != nil || len(status.Drift) == 0 {
			return err
		}
		return errFindings
	}
	return cmd
}

// conclude ends a verb that has written. With -o json there is a result even if the verb stopped short.
func (a *app) conclude(ctx context.Context, mover *migrate.Mover, j *journal.Journal, err error, out *output) error {
	if j != nil && (err == nil || out.isJSON()) {
		err = errors.Join(err, a.printStatus(mover.Status(ctx, j), out))
	}
	return refuseIfStopped(err)
}

func (a *app) printStatus(s migrate.Status, out *output) error {
	if out.isJSON() {
		return a.printJSON(s)
	}
	a.printf("%s to namespace %s, by %s: %s\n", s.Title, s.To, text.Line(s.Forward), standing(s))
	lines := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				a.printf("%-9s %s\n", label+":", text.Line(value))
			}
		}
	}
	lines("Cause", s.Cause)
	lines("Stopped", strings.Split(s.Halt, "\n")...)
	lines("Accepted", summariseAccepted(s.Accepted))
	lines("Retired", strings.Join(s.Retired, ", "))
	lines("Volume", summariseVolumes(s.Volumes)...)
	lines("Drift", s.Drift...)
	lines("Refused", s.Refused...)
	lines("Helm", strings.Split(s.Release, "\n")...)
	lines("Next", s.Next...)
	return nil
}

func standing(s migrate.Status) string {
	if s.Unverified {
		s.Unverified = false
		return standing(s) + " (unverified)"
	}
	switch {
	case !s.AliasRemovedAt.IsZero():
		return string(s.Phase) + ", cleaned up, no longer forwarding"
	case !s.CleanedAt.IsZero():
		return string(s.Phase) + ", cleaned up"
	case s.Phase == journal.Moved || s.Step == "":
		return string(s.Phase)
	}
	for _, step := range s.Steps {
		if step.Name == s.Step && s.Phase == journal.Moving && !step.DoneAt.IsZero() {
			return text.Line(string(s.Phase) + ", done with " + s.Step)
		}
	}
	return text.Line(string(s.Phase) + ", at " + s.Step)
}

func (a *app) listMoves(ctx context.Context, mover *migrate.Mover, importing bool, out *output) error {
	v := view.New(ctx, mover.Client)
	journals, unreadable := journal.List(v, mover.From)
	err := v.Err()
	if err != nil {
		return err
	}
	for _, err := range unreadable {
		a.progressf("Warning: %v", err)
	}
	result := struct {
		Moves []migrate.Status `json:"moves"`
	}{[]migrate.Status{}}
	rows := [][]string{{"WHAT", "FROM", "TO", "FORWARD", "STATE", "TROUBLE"}}
	troubled := false
	for _, j := range journals {
		if importing && j.Unverified {
			if err := mover.Import(ctx, j); err != nil {
				a.progressf("Warning: the journal of %s was not imported: %v", j.ID(), err)
				troubled = true
			}
		}
		s := mover.Status(ctx, j)
		result.Moves, troubled = append(result.Moves, s), troubled || len(s.Drift) > 0
		rows = append(rows, []string{text.Command(s.Args...), s.From, s.To, s.Forward, standing(s), cmp.Or(trouble(s), "-")})
	}
	switch {
	case out.isJSON():
		err = a.printJSON(result)
	case len(journals) == 0:
		a.progressf("No moves are recorded.")
	default:
		err = text.Table(a.Out, rows)
	}
	if err == nil && troubled {
		return errFindings
	}
	return err
}

func trouble(s migrate.Status) string {
	halt, _, _ := strings.Cut(s.Halt, "\n")
	return cmp.Or(strings.Join(s.Drift, "; "), halt, s.Cause)
}

func describeVolumes(all []volumes.Status) (lines []string) {
	for _, v := range all {
		lines = append(lines, fmt.Sprintf("%s: %s, claim %s/%s, original policy %s", v.Name, cmp.Or(string(v.Phase), "unknown"), cmp.Or(v.HeldBy, "?"), v.Claim, cmp.Or(string(v.ReclaimPolicy), "unknown")))
	}
	return lines
}

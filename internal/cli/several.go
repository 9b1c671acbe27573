package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"example.com/handover/internal/move/batch"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/migrate"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/shared/text"
)

// These are the verbs for a file with moves.

func (a *app) planSeveral(ctx context.Context, b *batch.Batch, exportTo string, out planOutput) error {
	if exportTo != "" {
		return usagef("--export takes one move: each has commits of its own")
	}
	if err := b.Plan(ctx); err != nil {
		return err
	}
	if !out.isJSON() {
		if err := writePlans(a.Out, b.Moves, out.verbose); err != nil {
			return err
		}
	}
	return a.summarise(ctx, b, out.output)
}

func (a *app) moveSeveral(ctx context.Context, b *batch.Batch, last string, confirm *confirmation, out planOutput) error {
	if last == migrate.StepNames()[0] {
		return a.planSeveral(ctx, b, "", out)
	}
	if err := b.Plan(ctx); err != nil {
		return err
	}
	if err := writePlans(a.ErrOut, b.Moves, out.verbose); err != nil {
		return err
	}
	if err := a.askOnce(ctx, b, confirm, "Move %s, in this order?"); err != nil {
		return err
	}
	ready := slices.DeleteFunc(slices.Clone(b.Moves), func(m *batch.Move) bool { return m.Result != batch.Ready })
	b.Move(ctx, last, !confirm.yes)
	a.progressf("")
	var err error
	for _, m := range ready {
		if m.Result == batch.Blocked && m.Reason == "" { // Its plan has changed since it was shown.
			err = cmp.Or(err, writePlans(a.ErrOut, []*batch.Move{m}, out.verbose))
		} else if m.Result == batch.Done && m.Journal != nil && m.Journal.Phase == journal.Moved && ctx.Err() == nil {
			err = cmp.Or(err, a.adviseGit(ctx, m.Mover, m.Journal, out.output))
		}
	}
	b.Statuses(ctx)
	return cmp.Or(a.summarise(ctx, b, out.output), err)
}

func (a *app) rollBackSeveral(ctx context.Context, b *batch.Batch, confirm *confirmation, out *output) error {
	b.PlanRollback(ctx)
	if a.writeEachChanges(b); b.Count(batch.Ready) > 0 && b.Count(batch.Blocked) > 0 {
		a.progressf("One that is blocked is tried again in its turn.")
	}
	if err := a.askOnce(ctx, b, confirm, "Roll back %s, in this order?"); err != nil {
		return err
	}
	b.Rollback(ctx)
	return a.concludeSeveral(ctx, b, out)
}

func (a *app) cleanUpSeveral(ctx context.Context, b *batch.Batch, options migrate.CleanupOptions, confirm *confirmation, out *output) error {
	b.PlanCleanup(ctx, options)
	if a.writeEachChanges(b); slices.ContainsFunc(b.Moves, func(m *batch.Move) bool { return len(m.Changes) > 0 }) {
		a.progressf("What only these moves' idle sides use goes with the last of them. After this, they cannot be rolled back.\n")
		if err := a.askOnce(ctx, b, confirm, "Clean up after %s, for good?"); err != nil {
			return err
		}
	}
	b.Cleanup(ctx, options)
	return a.concludeSeveral(ctx, b, out)
}

func (a *app) statusOfSeveral(ctx context.Context, b *batch.Batch, awaited string, out *output) error {
	b.Find(ctx, awaited)
	b.Statuses(ctx)
	err := a.summarise(ctx, b, out)
	if err == nil && slices.ContainsFunc(b.Moves, func(m *batch.Move) bool { return m.Status != nil && len(m.Status.Drift) > 0 }) {
		return errFindings
	}
	return err
}

// concludeSeveral ends a rollback or a cleanup.
func (a *app) concludeSeveral(ctx context.Context, b *batch.Batch, out *output) error {
	if b.Count(batch.NotBegun) == len(b.Moves) {
		return refuseIfStopped(fmt.Errorf("%w for anything in the file", journal.ErrNone))
	}
	a.progressf("")
	b.Statuses(ctx)
	return a.summarise(ctx, b, out)
}

// writePlans gives a note that several plans have once, at the end.
func writePlans(w io.Writer, moves []*batch.Move, verbose bool) error {
	moves = slices.DeleteFunc(slices.Clone(moves), func(m *batch.Move) bool { return m.Plan == nil || m.Result == batch.Done })
	having := map[string][]string{}
	for _, m := range moves {
		for _, note := range m.Plan.Notes {
			having[note] = append(having[note], m.Name)
		}
	}
	for _, m := range moves {
		own := *m.Plan
		own.Notes = slices.DeleteFunc(slices.Clone(own.Notes), func(note string) bool { return len(having[note]) > 1 })
		_, _ = fmt.Fprintf(w, "== %s\n", text.Line(m.Name))
		if err := writePlanWith(w, &own, verbose, ""); err != nil {
			return err
		}
		_, _ = fmt.Fprintln(w)
	}
	for _, note := range slices.Sorted(maps.Keys(having)) {
		if len(having[note]) > 1 {
			_, _ = fmt.Fprintf(w, "NOTE %s\n", text.Line("For "+text.Some(having[note])+": "+note))
		}
	}
	if len(moves) > 0 {
		_, _ = fmt.Fprintf(w, "%s\n\n", planFooter("changes", verbose))
	}
	return nil
}

func (a *app) writeEachChanges(b *batch.Batch) {
	for _, m := range b.Moves {
		if len(m.Changes) > 0 {
			a.progressf("== %s", text.Line(m.Name))
			writeChanges(a.ErrOut, m.Changes)
			a.progressf("")
		}
	}
}

// askOnce asks nothing if no move is ready.
func (a *app) askOnce(ctx context.Context, b *batch.Batch, confirm *confirmation, question string) error {
	if b.Count(batch.Ready) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := text.Table(a.ErrOut, summaryRows(b)); err != nil {
		return err
	}
	return confirm.ask(ctx, a, "\n"+fmt.Sprintf(question, text.Count(b.Count(batch.Ready), "application")))
}

// summarise prints the result of each move. A move that could not run makes the exit code 2, and any other that is stuck 1.
func (a *app) summarise(ctx context.Context, b *batch.Batch, out *output) (err error) {
	for _, m := range b.Moves {
		if m.Reason != "" {
			a.progressf("%s: %s\n", text.Line(m.Name), m.Reason)
		}
	}
	if out.isJSON() {
		err = a.printJSON(b)
	} else {
		err = text.Table(a.Out, summaryRows(b))
	}
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return refusedError{errors.New("interrupted: to go on, run the same command again")}
	case b.Count(batch.Failed) > 0:
		return fmt.Errorf("%d of %s could not run", b.Count(batch.Failed), text.Count(len(b.Moves), "move"))
	case slices.ContainsFunc(b.Moves, (*batch.Move).IsStuck):
		return errFindings
	}
	return nil
}

func summaryRows(b *batch.Batch) [][]string {
	rows := [][]string{{"MOVE", "FROM", "TO", "STATE", "TROUBLE"}}
	for _, m := range b.Moves {
		state := string(m.Result)
		why, _, _ := strings.Cut(m.Reason, "\n")
		switch {
		case m.Result == batch.Held:
			why = "waits for " + text.Some(m.WaitsFor)
		case m.Result == batch.Blocked && m.Plan != nil:
			why = cmp.Or(why, blockedBy(m.Plan.Findings, m.Plan.Obstacles))
		case m.Status != nil && m.IsStuck():
			state += ": " + standing(*m.Status)
		case m.Status != nil && m.Result != batch.Ready:
			state, why = standing(*m.Status), trouble(*m.Status)
		}
		rows = append(rows, []string{m.Name, m.From, m.To, state, cmp.Or(why, "-")})
	}
	return rows
}

// blockedBy names the checks that block.
func blockedBy(findings []preflight.Finding, obstacles []string) string {
	var ids []string
	for _, f := range preflight.Blocking(findings) {
		if !slices.Contains(ids, f.ID) {
			ids = append(ids, f.ID)
		}
	}
	if len(obstacles) > 0 {
		ids = append(ids, text.Count(len(obstacles), "obstacle"))
	}
	return strings.Join(ids, ", ")
}

package migrate

import (
	"slices"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/copies"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/router"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

// vet is asked before a move writes. Whatever turns traffic, or puts something of the old side's in the target, is
// judged by the guards once more, from the same reading of the cluster as the writes.
func vet(s *stage.State, st stage.Stage, work stage.Work) (obstacles []stage.Finding, pending []stage.Fact) {
	brings := st.Repeats && slices.ContainsFunc(work.Edits, func(edit stage.Edit) bool {
		return edit.Says != "" && edit.Result != nil && edit.Key.Kind.Kind != workload.KindService && edit.Key.Namespace != s.Journal.From
	})
	if s.Journal.Phase != journal.Moving || !work.Switches && !brings {
		return nil, nil
	}
	return loosened(s), unreleased(s, work)
}

// loosened returns what the guards find and no approval has accepted.
func loosened(s *stage.State) []stage.Finding {
	return slices.DeleteFunc(troubles(s, inputOf(s, preflight.Guards)), func(f stage.Finding) bool { return !f.Final && s.Journal.Accepts(f.Key()) })
}

// unreleased waits for the old side to roll out a template that the work would copy.
func unreleased(s *stage.State, work stage.Work) (pending []stage.Fact) {
	for _, edit := range work.Edits {
		ref := workload.Ref{Kind: edit.Key.Kind.Kind, Name: edit.Key.Name}
		isCopied := ref.Plays(workload.Workload) && edit.Stored != nil && edit.Says != ""
		if isCopied && !s.Journal.Accepts("rollout:"+ref.In(s.Journal.From).Path()) && rolledOut(ref)(s) != "" {
			pending = append(pending, rolledOut(ref))
		}
	}
	return pending
}

// rolledOut holds too for an old workload whose rollout will not go on by itself. The check rollout has that.
func rolledOut(ref workload.Ref) stage.Fact {
	return func(s *stage.State) string {
		original := s.View.Get(ref.In(s.Journal.From))
		if workload.ScaleOf(original) == 0 || tree.At[any](original.Object, "status", "observedGeneration") == nil {
			return ""
		}
		if progress := workload.KindOf(original).Pods.Progress(original); !progress.Paused && !progress.Failed && (!progress.Observed || progress.Outdated) {
			return "the rollout of " + view.Name(original) + " to finish"
		}
		return ""
	}
}

// returning returns what the guards find with the sides swapped. A rollback is often urgent, so it passes over what
// the user may not read.
func returning(s *stage.State) []stage.Finding {
	s = s.Aside()
	input := inputOf(s, preflight.Returning)
	input.From, input.To, input.Selecting = input.To, input.From, s.Selecting(stage.Backward)
	return slices.DeleteFunc(preflight.Run(input), func(f stage.Finding) bool { return f.Severity != preflight.Blocker })
}

func digestOf(f stage.Finding) string { return preflight.Digest(f.Key(), f.Found) }

// covers returns what a first approval takes as given. The old side may be less guarded than the new one will be, and
// a rollback may go back to that. ended is the state after the move.
func covers(s, ended *stage.State) []string {
	if s.VerdictOnly {
		return nil
	}
	input := inputOf(s, preflight.Everything)
	input.Carried, _ = carry.Preview(s)
	digests := preflight.Covers(input)
	for _, f := range returning(ended) {
		digests = append(digests, digestOf(f))
	}
	return distinct(digests)
}

// requireGuardedReturn stops a rollback to a side whose guards have fallen behind since the move was approved.
func requireGuardedReturn(s *stage.State) (w stage.Work) {
	j := s.Journal
	if !copies.NewHasWork(s) && len(router.Holders(s, j.To, j.Services()...)) == 0 && !j.Begun(stage.SwitchIngress) || copies.NewIsDown(s) {
		return w
	}
	covered := j.Covered()
	for _, f := range returning(s) {
		if !covered.Has(digestOf(f)) {
			w.Differs(s, "A rollback would change what guards the pods. %s Make the two sides agree.", f.Found)
		}
	}
	return w
}

func isUnseen(f stage.Finding) bool { return f.Severity == preflight.Unseen }
